#include "tracker/flight.h"
#include "tracker/compare.h"
#include "tracker/finding.h"
#include "tracker/gpu_write.h"
#include "tracker/guard.h"
#include "tracker/history.h"
#include "tracker/hunt.h"
#include "tracker/indices.h"
#include "tracker/infer.h"
#include "tracker/lanes.h"
#include "tracker/mapping.h"
#include "tracker/mirror.h"
#include "tracker/overlap.h"
#include "tracker/twins.h"

enum {
    ALWAYS_COMPARED = 256,     /* bytes that are compared at every reuse */
    COMPARED_EACH_STEP = 4096, /* and at the first reuse in each step */
    CONFIRMED_APPENDS = 256,   /* of each call site */
};

struct use *flight_insert(struct timeline *timeline, struct moment moment, struct buffer *buffer,
                          const struct access *access, const struct stack *stack)
{
    struct use *use = use_create(buffer->group, access);
    use->buffer = buffer;
    use->stack = stack;
    use->compared = moment;
    timeline_add(timeline, moment, use);
    use_tree_insert(&buffer->flight->tree, use);
    lanes_occupy(buffer, use->range);
    buffer->flight->shadows += use_is_shadow(use);
    if (use->origin.flags & USE_CLEARED)
        use->bytes = 0;
    buffer->flight->bytes += use->bytes;
    return use;
}

void flight_set_flags(struct use *use, unsigned flags)
{
    use->buffer->flight->shadows -= use_is_shadow(use);
    use->origin.flags = flags;
    use->buffer->flight->shadows += use_is_shadow(use);
}

void flight_remove(struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct flight *flight = buffer->flight;
    use_tree_remove(&flight->tree, use);
    timeline_remove(use);
    lanes_close(use);
    if (flight->recent == use)
        flight->recent = NULL;
    flight->shadows -= use_is_shadow(use);
    flight->peak = greater(flight->peak, flight->bytes);
    flight->bytes -= use->bytes;
    if (use->armed)
        guard_disarm(use);
    use_free(buffer->group, use);
}

static void remember_retired(const struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct group *group = buffer->group;
    const struct timeline *timeline = use->batch->timeline;
    if (timeline->blocked_ns && buffer->flight->last_wait != timeline->proven + 1) {
        buffer->flight->last_wait = timeline->proven + 1;
        buffer->flight->blocked_ns += timeline->blocked_ns;
    }
    if (use->bytes)
        group->retired[group->retired_count++ % COUNT_OF(group->retired)] =
            (struct retired_use){buffer->id,
                                 {use->range.begin, range_size(use->range), use->batch->moment.step,
                                  timeline->step, EVENT_RETIRED_USE, use->batch->moment.frame}};
}

void flight_retire(struct use *use, uint64_t step)
{
    struct buffer *buffer = use->buffer;
    struct range range = use->range;
    unsigned flags = use->origin.flags;
    if (use->needs_barrier && buffer->mapping->access && (!use->barrier_step || use->barrier_step > step))
        finding_visibility(use, RULE_MISSING_BARRIER, range);
    if (flags & USE_UNSETTLED)
        gpu_write_absorb(use);
    else if ((flags & (USE_INFERRED | USE_WHOLE)) == USE_INFERRED)
        infer_retire(use);
    else
        compare_use(use);
    remember_retired(use);
    flight_remove(use);
    if (flags & USE_WRITES)
        guard_read_only(buffer, range);
    guard_tidy(buffer);
}

/* A footprint that is in flight already only moves to the present step, and is compared ever more rarely. */
static void reissue(struct context *context, struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct timeline *timeline = context->timeline;
    bool moves = use->batch != timeline->open_batch;
    bool compares = is_power_of_two(++use->reuses) || buffer->flight->racy ||
                    use->bytes <= (moves ? COMPARED_EACH_STEP : ALWAYS_COMPARED);
    if (compares)
        compare_use(use);
    if (moves) {
        timeline_remove(use);
        timeline_add(timeline, timeline_now(timeline), use);
    }
    if (compares || !buffer->mapping->window_count) {
        use->compared = use->batch->moment;
        use->trapped = false;
    }
    use->serial = ++buffer->group->serial;
    if (UNLIKELY(hunt_wants_stack(buffer, use->range)))
        use->stack = site_stack(buffer->group, use->origin.call, true);
    if (!use->armed && (compares || moves))
        guard_command(use);
}

static void open_to_appends(struct use *use)
{
    lanes_open(use);
    use->confirming = use->stack->depth > 1;
    use->stack_end = use->confirming ? use->range.end : UINT64_MAX;
}

/* A renderer may make all its draws from one line, for many callers. */
static OUT_OF_LINE void confirm_stack(struct use *use)
{
    struct call call = use->origin.call;
    use->confirming = site_get(use->buffer->group, call)->counts[SITE_APPENDS]++ < CONFIRMED_APPENDS &&
                      host_stack(call.pc, true) == use->stack;
    if (use->confirming)
        use->stack_end = use->range.end;
}

static OUT_OF_LINE struct use *add_new(struct context *context, struct buffer *buffer,
                                       const struct access *access, bool free)
{
    struct flight *flight = buffer->flight;
    struct range range = piece_range(&access->piece);
    if (!free)
        compare_range(buffer, range);
    const struct stack *stack =
        site_stack(buffer->group, access->origin.call, hunt_wants_stack(buffer, range));
    struct use *use =
        flight_insert(context->timeline, timeline_now(context->timeline), buffer, access, stack);
    if (!free)
        overlap_thin_out(use);
    else if (range_size(range) <= MAX_APPEND && !(access->origin.flags & (USE_WRITES | USE_WHOLE)))
        open_to_appends(use);
    return flight->recent = use;
}

