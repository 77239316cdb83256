#include "tracker/finding.h"
#include "tracker/describe.h"
#include "tracker/guard.h"
#include "tracker/hunt.h"
#include <stdarg.h>
#include <stdio.h>

enum { EXPLAINED_AGAIN = 8, EXACT_OCCURRENCES = 1000, EXACT_LARGE_OCCURRENCES = 100 };

struct finding_key {
    uintptr_t rule;
    const void *first, *second;
};

struct known_finding {
    struct finding_key key;
    uint32_t id;
    uint32_t hunt_budget;
    uint64_t count;
    struct finding *record; /* kept only where later occurrences can add to it */
    UT_hash_handle hh;
};

static struct known_finding *find_finding(struct group *group, const struct finding_key *key)
{
    struct known_finding *known = group->recent_finding;
    if (!known || known->key.rule != key->rule || known->key.first != key->first ||
        known->key.second != key->second)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot read a pointer's bytes
        HASH_FIND(hh, group->findings, key, sizeof *key, known);
    return known ? group->recent_finding = known : NULL;
}

uint64_t finding_count(const struct use *use, enum rule rule)
{
    const struct buffer *buffer = use->buffer;
    const struct known_finding *known =
        find_finding(buffer->group, &(struct finding_key){rule, buffer->creation_pc, use->origin.call.pc});
    return known ? known->count : 0;
}

bool finding_is_common(const struct use *use, enum rule rule)
{
    return finding_count(use, rule) >
           (use->bytes < ALWAYS_GUARDED ? EXACT_OCCURRENCES : EXACT_LARGE_OCCURRENCES);
}

/* Returns NULL when there is no room for another. A new one has an empty record. */
static struct known_finding *obtain_finding(struct group *group, enum rule rule, const void *first,
                                            const void *second)
{
    struct finding_key key = {rule, first, second};
    struct known_finding *known = find_finding(group, &key);
    if (!known) {
        uint32_t id;
        if (!host_finding_id(&id))
            return NULL;
        known = host_alloc(sizeof *known);
        *known = (struct known_finding){
            .key = key, .id = id, .hunt_budget = HUNT_BUDGET, .record = host_alloc(sizeof *known->record)};
        known->record->id = id;
        known->record->rule = rule;
        known->record->frame = group->frame;
        HASH_ADD(hh, group->findings, key, sizeof key, known);
    }
    return known;
}

/* Returns whether this is the first occurrence. */
static bool count_occurrence(struct known_finding *known)
{
    host_count(known->id);
    return !known->count++;
}

static void report_once(struct known_finding *known)
{
    host_report(known->record);
    host_free(known->record, sizeof *known->record);
    known->record = NULL;
}

void finding_forget_all(struct group *group)
{
    struct known_finding *known, *next;
    HASH_ITER (hh, group->findings, known, next) {
        HASH_DEL(group->findings, known);
        host_free(known->record, sizeof *known->record);
        host_free(known, sizeof *known);
    }
}

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%s", (text) ? (text) : "")

static void set_stack(struct finding *finding, enum stack_kind kind, const struct stack *stack)
{
    if (stack)
        finding->stacks[kind] = *stack;
}

static void set_thread(struct finding *finding, struct thread_name thread)
{
    finding->thread_id = thread.id;
    memcpy(finding->thread, thread.text, sizeof finding->thread);
}

struct subject finding_subject(const struct buffer *buffer)
{
    return (struct subject){buffer->group,    buffer->name,           buffer->size,        buffer->label,
                            buffer->creation, buffer->mapping->stack, buffer->creation_pc, NULL};
}

static void set_subject(struct finding *finding, const struct subject *subject, struct range range)
{
    finding->buffer_name = subject->name;
    finding->buffer_size = subject->size;
    finding->offset = range.begin;
    finding->length = range_size(range);
    SET_TEXT(finding->label, subject->label);
    set_stack(finding, STACK_CREATION, subject->creation);
    set_stack(finding, STACK_MAP, subject->map);
}

