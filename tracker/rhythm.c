#include "tracker/rhythm.h"
#include "tracker/lanes.h"
#include "tracker/repeat.h"

ALWAYS_INLINE void rhythm_begin(struct context *context)
{
    context->rhythm.draw.entries = 0;
    context->rhythm.count = context->rhythm.uniforms = 0;
}

ALWAYS_INLINE void rhythm_add_beat(struct context *context, struct beat beat, const struct origin *origin)
{
    struct rhythm *rhythm = &context->rhythm;
    if (origin->role == ROLE_UNIFORM && origin->slot < 64) {
        beat.binding = &context->uniforms[origin->slot];
        rhythm->uniforms |= UINT64_C(1) << origin->slot;
    }
    rhythm->beats[rhythm->count++ % MAX_BEATS] = (struct beat){beat.use, beat.stretch, beat.binding};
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
static uint64_t room_of(const struct beat *beat, int64_t step)
{
    const struct use *use = beat->use;
    const struct buffer *buffer = use->buffer;
    const struct piece *piece = use->last_piece;
    const struct shape *shape = use->origin.shape;
    if (!piece->period || buffer->mapping->window_count != 1)
        return 0;
    if (beat->binding ? piece->length != shape->width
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

static OUT_OF_LINE void prepare(struct rhythm *rhythm, int64_t step)
{
    const struct vertex_array *array = rhythm->array;
    uint64_t room = UINT64_MAX;
    for (uint32_t i = 0; step && i < array->stream_count; i++)
        if (!may_move(&array->streams[i]))
            return;
    for (uint32_t i = 0; i < rhythm->count; i++) {
        room = lesser(room, room_of(&rhythm->beats[i], step));
        for (uint32_t j = 0; j < i; j++)
            if (rhythm->beats[j].stretch == rhythm->beats[i].stretch) /* one could run into the other */
                return;
    }
    rhythm->room = room;
    rhythm->step = step;
}

static ALWAYS_INLINE bool uniforms_keep_time(const struct rhythm *rhythm)
{
    for (const struct beat *beat = rhythm->beats; beat < rhythm->beats + rhythm->count; beat++) {
        const struct binding *binding = beat->binding;
        const struct piece *piece = beat->use->last_piece;
        if (binding && (binding->offset + piece->length != beat->use->range.end + piece->period ||
                        binding->size < piece->length))
            return false;
    }
    return true;
}

static ALWAYS_INLINE void strike(const struct beat *beat)
{
    struct use *use = beat->use;
    struct buffer *buffer = use->buffer;
    struct piece *piece = use->last_piece;
    uint64_t length = piece->length, end = use->range.end + piece->period;
    piece->repeat++;
    beat->stretch->begin = buffer->flight->cursor = use->range.end = end;
    use->bytes += length;
    buffer->flight->bytes += length;
    buffer->streamed += length;
    use_tree_grew(use);
    memcpy(buffer->flight->mirror + (end - length), buffer->mapping->base + (end - length), length);
}

static OUT_OF_LINE bool keep_time(struct context *context, GLint first)
{
    struct rhythm *rhythm = &context->rhythm;
    int64_t step = (int64_t)first - rhythm->draw.first;
    if (!lock_slip_in(&context->pass))
        return false;
    bool unchanged = rhythm->draw.entries == context->pass.entries; /* a signal handler may have faulted */
    if (UNLIKELY(!rhythm->room) && unchanged)
        prepare(rhythm, step);
    bool in_rhythm = unchanged && rhythm->room && step == rhythm->step && uniforms_keep_time(rhythm);
    if (LIKELY(in_rhythm)) {
        rhythm->room--;
        rhythm->draw.first = first;
        totals_add(&context->totals->gpu_commands);
        for (const struct beat *beat = rhythm->beats, *end = beat + rhythm->count; beat < end; beat++)
            strike(beat);
    }
    lock_leave(&context->pass);
    return in_rhythm;
}

ALWAYS_INLINE bool rhythm_continues(struct context *context, GLenum mode, const struct draw *draw,
                                    struct call call)
{
    const struct last_draw *last = &context->rhythm.draw;
    return !draw->index_type && repeat_follows(context, last, mode, draw, call) &&
           repeat_has_counts(last, draw) && context->rhythm.array == context->vertex_array &&
           draw->first >= 0 && keep_time(context, draw->first);
}
