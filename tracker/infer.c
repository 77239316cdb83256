#include "tracker/infer.h"
#include "tracker/compare.h"
#include "tracker/finding.h"
#include "tracker/flight.h"
#include "tracker/gpu_write.h"
#include "tracker/guard.h"
#include "tracker/history.h"
#include "tracker/hunt.h"
#include "tracker/lanes.h"
#include "tracker/mapping.h"
#include "tracker/mirror.h"
#include "tracker/overlap.h"

enum {
    BLOCK = 4096,
    ALWAYS_AT_DRAW = 1024,
    AT_DRAW = 64 * 1024,
    ALWAYS_AT_STEP = 256 * 1024,
    SWEEP = 64 * 1024,
    CURSOR_REACH = 4 * BLOCK,
    STARTS = 8,
    MAX_SPACING = 2, /* of small bindings that count as a stream, in their own sizes */
};

struct inference {
    struct timeline *timeline;
    struct origin origin;
    const struct stack *stack;
    uint64_t step; /* the last one in which the look at `bound` was put off */
    struct range bound;
    uint64_t streamed; /* how much of it small bindings have added */
    struct range seen; /* known to have a baseline */
    uint64_t partial;  /* the last step that ended without a whole look */
    uint64_t cursor, sweep, starts[STARTS];
    unsigned next_start;
    bool had_baseline; /* the mapping had one from the start */
    bool shared;       /* more than one context has bound it */
    uint64_t *looked;  /* for each block, the first step that its last look did not cover; 0 before any */
};

static size_t looked_size(const struct buffer *buffer)
{
    return (buffer->size / BLOCK + 1) * sizeof(uint64_t);
}

static struct range whole_blocks(const struct buffer *buffer, struct range range)
{
    return range_clip((struct range){range.begin / BLOCK * BLOCK, (range.end + BLOCK - 1) / BLOCK * BLOCK},
                      buffer->mapping->range);
}

void infer_free(struct buffer *buffer)
{
    if (!buffer->flight->inference)
        return;
    host_free(buffer->flight->inference->looked, looked_size(buffer));
    host_free(buffer->flight->inference, sizeof *buffer->flight->inference);
    buffer->flight->inference = NULL;
}

static struct inference *obtain_inference(struct buffer *buffer)
{
    if (buffer->flight->inference)
        return buffer->flight->inference;
    uint64_t *looked = host_try_alloc(looked_size(buffer));
    if (!looked)
        return NULL;
    if (!buffer->mapping->baseline)
        guard_open(buffer, buffer->mapping->range);
    buffer->flight->inference = host_alloc(sizeof *buffer->flight->inference);
    buffer->flight->inference->looked = looked;
    buffer->flight->inference->had_baseline = buffer->mapping->baseline;
    buffer->mapping->baseline = true;
    return buffer->flight->inference;
}

/* Scattered single writes, with no fence ever, would pile up without end. */
static void drop_oldest(struct buffer *buffer, uint64_t offset)
{
    struct use *oldest = NULL;
    unsigned depth = 0;
    FOR_EACH_USE (use, &buffer->flight->tree, ((struct range){offset, offset + 1}))
        if (use->origin.flags == USE_INFERRED) {
            depth++;
            oldest = oldest && oldest->serial < use->serial ? oldest : use;
        }
    if (depth > MAX_DEPTH) {
        host_unchecked(UNCHECKED_OVERFLOW);
        flight_remove(oldest);
    }
}

struct use *infer_add_changes(struct timeline *timeline, struct moment moment, struct buffer *buffer,
                              const struct origin *origin, const struct stack *stack, struct range changes)
{
    struct access access = {.origin = *origin, .piece = piece_of(changes)};
    size_t size = piece_mask_size(&access.piece, NULL);
    uint8_t *mask = host_try_alloc(size);
    if (!mask) {
        mirror_refresh(buffer, changes);
        return NULL;
    }
    if (mirror_take_changes(buffer, changes, mask, changes.begin))
        host_free(mask, size);
    else
        access.piece.mask = mask;
    if (!lanes_is_free(buffer, changes))
        drop_oldest(buffer, changes.begin);
    buffer->streamed += range_size(changes);
    return flight_insert(timeline, moment, buffer, &access, stack);
}

static void mark_looked(struct buffer *buffer, struct range range, uint64_t step)
{
    struct range mapped = buffer->mapping->range;
    uint64_t first = (range.begin + (range.begin > mapped.begin ? BLOCK - 1 : 0)) / BLOCK;
    uint64_t end = (range.end + (range.end == mapped.end ? BLOCK - 1 : 0)) / BLOCK;
    for (uint64_t *looked = buffer->flight->inference->looked; first < end; first++)
        if (looked[first])
            looked[first] = step;
}

