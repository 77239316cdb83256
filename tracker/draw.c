#include "tracker/draw.h"
#include "tracker/finding.h"
#include "tracker/flight.h"
#include "tracker/history.h"
#include "tracker/indices.h"
#include "tracker/infer.h"
#include "tracker/resources.h"
#include "tracker/storage.h"

#define INDEX_SHAPE(bytes, gl_type)                                 \
    {                                                               \
        (bytes), (bytes), 1, true,                                  \
        {                                                           \
            {                                                       \
                .size = (bytes), .type = (gl_type), .components = 1 \
            }                                                       \
        }                                                           \
    }

static const struct shape byte_index = INDEX_SHAPE(1, GL_UNSIGNED_BYTE),
                          short_index = INDEX_SHAPE(2, GL_UNSIGNED_SHORT),
                          int_index = INDEX_SHAPE(4, GL_UNSIGNED_INT);

const struct shape *draw_index_shape(GLenum type)
{
    return type == GL_UNSIGNED_SHORT  ? &short_index
           : type == GL_UNSIGNED_INT  ? &int_index
           : type == GL_UNSIGNED_BYTE ? &byte_index
                                      : NULL;
}

static inline struct index_format index_format(const struct context *context, uint32_t size)
{
    uint32_t restart = context->fixed_restart ? UINT32_MAX >> (32 - 8 * size) : context->restart_index;
    return (struct index_format){size, context->fixed_restart || context->restart ? restart : NO_RESTART};
}

static const struct program *vertex_program(const struct context *context)
{
    const struct program *program = context->program    ? context->program
                                    : context->pipeline ? context->pipeline->stages[0]
                                                        : NULL;
    return program && program->stages & GL_VERTEX_SHADER_BIT ? program : NULL;
}

bool draw_reads_flight(const struct vertex_array *array)
{
    for (uint32_t i = 0; i < array->plan.stream_count; i++)
        if (array->plan.streams[i].buffer->watch == WATCH_FLIGHT)
            return true;
    return false;
}

static OUT_OF_LINE bool check_unlocked(struct context *context, bool indexed, struct call call)
{
    const struct vertex_array *array = context->vertex_array;
    for (uint32_t i = 0; i < array->plan.stream_count; i++)
        if (!storage_check_unlocked(context, array->plan.streams[i].buffer, call))
            return false;
    return (!indexed || !array->elements || storage_check_unlocked(context, array->elements, call)) &&
           resources_check(context, DRAW_STAGES, call);
}

void draw_unfollowed(const struct context *context, enum unchecked reason)
{
    const struct vertex_array *array = context->vertex_array;
    bool mapped = array->elements && array->elements->watch == WATCH_FLIGHT;
    for (uint32_t i = 0; i < array->slot_count; i++)
        mapped |= array->slots[i].buffer && array->slots[i].buffer->watch == WATCH_FLIGHT;
    if (mapped)
        host_unchecked(reason);
}

static ALWAYS_INLINE bool prepare(struct context *context, GLenum mode, GLenum index_type, struct call call)
{
    if (UNLIKELY(mode > GL_PATCHES || (index_type && !draw_index_shape(index_type))))
        return false;
    if (UNLIKELY(context->compiling_list)) {
        draw_unfollowed(context, UNCHECKED_DISPLAY_LIST); /* it takes its copy as it is compiled */
        return false;
    }
    if (UNLIKELY(!context->program || context->program->stale))
        resources_inspect(context);
    const struct program *program = vertex_program(context);
    uint64_t key = program ? program->key : 1U + context->assembly_vertex_program;
    if (UNLIKELY(context->vertex_array->plan.key != key))
        vertex_array_plan(context, program, key);
    context_count_command(context);
    return LIKELY(!context->group->locked_count) || check_unlocked(context, index_type, call);
}

/* The vertices of a draw. Where they are not known, `count` is 0. */
struct vertices {
    int64_t first;
    uint64_t count;
    const void *client_indices;
    bool dense; /* every one of them is known to be fetched */
};

