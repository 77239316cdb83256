#include "tracker/memory/infer.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/flight.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/mirror.h"
#include "tracker/state/gap.h"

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
    uint32_t step;        /* the last one in which the look at `bound` was put off */
    struct moment moment; /* of the last command that bound it */
    struct range bound;
    uint64_t streamed; /* how much of it small bindings have added */
    struct range seen; /* known to have a baseline */
    uint64_t partial;  /* the end of the last step that had no whole look */
    uint64_t cursor, sweep, starts[STARTS];
    unsigned next_start;
    uint32_t searched;  /* the last step in which unflushed changes were sought */
    uint64_t unflushed; /* where the latest were found */
    bool had_baseline;  /* the mapping had one from the start */
    bool shared;        /* more than one context has bound it */
    uint64_t *looked;   /* for each block, the first command that its last look did not cover; 0 before any */
};

static size_t looked_size(const struct buffer *buffer)
{
    return (buffer->size / BLOCK + 1) * sizeof(uint64_t);
}

static struct range whole_blocks(const struct buffer *buffer, struct range range)
{
    return range_clip((struct range){range.begin / BLOCK * BLOCK, (range.end + BLOCK - 1) / BLOCK * BLOCK},
                      buffer->view->range);
}

void infer_free(struct view *view)
{
    if (!view->inference)
        return;
    host_free(view->inference->looked, looked_size(view->buffer));
    host_free(view->inference, sizeof *view->inference);
    view->inference = NULL;
}

static inline struct inference *obtain_inference(struct buffer *buffer)
{
    if (buffer->view->inference)
        return buffer->view->inference;
    uint64_t *looked = host_try_alloc(looked_size(buffer));
    if (!looked)
        return NULL;
    if (!buffer->view->baseline)
        guard_open(buffer, buffer->view->range);
    buffer->view->inference = host_alloc(sizeof *buffer->view->inference);
    buffer->view->inference->looked = looked;
    buffer->view->inference->had_baseline = buffer->view->baseline;
    buffer->view->baseline = true;
    return buffer->view->inference;
}

/* Scattered single writes, with no fence ever, would pile up without end. */
static void drop_oldest(struct buffer *buffer, uint64_t offset)
{
    struct use *oldest = NULL;
    unsigned depth = 0;
    FOR_EACH_USE (use, buffer, ((struct range){offset, offset + 1}))
        if (use->origin.flags == ACCESS_LIKELY) {
            depth++;
            oldest = oldest && oldest->moment.command < use->moment.command ? oldest : use;
        }
    if (depth > MAX_DEPTH) {
        gap_in(buffer, UNCHECKED_OVERFLOW, oldest->origin.call);
        guard_remove(oldest);
    }
}

struct use *infer_add_changes(struct timeline *timeline, struct moment moment, struct buffer *buffer,
                              const struct origin *origin, const struct stack *stack, struct range changes)
{
    struct access access = {buffer, *origin, .piece = piece_of(changes)};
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
    if (!log_is_free(buffer, changes))
        drop_oldest(buffer, changes.begin);
    buffer->streamed += range_size(changes);
    return log_add(timeline, moment, &access, stack);
}

static void mark_looked(struct buffer *buffer, struct range range, uint64_t command)
{
    struct range mapped = buffer->view->range;
    uint64_t first = (range.begin + (range.begin > mapped.begin ? BLOCK - 1 : 0)) / BLOCK;
    uint64_t end = (range.end + (range.end == mapped.end ? BLOCK - 1 : 0)) / BLOCK;
    for (uint64_t *looked = buffer->view->inference->looked; first < end; first++)
        if (looked[first])
            looked[first] = command;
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
    const struct inference *inference = buffer->view->inference;
    struct range blocks = whole_blocks(buffer, reported);
    FOR_EACH_USE (use, buffer, reported)
        if (origin_equal(&use->origin, &inference->origin) && use->timeline == inference->timeline &&
            use->stack == buffer->monitor->raced && range_contains(blocks, use->range))
            guard_remove(use);
}