static void note_start(struct inference *inference, uint64_t offset)
{
    offset = offset / BLOCK * BLOCK;
    for (size_t i = 0; i < STARTS; i++)
        if (inference->starts[i] == offset)
            return;
    inference->starts[inference->next_start++ % STARTS] = offset;
}

/* The first change within `reach` bytes of the front of `range`, or UINT64_MAX. */
static uint64_t change_within(const struct buffer *buffer, struct range range, uint64_t reach)
{
    return mirror_first_change(buffer, (struct range){range.begin, lesser(range.begin + reach, range.end)});
}

/* From a changed byte at the front of `range` up to the first block with no change. */
static struct range follow_changes(const struct buffer *buffer, struct range range)
{
    uint64_t changed = range.begin, end;
    do
        end = lesser((changed / BLOCK + 1) * BLOCK, range.end);
    while ((changed = change_within(buffer, (struct range){end, range.end}, BLOCK)) != UINT64_MAX);
    return (struct range){range.begin, end};
}

/* Earlier uses by the same command could only repeat a finding that is known. The new use takes
 * their place, or a program that never waits would have each change judged against all its past. */
static void drop_rewritten(struct buffer *buffer, struct range reported)
{
    const struct inference *inference = buffer->flight->inference;
    struct range blocks = whole_blocks(buffer, reported);
    FOR_EACH_USE (use, &buffer->flight->tree, reported)
        if (origin_equal(&use->origin, &inference->origin) && use->batch->timeline == inference->timeline &&
            range_contains(blocks, use->range) &&
            finding_count(use, compare_rule(use, use->compared, ACCESS_STORE)))
            flight_remove(use);
}

/* Changes in a stream of small bindings share a use. One that races needs a use for each, to replace. */
static void add_free_changes(struct buffer *buffer, struct range changes)
{
    const struct inference *inference = buffer->flight->inference;
    struct timeline *timeline = inference->timeline;
    struct use *use = lanes_widen(buffer, timeline,
                                  &(struct access){.origin = inference->origin, .piece = piece_of(changes)},
                                  inference->stack);
    if (use) {
        mirror_take_changes(buffer, changes, use->pieces->mask, use->range.begin);
        buffer->streamed += range_size(changes);
    } else if ((use = infer_add_changes(timeline, timeline_now(timeline), buffer, &inference->origin,
                                        inference->stack, changes))) {
        lanes_open(use);
    }
}

static void charge(struct buffer *buffer, struct range changes)
{
    struct inference *inference = buffer->flight->inference;
    struct timeline *timeline = inference->timeline;
    struct moment moment = timeline_now(timeline);
    if (range_empty(changes))
        return;
    for (uint64_t block = changes.begin / BLOCK; block * BLOCK < changes.end; block++)
        if (inference->looked[block] <= inference->partial)
            moment.step = lesser(moment.step, inference->looked[block]);
    bool free = lanes_is_free(buffer, changes);
    struct range reported = free ? (struct range){0} : compare_judge(buffer, changes);
    if (free && moment.step == timeline->step && !buffer->flight->racy) {
        add_free_changes(buffer, changes);
    } else if (moment.step > timeline->proven) {
        drop_rewritten(buffer, reported);
        infer_add_changes(timeline, moment, buffer, &inference->origin, inference->stack, changes);
    } else {
        mirror_refresh(buffer, changes);
    }
    note_start(inference, changes.begin);
    inference->cursor = changes.end;
}

/* Stops where `reach` bytes have not changed. `next_step` is the first step whose changes this look cannot
 * have seen whole. */
static void look_ahead(struct buffer *buffer, struct range range, uint64_t reach, uint64_t next_step)
{
    if (range_empty(range))
        return;
    struct range rest = range;
    for (uint64_t changed; (changed = change_within(buffer, rest, reach)) != UINT64_MAX;) {
        struct range run = follow_changes(buffer, (struct range){changed, rest.end});
        charge(buffer, mirror_changes(buffer, run));
        rest.begin = run.end;
    }
    mark_looked(buffer, (struct range){range.begin, lesser(rest.begin + reach, range.end)}, next_step);
}

static void look(struct buffer *buffer, struct range range, uint64_t next_step)
{
    if (range_empty(range) || range_size(range) > BLOCK) {
        look_ahead(buffer, range, range_size(range), next_step);
        return;
    }
    charge(buffer, mirror_changes(buffer, range)); /* no unchanged block can divide them */
    mark_looked(buffer, range, next_step);
}

