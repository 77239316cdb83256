/* A draw from buffers that are not tracked in flight leaves only notes in their histories, so the same draw
 * again has nothing to add. Each vertex array remembers its last such draw, until the context's next change:
 *
 *     bind A, draw      recorded, and remembered in A
 *     bind B, draw      recorded, and remembered in B
 *     bind A, draw      only counted
 *     fence             a change: both are forgotten
 *
 * Any other call that takes the lock is a change, as is any call that sets what a draw depends on. Calls of
 * other threads end the favour of the context's pass, which comes back only with a change. */
#ifndef TRACKER_REPEAT_H
#define TRACKER_REPEAT_H

#include "tracker/draw.h"
#include "tracker/vertex_array.h"

static ALWAYS_INLINE struct last_draw repeat_note(const struct context *context, GLenum mode,
                                                  const struct draw *draw, struct call call)
{
    return (struct last_draw){context->pass.entries, call.pc,     draw->indices, mode,
                              draw->index_type,      draw->first, draw->count,   draw->instances,
                              draw->base_instance,   false};
}

/* Whether a draw is of the noted kind, with no change in between. */
static ALWAYS_INLINE bool repeat_follows(const struct context *context, const struct last_draw *last,
                                         GLenum mode, const struct draw *draw, struct call call)
{
    return last->entries == context->pass.entries && last->pc == call.pc && last->mode == mode &&
           last->index_type == draw->index_type && __atomic_load_n(&context->pass.favoured, __ATOMIC_RELAXED);
}

static ALWAYS_INLINE bool repeat_has_counts(const struct last_draw *last, const struct draw *draw)
{
    return last->count == draw->count && last->instances == draw->instances &&
           last->base_instance == draw->base_instance;
}

/* Needs no lock. Counts the draw and returns true if there is no more to do for it. */
static ALWAYS_INLINE bool repeat_passes(struct context *context, GLenum mode, const struct draw *draw,
                                        struct call call)
{
    const struct last_draw *last = &context->vertex_array->last_draw;
    if (!repeat_follows(context, last, mode, draw, call) ||
        !(last->any_range ||
          (last->first == draw->first && last->indices == draw->indices && repeat_has_counts(last, draw))))
        return false;
    totals_add(&context->totals->gpu_commands);
    return true;
}

/* A direct draw has taken the lock, which is no change yet. Returns what repeat_remember needs. */
static ALWAYS_INLINE uint64_t repeat_begin(struct context *context)
{
    return --context->pass.entries;
}

/* Remembers a draw that was recorded, unless that made a change. */
static ALWAYS_INLINE void repeat_remember(struct context *context, uint64_t entries, GLenum mode,
                                          const struct draw *draw, struct call call)
{
    if (entries != context->pass.entries)
        return;
    struct vertex_array *array = context->vertex_array;
    unsigned watch = draw->index_type && array->elements ? array->elements->watch : WATCH_NONE;
    for (uint32_t i = 0; i < array->plan.stream_count; i++)
        watch = greater(watch, array->plan.streams[i].buffer->watch);
    if (watch == WATCH_FLIGHT)
        return;
    array->last_draw = repeat_note(context, mode, draw, call);
    array->last_draw.any_range = watch == WATCH_NONE;
}

#endif