static void set_call(struct finding *finding, const char *name, const struct stack *stack)
{
    finding->access_kind = ACCESS_CALL;
    finding->access_exact = true;
    SET_TEXT(finding->call, name);
    set_stack(finding, STACK_ACCESS, stack);
}

void finding_invalid(struct context *context, enum rule rule, struct call call, const struct buffer *buffer,
                     const char *format, ...)
{
    struct known_finding *known = obtain_finding(context->group, rule, call.pc, NULL);
    if (!known || !count_occurrence(known))
        return;
    struct finding *finding = known->record;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->detail, sizeof finding->detail, format, arguments);
    va_end(arguments);
    if (buffer) {
        struct subject subject = finding_subject(buffer);
        set_subject(finding, &subject, context->faulty_range);
    }
    set_call(finding, call.name, host_stack(call.pc, true));
    set_thread(finding, host_thread());
    SET_TEXT(finding->debug_group, context->debug_group);
    report_once(known);
}

void finding_at_site(struct group *group, enum rule rule, const struct site *site, const char *detail)
{
    struct known_finding *known = obtain_finding(group, rule, site->call.pc, NULL);
    if (!known || known->count || !count_occurrence(known))
        return;
    SET_TEXT(known->record->detail, detail);
    set_call(known->record, site->call.name, site->first_whole ? site->first_whole : site->top);
    set_stack(known->record, STACK_FENCE, &known->record->stacks[STACK_ACCESS]);
    report_once(known);
}

/* Takes a better witness than the finding has. Returns whether it did. */
static bool improve_witness(struct finding *finding, const struct witness *witness)
{
    if (!witness || finding->access_exact || (finding->stacks[STACK_ACCESS].depth && !witness->certain))
        return false;
    finding->access_kind = witness->kind;
    finding->access_exact = witness->certain;
    set_stack(finding, STACK_ACCESS, witness->stack);
    set_thread(finding, witness->thread);
    return true;
}

static bool improve_stack(struct finding *finding, enum stack_kind kind, const struct stack *stack)
{
    if (!stack || finding->stacks[kind].depth > 1 || stack->depth <= finding->stacks[kind].depth)
        return false;
    set_stack(finding, kind, stack);
    return true;
}

static const struct stack *stack_at(const struct use *use, uint64_t offset)
{
    return offset < use->stack_end ? use->stack : site_get(use->buffer->group, use->origin.call)->top;
}

static void set_use(struct finding *finding, struct use *use, struct moment moment, struct range range)
{
    struct subject subject = finding_subject(use->buffer);
    set_subject(finding, &subject, range);
    finding->frame = use->batch->timeline->frame;
    finding->use_frame = moment.frame;
    SET_TEXT(finding->call, use->origin.call.name);
    SET_TEXT(finding->debug_group, use->origin.debug_group);
    set_stack(finding, STACK_GPU_USE, stack_at(use, range.begin));
    describe_role(finding, use, range.begin);
    describe_events(finding, use, moment, range);
}

void finding_race(struct use *use, enum rule rule, struct range range, const struct witness *witness)
{
    struct buffer *buffer = use->buffer;
    const struct timeline *timeline = use->batch->timeline;
    struct known_finding *known =
        obtain_finding(buffer->group, rule, buffer->creation_pc, use->origin.call.pc);
    if (!known)
        return;
    struct finding *finding = known->record;
    struct moment moment = witness ? use->batch->moment : use->compared;
    /* A trap proves one byte. The comparison that follows is the same occurrence, and gives its extent. */
    bool follows_trap = use->trapped && known->count, changed = false;
    use->trapped = witness && witness->kind == ACCESS_STORE;
    if (!follows_trap && count_occurrence(known)) {
        finding->access_kind = ACCESS_STORE;
        set_use(finding, use, moment, range);
        timeline_explain(timeline, moment, finding);
        changed = true;
    } else if (finding->cause == CAUSE_NEVER_WAITED && finding->access_kind == ACCESS_STORE &&
               known->count <= EXPLAINED_AGAIN) {
        /* A ring's first lap has no waits yet: which fence the program does wait on shows later. */
        timeline_explain(timeline, moment, finding);
        changed = finding->cause > CAUSE_NEVER_WAITED;
        finding->cause = greater(finding->cause, CAUSE_NEVER_WAITED);
    }
    if (!witness &&
        (changed || (follows_trap && known->count == 1 && finding->buffer_name == buffer->name))) {
        range = range_hull(range, (struct range){finding->offset, finding->offset + finding->length});
        describe_extent(finding, range);
        describe_role(finding, use, range.begin);
        describe_damage(finding, use, range);
        changed = true;
    }
    if (known->hunt_budget || !finding->access_exact) {
        changed |= improve_witness(finding, witness ? witness : hunt_suspect(buffer, range));
        changed |= improve_stack(finding, STACK_GPU_USE, stack_at(use, range.begin));
        changed |= improve_stack(finding, STACK_MAP, buffer->mapping->stack);
        changed |= finding->stacks[STACK_FENCE].depth &&
                   improve_stack(finding, STACK_FENCE, timeline_fence_stack(timeline, moment));
        if ((finding->access_exact || host_checks.no_traps) && finding->stacks[STACK_GPU_USE].depth > 1)
            known->hunt_budget = 0;
        hunt_start(buffer, range, &known->hunt_budget);
    }
    if (changed)
        host_report(finding);
}