/* Changes in a stream of small bindings share a use. One that races needs a use for each, to replace. */
static void add_free_changes(struct buffer *buffer, struct range changes)
{
    const struct inference *inference = buffer->view->inference;
    struct timeline *timeline = inference->timeline;
    struct use *use = log_widen(
        timeline, &(struct access){buffer, inference->origin, .piece = piece_of(changes)}, inference->stack);
    if (use) {
        mirror_take_changes(buffer, changes, use->pieces->mask, use->range.begin);
        buffer->streamed += range_size(changes);
    } else if ((use = infer_add_changes(timeline, inference->moment, buffer, &inference->origin,
                                        inference->stack, changes))) {
        log_open(use);
    }
}

static void charge(struct buffer *buffer, struct range changes)
{
    struct inference *inference = buffer->view->inference;
    struct timeline *timeline = inference->timeline;
    struct moment moment = inference->moment;
    if (range_empty(changes))
        return;
    for (uint64_t block = changes.begin / BLOCK; block * BLOCK < changes.end; block++)
        if (inference->looked[block] <= inference->partial)
            moment.command = lesser(moment.command, inference->looked[block]);
    bool free = log_is_free(buffer, changes);
    struct range reported = free ? (struct range){0} : compare_report(buffer, changes);
    if (free && moment.command == timeline->now.command && !buffer->monitor->raced) {
        add_free_changes(buffer, changes);
    } else if (moment.command > timeline->proven) {
        drop_rewritten(buffer, reported);
        infer_add_changes(timeline, moment, buffer, &inference->origin, inference->stack, changes);
    } else {
        mirror_refresh(buffer, changes);
    }
    note_start(inference, changes.begin);
    inference->cursor = changes.end;
}

/* Stops where `reach` bytes have not changed. `next` is the first command whose changes this look cannot
 * have seen whole. */
static void look_ahead(struct buffer *buffer, struct range range, uint64_t reach, uint64_t next)
{
    if (range_empty(range))
        return;
    struct range rest = range;
    for (uint64_t changed; (changed = change_within(buffer, rest, reach)) != UINT64_MAX;) {
        struct range run = follow_changes(buffer, (struct range){changed, rest.end});
        charge(buffer, mirror_changes(buffer, run));
        rest.begin = run.end;
    }
    mark_looked(buffer, (struct range){range.begin, lesser(rest.begin + reach, range.end)}, next);
}

static void look(struct buffer *buffer, struct range range, uint64_t next)
{
    if (range_empty(range) || range_size(range) > BLOCK) {
        look_ahead(buffer, range, range_size(range), next);
        return;
    }
    charge(buffer, mirror_changes(buffer, range)); /* no unchanged block can divide them */
    mark_looked(buffer, range, next);
    mirror_prefetch(buffer, range.end, range_size(range));
}

/* What a binding holds at first may be one frame's data or a whole ring's initial values. */
static OUT_OF_LINE void first_look(struct context *context, struct buffer *buffer, struct range range)
{
    struct inference *inference = buffer->view->inference;
    struct range blocks = whole_blocks(buffer, range), fresh = {0};
    for (uint64_t at = blocks.begin, end; at < blocks.end; at = end) {
        end = lesser((at / BLOCK + 1) * BLOCK, blocks.end);
        struct range block = {at, end};
        if (inference->looked[at / BLOCK])
            continue;
        inference->looked[at / BLOCK] = context->timeline->now.command;
        fresh = range_hull(fresh, block);
        if (inference->had_baseline)
            continue;
        if (log_first(buffer, block))
            compare_range(buffer, block);
        mirror_take_baseline(buffer, block);
    }
    bool touches = blocks.begin <= inference->seen.end && inference->seen.begin <= blocks.end;
    inference->seen = touches ? range_hull(inference->seen, blocks) : blocks;
    if (range_empty(range_clip(fresh, range)) || !(buffer->view->access & GL_MAP_WRITE_BIT))
        return;
    struct access access = {buffer, inference->origin,
                            .piece = piece_of(mirror_nonzero(buffer, range_clip(fresh, range)))};
    access.origin.flags |= USE_WHOLE;
    if (!access.piece.length)
        return;
    log_add(context->timeline, context->timeline->now, &access, inference->stack);
    note_start(inference, access.piece.begin);
    inference->cursor = piece_range(&access.piece).end;
}

