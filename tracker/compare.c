#include "tracker/compare.h"
#include "tracker/finding.h"
#include "tracker/hunt.h"
#include "tracker/indices.h"
#include "tracker/mirror.h"

enum { MAX_HITS = 8, WHOLE_SLACK = 16 };

struct hit {
    struct use *use;
    struct range range;
    enum rule rule;
};

enum rule compare_rule(const struct use *use, struct moment moment, enum access_kind kind)
{
    const struct timeline *timeline = use->batch->timeline;
    const struct fence_record *last_fence = timeline_fence(timeline, 0);
    /* Drivers finish a context that they destroy, and the program has no fence to show for it. */
    bool orphaned = timeline->abandoned && (!last_fence || last_fence->moment.step < moment.step);
    bool likely =
        use->origin.flags & USE_INFERRED || timeline->group->hidden_proofs || timeline->lost || orphaned;
    if (kind == ACCESS_LOAD)
        return likely ? RULE_READ_MAYBE_BEFORE_COMPLETE : RULE_READ_BEFORE_COMPLETE;
    if (use->serial <= use->buffer->flight->discard_serial)
        return RULE_UNSYNCHRONIZED_INVALIDATE;
    if (likely)
        return RULE_WRITE_MAYBE_IN_FLIGHT;
    return timeline_unfenced(timeline, moment) ? RULE_UNFENCED_REUSE : RULE_WRITE_IN_FLIGHT;
}

/* A use of one of the given kinds that hides what happens to a byte from `use`. */
static const struct use *shadow_over(const struct buffer *buffer, const struct use *use, uint64_t offset,
                                     unsigned kinds)
{
    const struct use *found = NULL;
    if (LIKELY(!buffer->flight->shadows))
        return NULL;
    FOR_EACH_USE (other, &buffer->flight->tree, ((struct range){offset, offset + 1})) {
        unsigned flags = other->origin.flags;
        if (flags & kinds & USE_UNSETTLED || (flags & kinds & USE_CLEARED && other->serial > use->serial))
            if (!found || found->origin.flags & USE_DOUBTED)
                found = other;
    }
    return found;
}

static bool is_proven_elsewhere(const struct use *use)
{
    return use->batch->timeline->loan_count &&
           timeline_proven_elsewhere(use->batch->timeline, use->batch->moment.step);
}

static bool uses_byte(struct use *use, uint64_t offset)
{
    struct place place;
    return use_next_byte(use, offset, &place) == offset;
}

/* From the first to the last byte in `range` that has changed and that the use really touches. */
static struct range changed_bytes_of(struct use *use, struct range range)
{
    struct buffer *buffer = use->buffer;
    for (struct place place;;) {
        uint64_t changed = mirror_first_change(buffer, range);
        if (changed == UINT64_MAX)
            return (struct range){0};
        range.begin = use_next_byte(use, changed, &place);
        if (range.begin != changed)
            continue;
        const struct use *shadow = shadow_over(buffer, use, changed, USE_SHADOW);
        if (!shadow)
            break;
        if (shadow->origin.flags & USE_DOUBTED) /* only a trap can tell who wrote it */
            hunt_start(buffer, (struct range){changed, changed + 1}, NULL);
        range.begin = shadow->range.end;
    }
    for (;;) {
        uint64_t changed = mirror_last_change(buffer, (struct range){range.begin + 1, range.end});
        if (changed == UINT64_MAX)
            return (struct range){range.begin, range.begin + 1};
        const struct use *shadow = shadow_over(buffer, use, changed, USE_SHADOW);
        if (!shadow && uses_byte(use, changed))
            return (struct range){range.begin, changed + 1};
        range.end = shadow ? shadow->range.begin : changed;
    }
}

static bool rewrites_whole(const struct use *use, struct range changed)
{
    uint64_t slack = lesser(WHOLE_SLACK, range_size(use->range) / 4);
    return changed.begin <= use->range.begin + slack && changed.end + slack >= use->range.end;
}

/* A proven race outranks a likely one, and the latest command an earlier one. */
static bool outranks(const struct hit *a, const struct hit *b)
{
    if (rules[a->rule].severity != rules[b->rule].severity)
        return rules[a->rule].severity > rules[b->rule].severity;
    return a->use->serial > b->use->serial;
}

/* Keeps the hits in order of rank, one for each finding. */
static size_t add_hit(struct hit *hits, size_t count, struct hit hit)
{
    size_t at = 0;
    while (at < count &&
           (hits[at].rule != hit.rule || hits[at].use->origin.call.pc != hit.use->origin.call.pc))
        at++;
    if (at < count) {
        bool trapped = hit.use->trapped || hits[at].use->trapped;
        hit.use->trapped = hits[at].use->trapped = false;
        hit.range = range_hull(hit.range, hits[at].range);
        if (outranks(&hits[at], &hit))
            hit.use = hits[at].use;
        hit.use->trapped = trapped;
    } else if (count < MAX_HITS) {
        count++;
    } else if (!outranks(&hit, &hits[--at])) {
        return count;
    }
    for (; at && outranks(&hit, &hits[at - 1]); at--)
        hits[at] = hits[at - 1];
    hits[at] = hit;
    return count;
}