/* Takes the piece of the stream's first element. */
static ALWAYS_INLINE void select_elements(struct piece *piece, const struct stream *stream,
                                          const struct draw *draw, int64_t first, uint64_t count)
{
    if (UNLIKELY(stream->divisor))
        piece_select(piece, stream->stride, draw->base_instance, (draw->instances - 1) / stream->divisor + 1);
    else if (LIKELY(stream->stride) && count)
        piece_select(piece, stream->stride, first, count);
}

static ALWAYS_INLINE struct range stream_range(const struct stream *stream, const struct draw *draw,
                                               int64_t first, uint64_t count)
{
    struct piece piece = {.begin = stream->offset, .length = stream->width, .repeat = 1};
    select_elements(&piece, stream, draw, first, count);
    return piece_range(&piece);
}

/* Returns whether the draw goes on: it does for a buffer that is never mapped, or with robust access. */
static OUT_OF_LINE bool overrun(struct context *context, struct buffer *buffer, struct range range,
                                const char *what, struct call call)
{
    if (buffer->watch != WATCH_FLIGHT || context->traits.robust)
        return true;
    const uint8_t *base = buffer->mapping->base;
    bool is_pointer = buffer->mapping->access && range.begin - (uintptr_t)base < buffer->size;
    context->faulty_range = (struct range){greater(range.begin, buffer->size), range.end};
    finding_invalid(
        context, RULE_FETCH_OUT_OF_BOUNDS, call, buffer,
        "the %s lie at bytes %llu..%llu, but the buffer has %llu bytes%s", what,
        (unsigned long long)range.begin, (unsigned long long)range.end - 1, (unsigned long long)buffer->size,
        is_pointer ? "; the mapped pointer was passed where an offset into the buffer belongs" : "");
    context->faulty_range = (struct range){0};
    return false;
}

/* Cuts a piece down to the elements that lie inside the buffer. False if there are none. */
static ALWAYS_INLINE bool fit(struct piece *piece, const struct shape *shape, uint64_t size)
{
    if (piece->begin + shape->width > size)
        return false;
    piece->length = (size - piece->begin - shape->width) / shape->stride * shape->stride + shape->width;
    return true;
}

static OUT_OF_LINE void bind_stream(struct context *context, const struct stream *stream, struct range range,
                                    struct call call)
{
    struct origin origin = context_origin(context, call, ROLE_VERTEX, 0);
    range = range_clip(range, buffer_range(stream->buffer));
    if (stream->buffer->watch == WATCH_FLIGHT)
        host_unchecked(UNCHECKED_UNKNOWN_RANGE);
    if (!range_empty(range))
        infer_bind(context, stream->buffer, &origin, range, false);
}

static OUT_OF_LINE void record_unknown(struct context *context, const struct stream *stream, struct draw draw,
                                       struct call call)
{
    struct range range = {stream->offset, UINT64_MAX};
    if (draw.bounded && draw.start <= draw.end)
        range = stream_range(stream, &draw, (int64_t)draw.start + draw.first,
                             (uint64_t)draw.end - draw.start + 1);
    bind_stream(context, stream, range, call);
}