/* Steps of another context mean nothing here. */
static void adopt(struct context *context, struct buffer *buffer)
{
    struct inference *inference = buffer->view->inference;
    if (inference->partial) {
        inference->partial = context->timeline->now.command;
        mark_looked(buffer, buffer->view->range, 1);
    }
    inference->timeline = context->timeline;
    inference->step = 0;
}

static void look_later(struct context *context, struct buffer *buffer, struct range range)
{
    struct inference *inference = buffer->view->inference;
    if (inference->step != context->timeline->now.step) {
        inference->step = context->timeline->now.step;
        inference->bound = (struct range){0};
        inference->streamed = 0;
        bool listed = false;
        for (uint32_t i = 0; inference->shared && i < context->deferred->look_count; i++)
            listed |= context->deferred->looks[i] == buffer;
        if (!listed && ARRAY_RESERVE(context->deferred->looks, context->deferred->look_capacity,
                                     context->deferred->look_count + 1))
            buffer_refer(&context->deferred->looks[context->deferred->look_count++], buffer);
    }
    uint64_t before = range_size(inference->bound);
    inference->bound = range_hull(inference->bound, range);
    if (range_size(range) <= AT_DRAW)
        inference->streamed += lesser(range_size(inference->bound) - before, MAX_SPACING * range_size(range));
}

void infer_bind(struct command *command, const struct access *access, bool look_now)
{
    struct context *context = command->context;
    struct buffer *buffer = access->buffer;
    struct view *view = buffer->view;
    struct range range = range_clip(piece_range(&access->piece), view->range);
    struct inference *inference;
    if (range_empty(range) || !(inference = obtain_inference(buffer)))
        return;
    if (inference->timeline != context->timeline) {
        inference->shared = inference->timeline;
        adopt(context, buffer);
    }
    inference->moment = command->timeline->now;
    /* Changes are known to be unused only if every command since the last look was watched. */
    bool unwatched = inference->step == context->timeline->now.step && inference->origin.knowledge != WATCHED;
    uint8_t knowledge =
        unwatched ? lesser(inference->origin.knowledge, access->origin.knowledge) : access->origin.knowledge;
    inference->origin = access->origin;
    inference->origin.knowledge = knowledge;
    inference->origin.flags = ACCESS_LIKELY;
    inference->origin.shape = NULL;
    inference->stack = command_stack(command);
    if (!range_contains(inference->seen, range))
        first_look(context, buffer, range);

    uint64_t size = range_size(range);
    if (view_needs_flush(view) && access->origin.knowledge != AS_CALLED)
        return; /* infer_finds_unflushed has looked, or watching will tell */
    look_now |= size <= ALWAYS_AT_DRAW || (size <= AT_DRAW && budget_spend_bytes(buffer->group, size));
    if (!(view->access & GL_MAP_WRITE_BIT)) {
        if (look_now)
            compare_range(buffer, range);
    } else if (view_needs_flush(view)) {
        if (look_now)
            compare_range(buffer, range);
        if (!look_now || mirror_first_change(buffer, range) != UINT64_MAX)
            gap_in(buffer, look_now ? UNCHECKED_INFERRED_FLUSH : UNCHECKED_PARTIAL_SWEEP, command->call);
    } else if (look_now) {
        look(buffer, range, command->timeline->now.command);
    } else {
        look_later(context, buffer, range);
    }
}

void infer_flush(struct context *context, struct buffer *buffer, struct range range)
{
    struct inference *inference = buffer->view->inference;
    if (!inference || inference->timeline != context->timeline || !view_needs_flush(buffer->view))
        return;
    timeline_advance(context->timeline); /* the bytes are meant for the next command */
    inference->moment = context->timeline->now;
    look(buffer, range, inference->moment.command);
}

/* The next part of a rolling sweep, as large as there is credit for. */
static struct range next_sweep(struct buffer *buffer, struct range bound)
{
    struct inference *inference = buffer->view->inference;
    uint64_t size = lesser(SWEEP, buffer->group->memory->budget.bytes / BLOCK * BLOCK);
    budget_spend_bytes(buffer->group, size);
    if (inference->sweep < bound.begin || inference->sweep >= bound.end)
        inference->sweep = bound.begin;
    struct range swept = range_clip((struct range){inference->sweep, inference->sweep + size}, bound);
    inference->sweep = swept.end;
    return swept;
}