/* What a binding holds at first may be one frame's data or a whole ring's initial values. */
static void first_look(struct context *context, struct buffer *buffer, struct range range)
{
    struct inference *inference = buffer->flight->inference;
    struct range blocks = whole_blocks(buffer, range), fresh = {0};
    for (uint64_t at = blocks.begin, end; at < blocks.end; at = end) {
        end = lesser((at / BLOCK + 1) * BLOCK, blocks.end);
        struct range block = {at, end};
        if (inference->looked[at / BLOCK])
            continue;
        inference->looked[at / BLOCK] = context->timeline->step;
        fresh = range_hull(fresh, block);
        if (inference->had_baseline)
            continue;
        if (use_tree_first(&buffer->flight->tree, block))
            compare_range(buffer, block);
        mirror_take_baseline(buffer, block);
    }
    bool touches = blocks.begin <= inference->seen.end && inference->seen.begin <= blocks.end;
    inference->seen = touches ? range_hull(inference->seen, blocks) : blocks;
    if (range_empty(range_clip(fresh, range)) || !(buffer->mapping->access & GL_MAP_WRITE_BIT))
        return;
    struct access access = {.origin = inference->origin, .piece = piece_of(mirror_nonzero(buffer, range))};
    access.origin.flags |= USE_WHOLE;
    if (!access.piece.length)
        return;
    flight_insert(context->timeline, timeline_now(context->timeline), buffer, &access, inference->stack);
    note_start(inference, access.piece.begin);
    inference->cursor = piece_range(&access.piece).end;
}

/* Steps of another context mean nothing here. */
static void adopt(struct context *context, struct buffer *buffer)
{
    struct inference *inference = buffer->flight->inference;
    if (inference->partial) {
        inference->partial = context->timeline->step;
        mark_looked(buffer, buffer->mapping->range, 1);
    }
    inference->timeline = context->timeline;
    inference->step = 0;
}

static void look_later(struct context *context, struct buffer *buffer, struct range range)
{
    struct inference *inference = buffer->flight->inference;
    if (inference->step != context->timeline->step) {
        inference->step = context->timeline->step;
        inference->bound = (struct range){0};
        inference->streamed = 0;
        bool listed = false;
        for (uint32_t i = 0; inference->shared && i < context->inferring_count; i++)
            listed |= context->inferring[i] == buffer;
        if (!listed &&
            ARRAY_RESERVE(context->inferring, context->inferring_capacity, context->inferring_count + 1))
            buffer_refer(&context->inferring[context->inferring_count++], buffer);
    }
    uint64_t before = range_size(inference->bound);
    inference->bound = range_hull(inference->bound, range);
    if (range_size(range) <= AT_DRAW)
        inference->streamed += lesser(range_size(inference->bound) - before, MAX_SPACING * range_size(range));
}

/* With no mapping to look at, the last range that was mapped for writing stands for what changed. */
static void bind_unmapped(struct context *context, struct buffer *buffer, const struct origin *origin,
                          struct range range)
{
    struct access access = {.origin = *origin, .piece = piece_of(range)};
    access.origin.flags = USE_INFERRED | USE_WHOLE;
    if (buffer->watch == WATCH_HISTORY) {
        if (range_contains(range, buffer->mapping->written) && !range_empty(buffer->mapping->written))
            access.piece = piece_of(buffer->mapping->written);
        history_record(context, buffer, &access);
        return;
    }
    access.piece = piece_of(range_clip(range, buffer->mapping->written));
    if (!access.piece.length)
        return;
    if (range_contains(buffer->mapping->written, buffer_range(buffer)))
        host_unchecked(UNCHECKED_UNKNOWN_RANGE);
    if (range_contains(range, buffer->mapping->written))
        buffer->mapping->written = (struct range){0};
    flight_add(context, buffer, &access);
}

static ALWAYS_INLINE bool is_put_off(const struct context *context, const struct inference *inference,
                                     struct range range)
{
    return inference && inference->step == context->timeline->step &&
           inference->timeline == context->timeline && range_size(range) > AT_DRAW &&
           range_contains(inference->bound, range);
}

ALWAYS_INLINE bool infer_is_bound(const struct context *context, const struct buffer *buffer,
                                  struct range range)
{
    return is_put_off(context, buffer->flight->inference, range) && gpu_write_admits_freely(buffer);
}