/* Returns false, with nothing recorded, if the stream reaches past its buffer. */
static ALWAYS_INLINE bool record_stream(struct context *context, const struct stream *stream,
                                        const struct draw *draw, struct vertices vertices,
                                        uint32_t index_size, struct call call)
{
    struct buffer *buffer = stream->buffer, *elements = context->vertex_array->elements;
    bool by_index = index_size && stream_is_per_vertex(stream);
    if (buffer->watch == WATCH_NONE)
        return true;
    if (by_index && buffer->watch == WATCH_HISTORY)
        vertices.count = 0;
    struct access access = context_read(context, call, stream->divisor ? ROLE_INSTANCE : ROLE_VERTEX, 0,
                                        stream->shape, stream->offset, stream->width);
    select_elements(&access.piece, stream, draw, vertices.first, vertices.count);
    if (UNLIKELY(access.piece.begin + access.piece.length > buffer->size)) {
        if (!overrun(context, buffer, piece_range(&access.piece), "vertices", call))
            return false;
        if (!fit(&access.piece, stream->shape, buffer->size))
            return true;
    }
    if (UNLIKELY(context->assembly_vertex_program) && !vertex_program(context))
        access.origin.flags = USE_INFERRED;          /* which attributes it reads is not known */
    by_index &= !(vertices.dense && vertices.count); /* then they are like an array draw's */
    if (by_index)
        access.index_format = index_format(context, index_size);
    if (by_index && elements) {
        access.piece.index_count = draw->count;
        access.piece.index_offset = draw->indices;
        access.index_buffer = elements;
    }
    if (buffer->watch == WATCH_HISTORY) {
        if (by_index)
            access.piece.first = draw->first;
        if (by_index && !elements)
            history_lose(context, buffer);
        else
            history_record(context, buffer, &access);
    } else if (by_index && !vertices.count) {
        record_unknown(context, stream, *draw, call);
    } else {
        if (UNLIKELY(by_index && !elements)) {
            struct piece masked = PIECE_COPY(&access.piece);
            indices_mask(&masked, stream->shape, vertices.client_indices, draw->count, access.index_format);
            access.piece = PIECE_COPY(&masked);
        }
        flight_add(context, buffer, &access);
    }
    return true;
}

/* An invalid draw records nothing, so streams are checked before any is recorded. */
static ALWAYS_INLINE bool check_streams(struct context *context, uint32_t from, const struct draw *draw,
                                        struct vertices vertices, struct call call)
{
    const struct vertex_array *array = context->vertex_array;
    for (uint32_t i = from; i < array->plan.stream_count; i++) {
        const struct stream *stream = &array->plan.streams[i];
        if (stream->buffer->watch != WATCH_FLIGHT)
            continue;
        struct range range = stream_range(stream, draw, vertices.first, vertices.count);
        if (UNLIKELY(range.end > stream->buffer->size) &&
            !overrun(context, stream->buffer, range, "vertices", call))
            return false;
    }
    return true;
}

static ALWAYS_INLINE bool record_arrays(struct context *context, const struct draw *draw, struct call call)
{
    const struct vertex_array *array = context->vertex_array;
    struct vertices vertices = {(GLuint)draw->first, draw->count, NULL, true};
    if (!check_streams(context, 1, draw, vertices, call)) /* recording the first checks it */
        return false;
    for (uint32_t i = 0; i < array->plan.stream_count; i++)
        if (!record_stream(context, &array->plan.streams[i], draw, vertices, 0, call))
            return false;
    return true;
}

/* Whether the indices matter to a tracked buffer. Where all may be restarts, they matter to every stream. */
static ALWAYS_INLINE bool needs_vertices(const struct context *context)
{
    const struct vertex_array *array = context->vertex_array;
    for (uint32_t i = 0; i < array->plan.stream_count; i++)
        if (array->plan.streams[i].buffer->watch == WATCH_FLIGHT &&
            (stream_is_per_vertex(&array->plan.streams[i]) || context->restart || context->fixed_restart))
            return true;
    return false;
}

/* Returns false when the indices name no vertex at all. */
static ALWAYS_INLINE bool find_vertices(struct context *context, const struct draw *draw, uint32_t index_size,
                                        struct call call, struct vertices *vertices)
{
    struct buffer *elements = context->vertex_array->elements;
    struct index_format format = index_format(context, index_size);
    struct index_bounds bounds;
    if (!elements)
        bounds = index_scan(vertices->client_indices = (const void *)draw->indices, draw->count, format);
    else if (indices_bounds(context, elements, draw->indices, draw->count, format, call, &bounds))
        vertices->dense = indices_are_dense(context, elements, draw->indices, draw->count, format, bounds);
    else
        return true;
    vertices->first = (int64_t)bounds.min + draw->first;
    vertices->count = (uint64_t)bounds.max - bounds.min + 1;
    return bounds.min <= bounds.max;
}

