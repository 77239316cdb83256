#include "tracker/rhythm.h"
#include "tracker/lanes.h"
#include "tracker/repeat.h"

/* For a longer stroke, memcpy gains more than the rhythm saves. */
enum { SHORTEST_STROKE = 4, LONGEST_STROKE = 4096 };

ALWAYS_INLINE void rhythm_begin(struct context *context)
{
    struct rhythm *rhythm = &context->rhythm;
    rhythm->unbroken = rhythm->draw.entries == context->pass.entries && context->pass.inside;
    rhythm->draw.entries = 0;
    rhythm->count = rhythm->uniforms = 0;
}

/* Whether a uniform binding moves the beat, and has a bit in `uniforms`. */
static ALWAYS_INLINE bool follows_binding(const struct origin *origin)
{
    return origin->role == ROLE_UNIFORM && origin->slot < 64;
}

ALWAYS_INLINE void rhythm_add_beat(struct context *context, struct use *use, const struct origin *origin)
{
    struct rhythm *rhythm = &context->rhythm;
    rhythm->beats[rhythm->count++ % MAX_BEATS].use = use;
    if (follows_binding(origin))
        rhythm->uniforms |= UINT64_C(1) << origin->slot;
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

/* How many more runs the use can take, if the vertices move by `step` each time. Finds the beat's stretch. */
static uint64_t room_of(struct beat *beat, const struct stroke *stroke, int64_t step)
{
    const struct use *use = beat->use;
    const struct mapping *mapping = use->buffer->mapping;
    const struct shape *shape = use->origin.shape;
    struct range next = {stroke->offset, stroke->offset + stroke->length};
    if (use->confirming || !stroke->period || stroke->length < SHORTEST_STROKE ||
        stroke->length > LONGEST_STROKE || mapping->window_count != 1)
        return 0;
    if (stroke->binding ? stroke->length != shape->width
                        : use->origin.role != ROLE_VERTEX || use->last_piece->same_first ||
                              step * shape->stride != stroke->period)
        return 0;
    if (!(beat->stretch = lanes_stretch(use->buffer, next)))
        return 0;
    struct range room = range_clip(lanes_room(use, beat->stretch), mapping->windows[0]);
    return range_contains(room, next) ? (room.end - use->range.end) / stroke->period : 0;
}

/* Whether two strokes can take turns in one stretch. Their last runs were apart, so all later ones are if
 * neither can catch up with the other. */
static bool interleave(const struct stroke *a, const struct stroke *b)
{
    return a->period == b->period && a->offset + a->length <= b->offset + b->period &&
           b->offset + b->length <= a->offset + a->period;
}

/* A history needs a note of each range, and a tracked stream a beat of single vertices. */
static bool may_move(const struct rhythm *rhythm, const struct stream *stream)
{
    bool has_beat = false;
    for (const struct beat *beat = rhythm->beats; beat < rhythm->beats + rhythm->count; beat++)
        has_beat |= beat->use->origin.shape == stream->shape;
    return stream->buffer->watch == WATCH_NONE || (has_beat && stream_is_per_vertex(stream));
}

_Static_assert(offsetof(struct context, pass) == 0, "a pass leads to its context");

static void catch_up(struct lock_pass *pass)
{
    struct rhythm *rhythm = &((struct context *)pass)->rhythm;
    for (const struct beat *beat = rhythm->beats; beat < rhythm->beats + rhythm->count; beat++)
        lanes_repeat(beat->use, beat->stretch, rhythm->granted - rhythm->room);
    rhythm->room = 0;
    pass->catch_up = NULL;
}

static OUT_OF_LINE void prepare(struct context *context, int64_t step)
{
    struct rhythm *rhythm = &context->rhythm;
    const struct vertex_array *array = context->vertex_array;
    uint64_t room = UINT64_MAX;
    for (uint32_t i = 0; step && i < array->plan.stream_count; i++)
        if (!may_move(rhythm, &array->plan.streams[i]))
            return;
    for (uint32_t i = 0; i < rhythm->count; i++) {
        rhythm->strokes[i] = first_stroke(context, rhythm->beats[i].use);
        if (!(room = lesser(room, room_of(&rhythm->beats[i], &rhythm->strokes[i], step))))
            return;
        for (uint32_t j = 0; j < i; j++)
            if (rhythm->beats[j].stretch == rhythm->beats[i].stretch &&
                !interleave(&rhythm->strokes[i], &rhythm->strokes[j]))
                return;
    }
    rhythm->room = rhythm->granted = room;
    rhythm->step = step;
    context->pass.catch_up = catch_up;
}

ALWAYS_INLINE void rhythm_remember(struct context *context, uint64_t entries, GLenum mode,
                                   const struct draw *draw, struct call call)
{
    /* Each append counts as one change, so the sum shows whether the draw made any other. Indices in the
     * program's own memory can change without a call. */
    struct rhythm *rhythm = &context->rhythm;
    const struct vertex_array *array = context->vertex_array;
    if (rhythm->count - 1 >= MAX_BEATS || entries + rhythm->count != context->pass.entries ||
        (draw->index_type && !array->elements))
        return;
    if (rhythm->unbroken && repeat_has_counts(&rhythm->draw, draw) && rhythm->draw.indices == draw->indices &&
        rhythm->array == array)
        prepare(context, (int64_t)draw->first - rhythm->draw.first);
    rhythm->draw = repeat_note(context, mode, draw, call);
    rhythm->array = array;
}

ALWAYS_INLINE bool rhythm_follows(const struct context *context, GLenum mode, const struct draw *draw,
                                  struct call call)
{
    const struct rhythm *rhythm = &context->rhythm;
    const struct last_draw *last = &rhythm->draw;
    return repeat_follows(context, last, mode, draw, call) && repeat_has_counts(last, draw) &&
           (!draw->index_type || last->indices == draw->indices) && rhythm->array == context->vertex_array &&
           draw->first >= 0;
}

/* The last step overlaps the one before it. */
static ALWAYS_INLINE void copy_in_steps(uint8_t *to, const uint8_t *from, size_t size, size_t step)
{
    for (size_t at = 0; at < size - step; at += step) {
        memcpy(to + at, from + at, step);
        __asm__("" : "+r"(at)); /* or the compiler makes a call of the loop */
    }
    memcpy(to + size - step, from + size - step, step);
}

/* A call of memcpy would cost the draw a frame, which takes longer than the copy. */
static ALWAYS_INLINE void copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
    if (LIKELY(size >= 32))
        copy_in_steps(to, from, size, 32);
    else
        copy_in_steps(to, from, size, SHORTEST_STROKE);
}

static ALWAYS_INLINE bool strike(struct context *context, GLint first)
{
    struct rhythm *rhythm = &context->rhythm;
    struct stroke *stroke = rhythm->strokes, *end = stroke + rhythm->count;
    /* A signal handler that has taken the lock since rhythm_follows has left no room. */
    if (UNLIKELY(!rhythm->room || (int64_t)first - rhythm->draw.first != rhythm->step))
        return false;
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
        copy_short(stroke->mirror + offset, stroke->mapping + offset, stroke->length);
    } while (++stroke < end);
    return true;
}

ALWAYS_INLINE bool rhythm_strike(struct context *context, const struct draw *draw)
{
    if (!lock_slip_in(&context->pass))
        return false;
    bool in_rhythm = strike(context, draw->first);
    lock_slip_out(&context->pass);
    return in_rhythm;
}
