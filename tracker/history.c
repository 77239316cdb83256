#include "tracker/history.h"
#include "tracker/flight.h"
#include "tracker/indices.h"

enum { PROBES = 8, MAX_CAPACITY = 8192, KEPT_CAPACITY = 8, CLEARED_CAPACITY = 64 };
#define MAX_GROWN_BYTES MIB(8)

static size_t history_size(uint32_t capacity)
{
    return sizeof(struct history) + capacity * sizeof(struct past_use);
}

static struct history *history_create(struct group *group, uint32_t capacity)
{
    size_t size = history_size(capacity);
    struct history *history = size <= HOST_SMALL ? host_alloc(size) : host_try_alloc(size);
    if (history) {
        history->capacity = capacity;
        history->last = history->uses;
        group->history_bytes += capacity > KEPT_CAPACITY ? size : 0;
    }
    return history;
}

static void history_destroy(struct group *group, struct history *history)
{
    if (!history)
        return;
    group->history_bytes -= history->capacity > KEPT_CAPACITY ? history_size(history->capacity) : 0;
    host_free(history, history_size(history->capacity));
}

/* The slot that holds this use, or else one that may be taken; NULL when its neighbourhood is full. */
static struct past_use *find_slot(struct history *history, const struct timeline *timeline,
                                  const struct access *access)
{
    const struct piece *piece = &access->piece;
    uint64_t key = piece->begin + piece->length * 31 + piece->index_offset * 131 + piece->first +
                   (uintptr_t)access->origin.call.pc;
    uint32_t start = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    struct past_use *vacant = NULL;
    for (uint32_t i = 0; i < lesser(PROBES, history->capacity); i++) {
        struct past_use *past = &history->uses[(start + i) & (history->capacity - 1)];
        if (timeline && history_matches(past, timeline, access))
            return past;
        if (!vacant && !history_is_pending(past))
            vacant = past;
        if (!past->timeline)
            break;
    }
    return vacant;
}

static void note_lost(struct history *history, struct timeline *timeline, uint64_t step)
{
    history->lost_timeline = timeline;
    history->lost_step = step;
}

static bool grow(struct buffer *buffer)
{
    struct group *group = buffer->group;
    struct history *old = buffer->history, *history;
    if (old->capacity >= MAX_CAPACITY ||
        (old->capacity >= KEPT_CAPACITY && group->history_bytes > MAX_GROWN_BYTES) ||
        !(history = history_create(group, old->capacity * 2)))
        return false;
    note_lost(history, old->lost_timeline, old->lost_step);
    for (const struct past_use *past = old->uses; past < old->uses + old->capacity; past++) {
        if (!history_is_pending(past))
            continue;
        struct past_use *slot = find_slot(history, NULL, &past->access);
        if (slot)
            *slot = *past;
        else
            note_lost(history, past->timeline, past->moment.step);
    }
    history_destroy(group, old);
    buffer->history = history;
    return true;
}

void history_lose(struct context *context, struct buffer *buffer)
{
    if (!buffer->history)
        buffer->history = history_create(buffer->group, 1);
    note_lost(buffer->history, context->timeline, context->timeline->step);
}

OUT_OF_LINE void history_search(struct context *context, struct buffer *buffer, const struct access *access)
{
    if (!buffer->history)
        buffer->history = history_create(buffer->group, 1);
    struct past_use *past;
    while (!(past = find_slot(buffer->history, context->timeline, access)))
        if (!grow(buffer)) {
            history_lose(context, buffer);
            return;
        }
    buffer->history->last = past;
    past->timeline = context->timeline;
    past->moment = timeline_now(context->timeline);
    past->access = *access;
    past->cleared.end = 0;
    if (access->piece.index_count) {
        past->index_name = access->index_buffer->name;
        past->index_version = access->index_buffer->version;
    }
}

void history_free(struct buffer *buffer)
{
    history_destroy(buffer->group, buffer->history);
    buffer->history = NULL;
}

void history_clear(struct buffer *buffer)
{
    struct history *history = buffer->history;
    if (!history || history->capacity > KEPT_CAPACITY) {
        history_free(buffer);
        return;
    }
    history->lost_timeline = NULL;
    for (uint32_t i = 0; i < history->capacity; i++)
        history->uses[i].timeline = NULL;
}

void history_clear_range(struct context *context, struct buffer *buffer, struct range range)
{
    struct history *history = buffer->history;
    if (history && history->capacity > CLEARED_CAPACITY) {
        history_free(buffer);
        history_lose(context, buffer);
        return;
    }
    for (uint32_t i = 0; history && i < history->capacity; i++) {
        struct past_use *past = &history->uses[i];
        struct range used =
            past->access.piece.index_count ? buffer_range(buffer) : piece_range(&past->access.piece);
        past->cleared = range_hull(past->cleared, range_clip(range, used));
        if (range_contains(past->cleared, used))
            past->moment.step = 0;
    }
}

/* Narrows a noted indexed draw to its vertices, if the indices are still what they were. */
static bool find_vertices(struct context *context, struct past_use *past, struct call call)
{
    struct access *access = &past->access;
    struct buffer *indices = buffer_named(context->group, past->index_name);
    struct index_bounds bounds;
    if (indices != access->index_buffer || indices->version != past->index_version ||
        !indices_bounds(context, indices, access->piece.index_offset, access->piece.index_count,
                        access->index_format, call, &bounds))
        return false;
    piece_select(&access->piece, access->origin.shape->stride,
                 (int64_t)bounds.min + (int32_t)access->piece.first,
                 bounds.min > bounds.max ? 0 : (uint64_t)bounds.max - bounds.min + 1);
    return true;
}

static void revive(struct buffer *buffer, const struct past_use *past)
{
    const struct stack *stack = site_get(buffer->group, past->access.origin.call)->top;
    struct access mark = {.origin = {.call = past->access.origin.call, .flags = USE_CLEARED},
                          .piece = piece_of(past->cleared)};
    flight_insert(past->timeline, past->moment, buffer, &past->access, stack);
    if (mark.piece.length)
        flight_insert(past->timeline, past->moment, buffer, &mark, stack);
}

void history_replay(struct context *context, struct buffer *buffer, struct call call)
{
    struct history *history = buffer->history;
    buffer->history = NULL;
    buffer->watch = WATCH_FLIGHT;
    if (!history)
        return;
    bool lost = history->lost_timeline && history->lost_step > history->lost_timeline->proven;
    for (struct past_use *past = history->uses; past < history->uses + history->capacity; past++) {
        if (!history_is_pending(past) ||
            timeline_site_proven(past->timeline, past->moment.step, past->access.origin.call.pc))
            continue;
        if (past->access.piece.index_count && !find_vertices(context, past, call))
            lost = true;
        else if (history_is_pending(past) && past->access.piece.length &&
                 range_contains(buffer_range(buffer), piece_range(&past->access.piece)))
            revive(buffer, past);
    }
    if (lost)
        host_unchecked(UNCHECKED_HISTORY);
    history_destroy(buffer->group, history);
}
