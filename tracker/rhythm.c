#include "tracker/rhythm.h"
#include "tracker/lanes.h"
#include "tracker/repeat.h"

ALWAYS_INLINE void rhythm_begin(struct context *context)
{
    context->rhythm.draw.entries = 0;
    context->rhythm.count = context->rhythm.uniforms = 0;
}

/* Whether a uniform binding moves the beat, and has a bit in `uniforms`. */
static ALWAYS_INLINE bool follows_binding(const struct origin *origin)
{
    return origin->role == ROLE_UNIFORM && origin->slot < 64;
}

ALWAYS_INLINE void rhythm_add_beat(struct context *context, struct beat beat, const struct origin *origin)
{
    struct rhythm *rhythm = &context->rhythm;
    rhythm->beats[rhythm->count++ % MAX_BEATS] = (struct beat){beat.use, beat.stretch};
    if (follows_binding(origin))
        rhythm->uniforms |= UINT64_C(1) << origin->slot;
}

ALWAYS_INLINE void rhythm_remember(struct context *context, uint64_t entries, GLenum mode,
                                   const struct draw *draw, struct call call)
{
    /* Each append counts as one change, so the sum shows whether the draw made any other. */
    struct rhythm *rhythm = &context->rhythm;
    if (draw->index_type || rhythm->count - 1 >= MAX_BEATS ||
        entries + rhythm->count != context->pass.entries)
        return;
    rhythm->draw = repeat_note(context, mode, draw, call);
    rhythm->array = context->vertex_array;
    rhythm->room = 0;
}

/* How many more runs the use can take, if the vertices move by `step` each time. */
static uint64_t room_of(const struct beat *beat, const struct stroke *stroke, int64_t step)
{
    const struct use *use = beat->use;
    const struct buffer *buffer = use->buffer;
    const struct piece *piece = use->last_piece;
    const struct shape *shape = use->origin.shape;
    if (!piece->period || buffer->mapping->window_count != 1)
        return 0;
    if (stroke->binding ? piece->length != shape->width
                        : use->origin.role != ROLE_VERTEX || step * shape->stride != piece->period)
        return 0;
    struct range room = range_clip(lanes_room(use, beat->stretch), buffer->mapping->windows[0]);
    uint64_t next_end = use->range.end + piece->period;
    return range_contains(room, (struct range){next_end - piece->length, next_end})
               ? (room.end - use->range.end) / piece->period
               : 0;
}

/* A history needs a note of each range, and a beat moves only if it is of single vertices. */
static bool may_move(const struct stream *stream)
{
    return stream->buffer->watch == WATCH_NONE ||
           (stream->buffer->watch == WATCH_FLIGHT && stream_is_per_vertex(stream));
}

_Static_assert(offsetof(struct context, pass) == 0, "a pass leads to its context");

static void catch_up(struct lock_pass *pass)
{
    struct rhythm *rhythm = &((struct context *)pass)->rhythm;
    for (const struct beat *beat = rhythm->beats; beat < rhythm->beats + rhythm->count; beat++)
        lanes_repeat(*beat, rhythm->granted - rhythm->room);
    rhythm->room = 0;
    pass->catch_up = NULL;
}

static struct stroke first_stroke(const struct context *context, const struct use *use)
{
    const struct piece *piece = use->last_piece;
    return (struct stroke){follows_binding(&use->origin) ? &context->uniforms[use->origin.slot] : NULL,
                           use->buffer->mapping->base,
                           use->buffer->flight->mirror,
                           use->range.end - piece->length + piece->period,
                           piece->length,
                           piece->period};
}

static OUT_OF_LINE bool prepare(struct context *context, int64_t step)
{
    struct rhythm *rhythm = &context->rhythm;
    const struct vertex_array *array = rhythm->array;
    uint64_t room = UINT64_MAX;
    lock_catch_up(&context->pass);
    for (uint32_t i = 0; step && i < array->plan.stream_count; i++)
        if (!may_move(&array->plan.streams[i]))
            return false;
    for (uint32_t i = 0; i < rhythm->count; i++) {
        rhythm->strokes[i] = first_stroke(context, rhythm->beats[i].use);
        room = lesser(room, room_of(&rhythm->beats[i], &rhythm->strokes[i], step));
        for (uint32_t j = 0; j < i; j++)
            if (rhythm->beats[j].stretch == rhythm->beats[i].stretch) /* one could run into the other */
                return false;
    }
    rhythm->room = rhythm->granted = room;
    rhythm->step = step;
    context->pass.catch_up = catch_up;
    return room;
}

static ALWAYS_INLINE bool strike(struct context *context, GLint first)
{
    struct rhythm *rhythm = &context->rhythm;
    struct stroke *stroke, *end = rhythm->strokes + rhythm->count;
    int64_t step = (int64_t)first - rhythm->draw.first;
    if (UNLIKELY(rhythm->draw.entries != context->pass.entries) || /* a signal handler may have faulted */
        (UNLIKELY(!rhythm->room) && !prepare(context, step)) || step != rhythm->step)
        return false;
    stroke = rhythm->strokes;
    do {
        if (stroke->binding &&
            (stroke->binding->offset != stroke->offset || stroke->binding->size < stroke->length))
            return false;
    } while (++stroke < end);
    rhythm->room--;
    rhythm->draw.first = first;
    totals_add(&context->totals->gpu_commands);
    stroke = rhythm->strokes;
    do {
        uint64_t offset = stroke->offset;
        stroke->offset += stroke->period;
        memcpy(stroke->mirror + offset, stroke->mapping + offset, stroke->length);
    } while (++stroke < end);
    return true;
}

ALWAYS_INLINE bool rhythm_follows(const struct context *context, GLenum mode, const struct draw *draw,
                                  struct call call)
{
    const struct last_draw *last = &context->rhythm.draw;
    return !draw->index_type && repeat_follows(context, last, mode, draw, call) &&
           repeat_has_counts(last, draw) && context->rhythm.array == context->vertex_array &&
           draw->first >= 0;
}

ALWAYS_INLINE bool rhythm_strike(struct context *context, const struct draw *draw)
{
    if (!lock_slip_in(&context->pass))
        return false;
    bool in_rhythm = strike(context, draw->first);
    lock_slip_out(&context->pass);
    return in_rhythm;
}