/* What an explicit map left unflushed stays so until the bytes are written again. */
static OUT_OF_LINE void check_old_flushes(struct use *use, struct range range)
{
    struct buffer *buffer = use->buffer;
    struct range unflushed = range_clip(range, buffer->mapping->unflushed);
    struct place place;
    unflushed.begin = use_next_byte(use, unflushed.begin, &place);
    if (!range_empty(unflushed))
        finding_visibility(use, RULE_MISSING_FLUSH, unflushed);
}

static inline void copy_free(const struct use *use, struct range range)
{
    if (LIKELY(!use->armed))
        mirror_take_free(use->buffer, range);
    else
        mirror_refresh(use->buffer, range);
}

/* The mirror has these bytes already. What has changed since is new, or else was not flushed. */
static OUT_OF_LINE void follow_baseline(struct use *use, struct range range)
{
    if (mapping_needs_flush(use->buffer->mapping))
        compare_flushed(use, range);
    else
        mirror_refresh(use->buffer, range);
}

static OUT_OF_LINE struct use *place(struct context *context, struct buffer *buffer,
                                     const struct access *access)
{
    struct mapping *mapping = buffer->mapping;
    struct range range = piece_range(&access->piece);
    gpu_write_admit(context, buffer, range);

    struct use *use = buffer->flight->racy ? NULL : twins_guess(buffer, context->timeline, access);
    bool free = !use && lanes_is_free(buffer, range);
    if (UNLIKELY(buffer->flight->racy) && !free)
        free = overlap_make_way(buffer, range);
    if (use || (!free && (use = twins_search(buffer, context->timeline, access)))) {
        reissue(context, use);
        return buffer->flight->recent = use;
    }
    use = free && !hunt_covers(buffer, range) ? lanes_append(buffer, context->timeline, access) : NULL;
    bool fresh = !use;
    if (fresh)
        use = add_new(context, buffer, access, free);
    else if (use->confirming)
        confirm_stack(use);
    buffer->flight->cursor = range.end;
    if (use_is_shadow(use))
        return use;

    if (UNLIKELY(range_overlaps(range, mapping->unflushed)) && !(access->origin.flags & USE_INFERRED))
        check_old_flushes(use, range);
    if (!mapping->window_count)
        return use;
    buffer->streamed += range_size(range);
    if (mapping->baseline)
        follow_baseline(use, range);
    if (fresh)
        guard_command(use);
    if (free && !mapping->baseline)
        copy_free(use, range);
    return use;
}

/* Whether free bytes concern only the mirror. They lie on no page that is protected for a use. */
static ALWAYS_INLINE bool is_calm(const struct buffer *buffer)
{
    return !buffer->mapping->unflushed.end && !gpu_write_has_afterwork(buffer);
}

ALWAYS_INLINE struct use *flight_add(struct context *context, struct buffer *buffer,
                                     const struct access *access)
{
    struct use *use;
    if (UNLIKELY(!is_calm(buffer) || !(use = lanes_append(buffer, context->timeline, access))))
        return place(context, buffer, ACCESS_COPY(access));
    struct range range = piece_range(&access->piece);
    buffer->flight->cursor = range.end;
    if (UNLIKELY(use->confirming))
        confirm_stack(use);
    if (UNLIKELY(!buffer->mapping->window_count))
        return use;
    buffer->streamed += range.end - range.begin;
    if (UNLIKELY(buffer->mapping->baseline)) {
        follow_baseline(use, range);
    } else {
        mirror_take_free(buffer, range);
        mirror_expect_more(buffer, range);
    }
    return use;
}

ALWAYS_INLINE void flight_read(struct context *context, struct buffer *buffer, const struct access *access)
{
    if (buffer->watch == WATCH_FLIGHT)
        flight_add(context, buffer, access);
    else if (buffer->watch == WATCH_HISTORY)
        history_record(context, buffer, access);
}

OUT_OF_LINE void flight_record(struct context *context, struct buffer *buffer, const struct access *access)
{
    if (access->origin.flags & USE_WRITES)
        gpu_write_record(context, buffer, access);
    else
        flight_read(context, buffer, access);
}

void flight_clear_all(struct buffer *buffer)
{
    while (buffer->flight->tree.root)
        flight_remove(buffer->flight->tree.root);
    lanes_reset(buffer);
    history_clear(buffer);
    indices_resolve_dependents(buffer);
}

void flight_clear(struct context *context, struct buffer *buffer, struct range range, struct call call)
{
    if (range_contains(range, buffer_range(buffer))) {
        flight_clear_all(buffer);
        return;
    }
    indices_resolve_dependents(buffer);
    history_clear_range(context, buffer, range);
    FOR_EACH_USE (use, &buffer->flight->tree, range)
        if (range_contains(range, use->range))
            flight_remove(use);
    if (!use_tree_first(&buffer->flight->tree, range))
        return;
    lanes_close_all(buffer);
    struct access mark = {.origin = context_origin(context, call, ROLE_UPLOAD, USE_CLEARED),
                          .piece = piece_of(range)};
    /* A mark must last as long as the uses that it hides, so each timeline with one gets its own. */
    for (struct timeline *timeline = buffer->group->timelines; timeline; timeline = timeline->next)
        FOR_EACH_USE (use, &buffer->flight->tree, range)
            if (use->batch->timeline == timeline && !(use->origin.flags & USE_CLEARED)) {
                flight_insert(timeline, timeline_now(timeline), buffer, &mark,
                              site_get(buffer->group, call)->top);
                break;
            }
}
