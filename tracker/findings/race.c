#include "tracker/findings/race.h"
#include "tracker/findings/cause.h"
#include "tracker/findings/describe.h"
#include "tracker/findings/finding.h"
#include "tracker/findings/suspicion.h"
#include "tracker/memory/hunt.h"

enum { EXPLAINED_AGAIN = 8 };

static bool have_same_frames(const struct stack *a, uint32_t a_from, const struct stack *b, uint32_t b_from)
{
    uint32_t count = lesser(a->depth - lesser(a_from, a->depth), b->depth - lesser(b_from, b->depth));
    return !memcmp(a->frames + a_from, b->frames + b_from, count * sizeof *a->frames);
}

/* One function may store in several places, and in some of them through memcpy or the like. */
static bool is_same_writer(const struct stack *a, const struct stack *b)
{
    return have_same_frames(a, 1, b, 1) || have_same_frames(a, 2, b, 1) || have_same_frames(a, 1, b, 2);
}

/* The mistake that a cause points to. A ring's first lap has no waits yet, and a change that only the wait
 * brings to light may have come at any time, so those causes go with any other. */
static enum cause family_of(enum cause cause)
{
    return cause <= CAUSE_NEVER_WAITED || cause == CAUSE_LATE_WAIT ? CAUSE_NONE
           : cause <= CAUSE_FENCE_BEFORE_COMMAND                   ? CAUSE_OLDER_FENCE
                                                                   : cause;
}

static bool is_same_mistake(const struct known_finding *known, enum cause cause,
                            const struct witness *witness)
{
    const struct finding *finding = known->record;
    if (family_of(cause) && family_of(known->cause) && family_of(cause) != family_of(known->cause))
        return false;
    return !witness || !finding->access_exact ||
           is_same_writer(witness->stack, &finding->stacks[STACK_ACCESS]);
}

static struct known_finding *obtain(const struct use *use, enum rule rule, enum cause cause,
                                    const struct witness *witness)
{
    struct group *group = use->buffer->group;
    struct known_finding *known = finding_obtain(group, finding_key(rule, use->stack, use->buffer));
    while (!is_same_mistake(known, cause, witness))
        known = known->variant ?: finding_add_variant(group, known);
    return known;
}

static void set_fence(struct finding *finding, enum stack_kind kind, struct fence_name *name,
                      const struct fence_record *fence)
{
    if (!fence)
        return;
    finding_set_stack(finding, kind, fence->stack);
    *name = (struct fence_name){fence->number, fence->moment.frame};
}

static void set_cause(struct known_finding *known, struct explanation why)
{
    struct finding *finding = known->record;
    finding->cause = known->cause = why.cause;
    set_fence(finding, STACK_FENCE, &finding->fence, why.needed);
    set_fence(finding, STACK_WAITED_FENCE, &finding->waited_fence, why.waited);
    finding_set_stack(finding, STACK_WAIT, why.waited ? why.waited->wait_stack : NULL);
}

void race_report(struct use *use, enum rule rule, struct range range, const struct witness *witness)
{
    struct buffer *buffer = use->buffer;
    struct moment moment = witness ? use->moment : use->compared;
    /* Inference only suspects, where watching the shader can tell. */
    bool guessed = use->origin.knowledge != AS_CALLED;
    if (guessed)
        buffer->suspected = SUSPECT_WATCHES;
    if (use->origin.knowledge == WATCHED || (use->origin.expression && !guessed)) {
        suspicion_settle(buffer->group, RULE_WRITE_MAYBE_IN_FLIGHT, buffer, use->origin.call.pc);
        suspicion_settle(buffer->group, RULE_READ_MAYBE_BEFORE_COMPLETE, buffer, use->origin.call.pc);
    }
    if (use->origin.knowledge == WATCHED)
        return;
    struct explanation why = cause_explain(use->timeline, moment);
    /* A trap proves one byte. The comparison that follows is the same occurrence, and gives its extent. */
    struct known_finding *known =
        !witness && use->trapped ? use->trapped : obtain(use, rule, why.cause, witness);
    struct finding *finding = known->record;
    bool follows_trap = use->trapped == known, changed = false;
    use->rewritten = true;
    use->trapped = witness && witness->kind == ACCESS_STORE ? known : NULL;
    bool first = !follows_trap && finding_count(known);
    bool may_learn = finding->cause == known->cause && rule != RULE_READ_BEFORE_COMPLETE &&
                     rule != RULE_READ_MAYBE_BEFORE_COMPLETE &&
                     (known->count <= EXPLAINED_AGAIN || (witness && !finding->access_exact));
    enum cause closer = may_learn && witness ? cause_refine(why, use, range, witness) : CAUSE_NONE;
    if (first) {
        finding->access_kind = ACCESS_STORE;
        if (guessed)
            suspicion_hold(buffer->group, finding, buffer, use->origin.call.pc);
    }
    /* The texts, the damage and the picture all come from the occurrence that tells the cause best. */
    if (first || closer || (may_learn && known->cause != CAUSE_NO_FENCE && why.cause > known->cause)) {
        finding->event_count = 0;
        finding->damage[0] = '\0';
        finding_set_use(finding, use, moment, range);
        finding->frame = follows_trap ? known->trapped_frame : finding->frame;
        set_cause(known, why);
        changed = true;
    }
    if (witness)
        known->trapped_frame = use->timeline->now.frame;
    bool is_shown =
        finding->buffer_name == buffer->name && finding->use_frame == moment.frame && !finding->damage[0];
    if (!witness && (changed || (follows_trap && is_shown && known->count <= EXPLAINED_AGAIN))) {
        range = range_hull(range, (struct range){finding->offset, finding->offset + finding->length});
        describe_extent(finding, range);
        describe_role(finding, &use->origin, use_footprint(use), range.begin);
        describe_damage(finding, buffer, use->origin.role, use_footprint(use), range);
        changed = true;
    }
    if (may_learn && changed)
        finding->cause = (witness ? closer : cause_refine(why, use, range, NULL)) ?: finding->cause;
    if (!finding->access_exact) {
        changed |= finding_improve_witness(finding, witness ? witness : hunt_suspect(buffer, range));
        if (finding->access_exact || host_checks.no_traps)
            known->hunt_budget = 0;
        hunt_start(buffer, range, &known->hunt_budget);
    }
    if (changed && !suspicion_withholds(buffer->group, finding))
        host_report(finding);
}