static bool find_unflushed(struct buffer *buffer, struct range binding, uint64_t begin, uint64_t size)
{
    uint64_t found = mirror_first_change(buffer, range_clip(binding, (struct range){begin, begin + size}));
    if (found != UINT64_MAX)
        buffer->view->inference->unflushed = found;
    return found != UINT64_MAX;
}

bool infer_finds_unflushed(const struct command *command, const struct access *access)
{
    struct buffer *buffer = access->buffer;
    struct range range = range_clip(piece_range(&access->piece), buffer->view->range);
    struct inference *inference = view_is_compared(buffer) ? obtain_inference(buffer) : NULL;
    if (!inference)
        return false;
    uint64_t size = range_size(range);
    bool first = inference->searched != command->timeline->now.step;
    inference->searched = command->timeline->now.step;
    if (find_unflushed(buffer, range, inference->unflushed, 1))
        return true;
    if (size <= (first ? ALWAYS_AT_STEP : ALWAYS_AT_DRAW) ||
        ((first || size <= AT_DRAW) && budget_spend_bytes(buffer->group, size)))
        return find_unflushed(buffer, range, range.begin, size);
    bool found = find_unflushed(buffer, range, greater(inference->cursor, range.begin), ALWAYS_AT_DRAW);
    for (size_t i = 0; !found && first && i < STARTS; i++)
        found = find_unflushed(buffer, range, inference->starts[i], BLOCK);
    if (!found && first) {
        struct range swept = next_sweep(buffer, range);
        found = find_unflushed(buffer, range, swept.begin, range_size(swept));
    }
    if (!found)
        gap_in(buffer, UNCHECKED_PARTIAL_SWEEP, command->call);
    return found;
}

static void look_from(struct buffer *buffer, uint64_t offset, uint64_t reach, uint64_t next)
{
    struct range bound = buffer->view->inference->bound;
    if (offset >= bound.begin)
        look_ahead(buffer, (struct range){offset, bound.end}, reach, next);
}

static void look_at_step_end(struct buffer *buffer)
{
    struct inference *inference = buffer->view->inference;
    struct group *group = buffer->group;
    struct range bound = inference->bound;
    uint64_t next = inference->timeline->now.command + 1;
    if (range_size(bound) <= ALWAYS_AT_STEP + inference->streamed ||
        budget_spend_bytes(group, range_size(bound))) {
        look(buffer, bound, next);
        return;
    }
    uint64_t starts[STARTS];
    memcpy(starts, inference->starts, sizeof starts);
    look_from(buffer, inference->cursor / BLOCK * BLOCK, CURSOR_REACH, next);
    look_from(buffer, bound.begin, BLOCK, next);
    for (size_t i = 0; i < STARTS; i++)
        look_from(buffer, starts[i], BLOCK, next);

    uint64_t cursor = inference->cursor;
    look(buffer, next_sweep(buffer, bound), next);
    inference->cursor = cursor;
    inference->partial = next - 1;
    gap_in(buffer, UNCHECKED_PARTIAL_SWEEP, inference->origin.call);
}

void infer_end_step(struct context *context)
{
    while (context->deferred->look_count) {
        struct buffer **slot = &context->deferred->looks[--context->deferred->look_count];
        struct inference *inference = (*slot)->view ? (*slot)->view->inference : NULL;
        if (inference && inference->timeline == context->timeline &&
            inference->step == context->timeline->now.step)
            look_at_step_end(*slot);
        buffer_refer(slot, NULL);
    }
}

/* Counts as a look if nothing has changed. */
static bool find_unchanged(struct buffer *buffer, struct range blocks)
{
    if (mirror_first_change(buffer, blocks) != UINT64_MAX)
        return false;
    mark_looked(buffer, blocks, buffer->view->inference->timeline->now.command + 1);
    return true;
}

void infer_retire(struct use *use)
{
    struct buffer *buffer = use->buffer;
    const struct inference *inference = buffer->view ? buffer->view->inference : NULL;
    bool looks = inference && inference->partial && inference->timeline == use->timeline;
    if (looks && find_unchanged(buffer, whole_blocks(buffer, use->range)))
        return;
    compare_use(use);
    if (looks)
        find_unchanged(buffer, whole_blocks(buffer, use->range));
}