void finding_visibility(struct use *use, enum rule rule, struct range range)
{
    struct buffer *buffer = use->buffer;
    struct known_finding *known =
        obtain_finding(buffer->group, rule, buffer->creation_pc, use->origin.call.pc);
    if (!known || !count_occurrence(known))
        return;
    struct finding *finding = known->record;
    const char *detail =
        "these bytes were written through a map that is not coherent, and not flushed before the command";
    if (rule == RULE_MISSING_BARRIER)
        detail =
            "the command wrote these bytes of a readable map that is not coherent, and no "
            "glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT) came between it and the fence or finish";
    else if (rule == RULE_NONPORTABLE_FLUSH)
        detail = buffer->flags & GL_MAP_COHERENT_BIT ? "these bytes were not flushed, and COHERENT is set on "
                                                       "the storage but not on the map, whose flag decides"
                                                     : "these bytes were not flushed, and since OpenGL 4.5 a "
                                                       "client-mapped barrier does not publish CPU writes";
    SET_TEXT(finding->detail, detail);
    set_use(finding, use, use->batch->moment, range);
    /* A missing flush is found inside the command itself, which may not be the one that began the use. */
    struct call call = use->origin.call;
    set_call(finding, call.name, rule == RULE_MISSING_BARRIER ? use->stack : host_stack(call.pc, true));
    finding->stacks[STACK_GPU_USE] = finding->stacks[STACK_ACCESS];
    set_thread(finding, host_thread());
    if (rule != RULE_MISSING_BARRIER && buffer->mapping->window_count)
        describe_damage(finding, use, range);
    report_once(known);
}

static const char *misuse_detail(enum rule rule)
{
    switch (rule) {
    case RULE_USE_AFTER_UNMAP:
        return "the pointer was used after its buffer was unmapped";
    case RULE_WRITE_PAST_MAPPING:
        return "the store lies outside the mapped range";
    case RULE_WRITE_TO_READ_ONLY_MAPPING:
        return "the buffer is mapped without WRITE";
    default:
        return "the buffer is mapped without READ";
    }
}

void finding_pointer(const struct subject *subject, enum rule rule, struct range range,
                     const struct witness *witness)
{
    struct known_finding *known = obtain_finding(subject->group, rule, subject->creation_pc, subject->map_pc);
    if (!known)
        return;
    struct finding *finding = known->record;
    /* Comparing later finds the bytes that a trap has counted already. */
    bool changed = (witness || !finding->access_exact) && count_occurrence(known);
    if (changed) {
        finding->access_kind = ACCESS_STORE;
        set_subject(finding, subject, range);
        SET_TEXT(finding->detail, misuse_detail(rule));
    }
    if (improve_witness(finding, witness) || changed)
        host_report(finding);
}

void finding_misuse(struct buffer *buffer, enum rule rule, struct range range, const struct witness *witness)
{
    struct subject subject = finding_subject(buffer);
    finding_pointer(&subject, rule, range, witness);
}