static ALWAYS_INLINE bool record_elements(struct context *context, const struct draw *draw, struct call call)
{
    const struct vertex_array *array = context->vertex_array;
    const struct shape *shape = draw_index_shape(draw->index_type);
    struct buffer *elements = array->elements;
    if (!elements && (draw->indices < host_page_size || context->traits.core))
        return false;
    struct access access = context_read(context, call, ROLE_INDEX, 0, shape, lesser(draw->indices, INT64_MAX),
                                        (uint64_t)draw->count * shape->stride);
    bool fits = !elements || access.piece.begin + access.piece.length <= elements->size;
    if (UNLIKELY(!fits) && !elements->unknown &&
        !overrun(context, elements, piece_range(&access.piece), "indices", call))
        return false;

    struct vertices vertices = {0};
    bool fetches = !needs_vertices(context) || find_vertices(context, draw, shape->stride, call, &vertices);
    if (fetches && !check_streams(context, 0, draw, vertices, call))
        return false;
    if (elements && elements->watch != WATCH_NONE && (fits || fit(&access.piece, shape, elements->size)))
        flight_read(context, elements, &access);
    for (uint32_t i = 0; fetches && i < array->plan.stream_count; i++)
        record_stream(context, &array->plan.streams[i], draw, vertices, shape->stride, call);
    return true;
}

static ALWAYS_INLINE bool record(struct context *context, const struct draw *draw, struct call call)
{
    if (UNLIKELY(draw->count <= 0 || draw->instances <= 0))
        return false;
    return draw->index_type ? record_elements(context, draw, call)
                            : draw->first >= 0 && record_arrays(context, draw, call);
}

bool draw_prepare(struct context *context, GLenum mode, GLenum index_type, struct call call)
{
    return prepare(context, mode, index_type, call);
}

bool draw_record(struct context *context, const struct draw *draw, struct call call)
{
    return record(context, draw, call);
}

/* Nearly every draw comes this way, so it has its own copy of both steps. */
ALWAYS_INLINE void draw_direct(struct context *context, GLenum mode, const struct draw *draw,
                               struct call call)
{
    if (!prepare(context, mode, draw->index_type, call) || !record(context, draw, call))
        return;
    resources_record_draw(context, call);
}

void draw_multi(struct context *context, GLenum mode, const struct multi_draw *multi, struct call call)
{
    if (!multi->counts || (multi->index_type ? !multi->indices : !multi->firsts) ||
        !draw_prepare(context, mode, multi->index_type, call))
        return;
    for (GLsizei i = 0; i < multi->count; i++)
        if (multi->counts[i] < 0)
            return;
    bool drew = false;
    for (GLsizei i = 0; i < multi->count; i++) {
        struct draw draw = {.first = multi->firsts ? multi->firsts[i] : 0,
                            .count = multi->counts[i],
                            .instances = 1,
                            .index_type = multi->index_type,
                            .indices = multi->index_type ? (uintptr_t)multi->indices[i] : 0};
        drew |= draw_record(context, &draw, call);
    }
    if (drew)
        resources_record(context, DRAW_STAGES, call);
}

void draw_record_unknown(struct context *context, bool indexed, struct call call)
{
    const struct vertex_array *array = context->vertex_array;
    for (const struct stream *stream = array->plan.streams;
         stream < array->plan.streams + array->plan.stream_count; stream++)
        bind_stream(context, stream, (struct range){stream->offset, UINT64_MAX}, call);
    if (indexed && array->elements)
        bind_stream(context, &(struct stream){.buffer = array->elements}, buffer_range(array->elements),
                    call);
}

void draw_unknown(struct context *context, GLenum mode, struct call call)
{
    if (!draw_prepare(context, mode, 0, call))
        return;
    draw_record_unknown(context, false, call);
    resources_record(context, DRAW_STAGES, call);
}

void draw_run_shaders(struct context *context, unsigned stages, struct call call)
{
    resources_inspect(context);
    context_count_command(context);
    if (!context->group->locked_count || resources_check(context, stages, call))
        resources_record(context, stages, call);
}

void draw_shaders(struct context *context, struct call call)
{
    if (!context->compiling_list)
        draw_run_shaders(context, DRAW_STAGES, call);
}