OUT_OF_LINE void infer_bind(struct context *context, struct buffer *buffer, const struct origin *origin,
                            struct range range, bool look_now)
{
    struct mapping *mapping = buffer->mapping;
    if (!mapping->window_count) {
        if (buffer->watch != WATCH_NONE)
            bind_unmapped(context, buffer, origin, range);
        return;
    }
    gpu_write_admit(context, buffer, range);
    range = range_clip(range, mapping->range);
    struct inference *inference;
    if (!look_now && is_put_off(context, buffer->flight->inference, range))
        return;
    if (range_empty(range) || !(inference = obtain_inference(buffer)))
        return;
    if (inference->timeline != context->timeline) {
        inference->shared = inference->timeline;
        adopt(context, buffer);
    }
    inference->origin = *origin;
    inference->origin.flags = USE_INFERRED;
    inference->origin.shape = NULL;
    inference->stack = site_stack(buffer->group, origin->call, hunt_wants_stack(buffer, range));
    if (!range_contains(inference->seen, range))
        first_look(context, buffer, range);

    uint64_t size = range_size(range);
    look_now |= size <= ALWAYS_AT_DRAW || (size <= AT_DRAW && group_spend_bytes(buffer->group, size));
    if (!(mapping->access & GL_MAP_WRITE_BIT)) {
        if (look_now)
            compare_range(buffer, range);
    } else if (mapping_needs_flush(mapping)) {
        if (look_now)
            compare_range(buffer, range);
        if (look_now && mirror_first_change(buffer, range) != UINT64_MAX)
            host_unchecked(UNCHECKED_INFERRED_FLUSH);
    } else if (look_now) {
        look(buffer, range, context->timeline->step);
    } else {
        look_later(context, buffer, range);
    }
}

void infer_flush(struct context *context, struct buffer *buffer, struct range range)
{
    if (buffer->flight->inference && buffer->flight->inference->timeline == context->timeline &&
        mapping_needs_flush(buffer->mapping))
        look(buffer, range, context->timeline->step);
}

static void look_from(struct buffer *buffer, uint64_t offset, uint64_t reach, uint64_t next_step)
{
    struct range bound = buffer->flight->inference->bound;
    if (offset >= bound.begin)
        look_ahead(buffer, (struct range){offset, bound.end}, reach, next_step);
}

static void look_at_step_end(struct buffer *buffer)
{
    struct inference *inference = buffer->flight->inference;
    struct group *group = buffer->group;
    struct range bound = inference->bound;
    uint64_t step = inference->timeline->step;
    if (range_size(bound) <= ALWAYS_AT_STEP + inference->streamed ||
        group_spend_bytes(group, range_size(bound))) {
        look(buffer, bound, step + 1);
        return;
    }
    uint64_t starts[STARTS];
    memcpy(starts, inference->starts, sizeof starts);
    look_from(buffer, inference->cursor / BLOCK * BLOCK, CURSOR_REACH, step + 1);
    look_from(buffer, bound.begin, BLOCK, step + 1);
    for (size_t i = 0; i < STARTS; i++)
        look_from(buffer, starts[i], BLOCK, step + 1);

    uint64_t cursor = inference->cursor, size = lesser(SWEEP, group->byte_credit / BLOCK * BLOCK);
    group_spend_bytes(group, size);
    if (inference->sweep < bound.begin || inference->sweep >= bound.end)
        inference->sweep = bound.begin;
    struct range swept = range_clip((struct range){inference->sweep, inference->sweep + size}, bound);
    look(buffer, swept, step + 1);
    inference->sweep = swept.end;
    inference->cursor = cursor;
    inference->partial = step;
    host_unchecked(UNCHECKED_PARTIAL_SWEEP);
}

void infer_end_step(struct context *context)
{
    while (context->inferring_count) {
        struct buffer **slot = &context->inferring[--context->inferring_count];
        struct inference *inference = (*slot)->flight->inference;
        if (inference && inference->timeline == context->timeline &&
            inference->step == context->timeline->step)
            look_at_step_end(*slot);
        buffer_refer(slot, NULL);
    }
}

/* Counts as a look if nothing has changed. */
static bool find_unchanged(struct buffer *buffer, struct range blocks)
{
    if (mirror_first_change(buffer, blocks) != UINT64_MAX)
        return false;
    mark_looked(buffer, blocks, buffer->flight->inference->timeline->step);
    return true;
}

void infer_retire(struct use *use)
{
    struct buffer *buffer = use->buffer;
    const struct inference *inference = buffer->flight->inference;
    bool looks = inference && inference->partial && inference->timeline == use->batch->timeline;
    if (looks && find_unchanged(buffer, whole_blocks(buffer, use->range)))
        return;
    compare_use(use);
    if (looks)
        find_unchanged(buffer, whole_blocks(buffer, use->range));
}
