/* The CPU wrote bytes that are in flight, or read bytes that the GPU is still writing. */
#include "tracker/checks/check.h"
#include "tracker/findings/race.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/hunt.h"
#include "tracker/order/fences.h"

enum { WHOLE_SLACK = 16 };

struct hit {
    struct use *use;
    struct range range;
    enum rule rule;
};

struct hits {
    struct hit *items;
    uint32_t count, capacity;
};

static enum rule rule_for(const struct use *use, struct moment moment, enum access_kind kind)
{
    const struct timeline *timeline = use->timeline;
    /* Drivers finish a context that they destroy, and the program has no fence to show for it. */
    bool orphaned = timeline->abandoned && !fences_cover(timeline, moment.command);
    bool likely = use->origin.flags & ACCESS_LIKELY || timeline->group->hidden_proofs || host_calls_unseen ||
                  timeline->lost || orphaned || moment.command <= timeline->presumed;
    if (kind == ACCESS_LOAD)
        return likely ? RULE_READ_MAYBE_BEFORE_COMPLETE : RULE_READ_BEFORE_COMPLETE;
    if (use->moment.command <= use->buffer->monitor->discarded)
        return RULE_UNSYNCHRONIZED_INVALIDATE;
    if (likely)
        return RULE_WRITE_MAYBE_IN_FLIGHT;
    return fences_left_to_swaps(timeline, moment) ? RULE_UNFENCED_REUSE : RULE_WRITE_IN_FLIGHT;
}

static bool is_proven_elsewhere(const struct use *use)
{
    return use->moment.command <= timeline_proven_elsewhere(use->timeline);
}

/* Each run is the bytes of one command. */
static bool rewrites_whole(const struct use *use, struct range changed)
{
    struct range run = footprint_next_run(use_footprint(use), changed.begin);
    uint64_t slack = lesser(WHOLE_SLACK, range_size(run) / 4);
    if (changed.begin > run.begin + slack && run.end < changed.end)
        run = footprint_next_run(use_footprint(use), run.end);
    return changed.begin <= run.begin + slack && changed.end + slack >= run.end;
}

/* A proven race outranks a likely one, and the latest command an earlier one. */
static bool outranks(const struct hit *a, const struct hit *b)
{
    if (rules[a->rule].severity != rules[b->rule].severity)
        return rules[a->rule].severity > rules[b->rule].severity;
    return a->use->moment.command > b->use->moment.command;
}

/* Keeps the hits in order of rank, one for each finding. */
static void add_hit(struct hits *hits, struct hit hit)
{
    uint32_t at = 0;
    while (at < hits->count &&
           (hits->items[at].rule != hit.rule || hits->items[at].use->stack != hit.use->stack))
        at++;
    if (at < hits->count) {
        const struct hit *known = &hits->items[at];
        struct known_finding *trapped = hit.use->trapped ?: known->use->trapped;
        hit.use->trapped = known->use->trapped = NULL;
        hit.range = range_hull(hit.range, known->range);
        if (outranks(known, &hit))
            hit.use = known->use;
        hit.use->trapped = trapped;
    } else if (!ARRAY_RESERVE(hits->items, hits->capacity, hits->count + 1)) {
        return;
    } else {
        hits->count++;
    }
    for (; at && outranks(&hit, &hits->items[at - 1]); at--)
        hits->items[at] = hits->items[at - 1];
    hits->items[at] = hit;
}

static struct range on_changed(struct buffer *buffer, struct range changes)
{
    struct range reported = {0}, doubt = {0};
    struct hits hits = {0};
    if (!(buffer->view->access & GL_MAP_WRITE_BIT))
        return reported;
    FOR_EACH_USE (use, buffer, changes) {
        if (use_hides(use) || is_proven_elsewhere(use))
            continue;
        struct range changed =
            compare_changed_bytes(buffer, contents_resolve_use(use, changes), use->moment.command,
                                  range_clip(changes, use->range), &doubt);
        if (!range_empty(changed) && (!(use->origin.flags & USE_WHOLE) || rewrites_whole(use, changed)))
            add_hit(&hits, (struct hit){use, changed, rule_for(use, use->compared, ACCESS_STORE)});
    }
    if (!range_empty(doubt)) /* only a trap can tell who wrote it */
        hunt_start(buffer, doubt, NULL);
    for (const struct hit *hit = hits.items; hit < hits.items + hits.count; hit++) {
        bool covered = false;
        for (const struct hit *better = hits.items; better < hit; better++)
            covered |= range_contains(better->range, hit->range);
        if (!covered)
            race_report(hit->use, hit->rule, hit->range, NULL);
        reported = range_hull(reported, hit->range);
    }
    if (hits.count) {
        buffer->monitor->raced = hits.items->use->stack;
        contents_change(buffer, reported, NULL);
    }
    ARRAY_FREE(hits.items, hits.capacity);
    return reported;
}

static void on_touched(const struct cpu_access *access)
{
    struct buffer *buffer = access->view->buffer;
    struct hit best = {0};
    if (!view_permits(access))
        return;
    struct range bytes =
        range_clip((struct range){access->offset, access->offset + access->size}, access->view->range);
    FOR_EACH_USE (use, buffer, bytes) {
        unsigned flags = use->origin.flags;
        bool only_bound = flags & USE_WHOLE || (flags & USE_UNSETTLED && flags & ACCESS_LIKELY);
        if (only_bound || flags & USE_CLEARED || (access->kind == ACCESS_LOAD && !(flags & ACCESS_WRITES)))
            continue;
        struct place place;
        uint64_t first = footprint_next_byte(contents_resolve_use(use, bytes), bytes.begin, &place);
        struct range byte = {first, first + 1};
        if (first >= bytes.end || is_proven_elsewhere(use) ||
            compare_hider(buffer, use->moment.command, byte.begin, USE_CLEARED))
            continue;
        struct hit hit = {use, byte, rule_for(use, use->moment, access->kind)};
        if (!best.use || outranks(&hit, &best))
            best = hit;
    }
    if (!best.use)
        return;
    access->view->accused = true;
    race_report(best.use, best.rule, best.range, access->witness);
}

const struct check races_check = {.changed = on_changed, .touched = on_touched};