/* Nothing but the GPU may change a mapping that is not writable. */
static struct range judge_read_only(struct buffer *buffer, struct range changes)
{
    const struct use *shadow;
    while (!range_empty(changes) && (shadow = shadow_over(buffer, NULL, changes.begin, USE_UNSETTLED)))
        changes = mirror_changes(buffer, (struct range){shadow->range.end, changes.end});
    if (!range_empty(changes))
        finding_misuse(buffer, RULE_WRITE_TO_READ_ONLY_MAPPING, changes, NULL);
    return changes;
}

struct range compare_judge(struct buffer *buffer, struct range changes)
{
    if (!(buffer->mapping->access & GL_MAP_WRITE_BIT))
        return judge_read_only(buffer, changes);
    struct hit hits[MAX_HITS];
    size_t count = 0;
    FOR_EACH_USE (use, &buffer->flight->tree, changes) {
        if (use_is_shadow(use) || is_proven_elsewhere(use))
            continue;
        struct range changed = changed_bytes_of(use, range_clip(changes, use->range));
        if (!range_empty(changed) && (!(use->origin.flags & USE_WHOLE) || rewrites_whole(use, changed)))
            count = add_hit(hits, count,
                            (struct hit){use, changed, compare_rule(use, use->compared, ACCESS_STORE)});
    }
    struct range reported = {0};
    for (size_t i = 0; i < count; i++) {
        bool covered = false;
        for (size_t j = 0; j < i; j++)
            covered |= range_contains(hits[j].range, hits[i].range);
        if (!covered)
            finding_race(hits[i].use, hits[i].rule, hits[i].range, NULL);
        reported = range_hull(reported, hits[i].range);
    }
    if (count) {
        buffer->flight->racy = true;
        indices_changing(buffer);
    }
    return reported;
}

void compare_range(struct buffer *buffer, struct range range)
{
    struct range changes = mirror_changes(buffer, range);
    if (LIKELY(range_empty(changes)))
        return;
    struct range reported = compare_judge(buffer, changes);
    mirror_refresh(buffer, buffer->mapping->baseline ? reported : changes);
}

void compare_use(struct use *use)
{
    struct buffer *buffer = use->buffer;
    if (!buffer->mapping->window_count || use_is_shadow(use))
        return;
    /* The mirror is stale between runs, so look inside them; judge all the rest at the first change. */
    const struct piece *piece = use->pieces, *end = piece + use->piece_count;
    while (piece < end) {
        struct range suspect = piece_range(piece);
        if (!piece_is_solid(piece)) {
            suspect = mirror_changed_run(buffer, piece++);
        } else {
            while (++piece < end && piece->begin == suspect.end && piece_is_solid(piece))
                suspect.end = piece_range(piece).end;
            if (mirror_first_change(buffer, suspect) == UINT64_MAX)
                continue;
        }
        if (!range_empty(suspect)) {
            compare_range(buffer, (struct range){suspect.begin, use->range.end});
            return;
        }
    }
}

void compare_flushed(struct use *use, struct range range)
{
    struct buffer *buffer = use->buffer;
    struct range unflushed = changed_bytes_of(use, range);
    if (range_empty(unflushed))
        return;
    bool tolerated = buffer->flags & GL_MAP_COHERENT_BIT || buffer->group->client_barrier;
    finding_visibility(use, tolerated ? RULE_NONPORTABLE_FLUSH : RULE_MISSING_FLUSH, unflushed);
    mirror_refresh(buffer, unflushed);
}

struct use *compare_culprit(struct buffer *buffer, uint64_t offset, enum access_kind kind)
{
    struct hit best = {0};
    FOR_EACH_USE (use, &buffer->flight->tree, ((struct range){offset, offset + 1})) {
        unsigned flags = use->origin.flags;
        bool only_bound = flags & USE_WHOLE || (flags & USE_UNSETTLED && flags & USE_INFERRED);
        if (only_bound || flags & USE_CLEARED || (kind == ACCESS_LOAD && !(flags & USE_WRITES)))
            continue;
        if (is_proven_elsewhere(use) || !uses_byte(use, offset) ||
            shadow_over(buffer, use, offset, USE_CLEARED))
            continue;
        struct hit hit = {.use = use, .rule = compare_rule(use, use->batch->moment, kind)};
        if (!best.use || outranks(&hit, &best))
            best = hit;
    }
    return best.use;
}
