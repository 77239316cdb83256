#include "tracker/command/draw.h"
#include "tracker/access/plan.h"
#include "tracker/command/command.h"
#include "tracker/command/resources.h"
#include "tracker/findings/describe.h"
#include "tracker/findings/finding.h"
#include "tracker/memory/contents.h"
#include "tracker/state/client_state.h"
#include "tracker/state/feedback.h"
#include "tracker/state/gap.h"

#define INDEX_SHAPE(bytes, gl_type)                                 \
    {                                                               \
        (bytes), (bytes), 1, true, false, (bytes),                  \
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

static inline struct index_format index_format(const struct client_state *client, uint32_t size)
{
    uint32_t restart = client->fixed_restart ? UINT32_MAX >> (32 - 8 * size) : client->restart_index;
    return (struct index_format){size, client->fixed_restart || client->restart ? restart : NO_RESTART};
}

static const struct program *vertex_program(const struct context *context)
{
    const struct program *program = context->program    ? context->program
                                    : context->pipeline ? context->pipeline->stages[0]
                                                        : NULL;
    return program && program->stages & GL_VERTEX_SHADER_BIT ? program : NULL;
}

void draw_unfollowed(const struct context *context, enum unchecked reason, struct call call)
{
    const struct vertex_array *array = context->vertex_array;
    const struct buffer *buffer = array->elements;
    FOR_EACH_BIT (slot, array->enabled)
        buffer = array->slots[array->slots[slot].binding].buffer ?: buffer;
    if (buffer)
        gap_in(buffer, reason, call);
}

ALWAYS_INLINE const struct plan *draw_begin(struct context *context, GLenum mode, GLenum index_type,
                                            struct call call)
{
    if (UNLIKELY(mode > GL_PATCHES || (index_type && !draw_index_shape(index_type))))
        return NULL;
    if (UNLIKELY(context->compiling_list)) {
        draw_unfollowed(context, UNCHECKED_DISPLAY_LIST, call); /* it takes its copy as it is compiled */
        draw_shaders(context, DRAW_STAGES, call);
        return NULL;
    }
    resources_inspect(context);
    const struct program *program = vertex_program(context);
    command_begin(context, call)->doubtful = program ? 0 : client_state_doubtful_arrays(context);
    const struct plan *plan = plan_obtain(context, program);
    if (plan->stream_count)
        totals_add(&context->totals->buffer_draws);
    return plan;
}

static ALWAYS_INLINE uint64_t stream_begin(const struct command *command, const struct stream *stream)
{
    return lesser(command->context->vertex_array->slots[stream->binding].offset, UINT64_C(1) << 62) +
           stream->offset;
}

static OUT_OF_LINE void add_unknown(struct command *command, struct buffer *buffer, enum role role,
                                    struct range range)
{
    if (!buffer->unknown && (buffer->watched || !command->context->traits.robust))
        gap_in(buffer, UNCHECKED_UNKNOWN_RANGE, command->call);
    command_add_bound(command, buffer, role, range, false);
}

/* The bound that glDrawRangeElements promises serves where the indices cannot be had. */
static OUT_OF_LINE void add_unknown_vertices(struct command *command, const struct stream *stream,
                                             const struct draw *draw)
{
    struct piece piece = {
        .begin = stream_begin(command, stream), .length = stream->shape->width, .repeat = 1};
    struct range range = {piece.begin, UINT64_MAX};
    if (draw->bounded && draw->start <= draw->end) {
        piece_select(&piece, stream->stride, (int64_t)draw->start + draw->first,
                     (uint64_t)draw->end - draw->start + 1);
        range = piece_range(&piece);
    }
    add_unknown(command, stream->buffer, ROLE_VERTEX, range);
}

/* `count` vertices from `first`, of which an indexed draw uses only some. 0 where they are not known. */
static ALWAYS_INLINE void add_streams(struct command *command, const struct plan *plan,
                                      const struct draw *draw, int64_t first, uint64_t count,
                                      struct index_format format)
{
    const struct context *context = command->context;
    for (const struct stream *stream = plan->streams; stream < plan->streams + plan->stream_count; stream++) {
        if (UNLIKELY(!count) && stream_is_per_vertex(stream)) {
            add_unknown_vertices(command, stream, draw);
            continue;
        }
        struct access *access =
            command_add(command, stream->buffer, stream->divisor ? ROLE_INSTANCE : ROLE_VERTEX, stream->shape,
                        stream_begin(command, stream), stream->shape->width);
        access->source_offset = access->piece.begin;
        if (UNLIKELY(stream->divisor))
            piece_select(&access->piece, stream->stride, draw->base_instance,
                         (draw->instances - 1) / stream->divisor + 1);
        else if (LIKELY(stream->stride))
            piece_select(&access->piece, stream->stride, first, count);
        if (UNLIKELY(context->assembly_vertex_program) && !vertex_program(context))
            access->origin.flags = ACCESS_LIKELY; /* which attributes it reads is not known */
        if (draw->index_type && stream_is_per_vertex(stream)) {
            access->piece.index_count = draw->count;
            access->piece.index_offset = draw->indices;
            access->index_buffer = context->vertex_array->elements;
            access->index_format = format;
        }
        if (UNLIKELY(host_checks.thorough)) /* so that the checks can look at the values */
            contents_get(command, stream->buffer, piece_range(&access->piece));
    }
}

static ALWAYS_INLINE bool add_elements(struct command *command, const struct plan *plan,
                                       const struct draw *draw)
{
    const struct context *context = command->context;
    const struct shape *shape = draw_index_shape(draw->index_type);
    struct index_format format = index_format(context->client, shape->stride);
    struct buffer *elements = context->vertex_array->elements;
    struct range range = {lesser(draw->indices, INT64_MAX),
                          lesser(draw->indices, INT64_MAX) + draw->count * format.size};
    if (UNLIKELY(!elements && draw->indices < host_page_size))
        finding_no_buffer(command->context, command->call, context->vertex_array->elements_deletion,
                          "the vertex array has no element buffer, so the offset %u is taken for a pointer",
                          (unsigned)draw->indices);
    if (!elements && (draw->indices < host_page_size || context->traits.core))
        return false;
    if (elements)
        command_add(command, elements, ROLE_INDEX, shape, range.begin, range.end - range.begin);
    if (!plan->stream_count)
        return true;
    const uint8_t *indices =
        elements ? contents_get(command, elements, range) : (const uint8_t *)draw->indices;
    struct index_bounds bounds = {0};
    if (LIKELY(indices))
        bounds = elements
                     ? contents_bounds(command->timeline, elements, indices, range.begin, draw->count, format)
                     : index_scan(indices, draw->count, format);
    if (bounds.min <= bounds.max)
        add_streams(command, plan, draw, (int64_t)bounds.min + draw->first,
                    indices ? (uint64_t)bounds.max - bounds.min + 1 : 0, format);
    return true;
}

static ALWAYS_INLINE void count_captured(const struct context *context, GLenum mode, GLsizei count,
                                         GLsizei instances)
{
    if (feedback_captures(context->feedback))
        feedback_count(context->feedback, mode, count, instances);
}

static OUT_OF_LINE void report_orphans(struct command *command, const struct plan *plan)
{
    const struct slot *slots = command->context->vertex_array->slots;
    const struct program *program = vertex_program(command->context);
    uint64_t fetched = plan->orphans & ~command->doubtful;
    if (!fetched || (!program && command->context->assembly_vertex_program))
        return;
    unsigned slot = __builtin_ctzll(fetched);
    char attribute[sizeof((struct finding){0}.role)] = "";
    describe_attribute(attribute, sizeof attribute,
                       &(struct field){plan_slot_name(program, slot), .location = slot});
    finding_no_buffer(command->context, command->call, slots[slots[slot].binding].deletion,
                      "%s is enabled, and has lost its buffer", attribute);
}

static ALWAYS_INLINE bool draw_add(struct command *command, const struct plan *plan, GLenum mode,
                                   const struct draw *draw)
{
    if (UNLIKELY(draw->count <= 0 || draw->instances <= 0 || (!draw->index_type && draw->first < 0)))
        return false;
    if (UNLIKELY(plan->orphans))
        report_orphans(command, plan);
    count_captured(command->context, mode, draw->count, draw->instances);
    if (draw->index_type)
        return add_elements(command, plan, draw);
    add_streams(command, plan, draw, draw->first, draw->count, (struct index_format){0});
    return true;
}

bool draw_add_numbered(struct command *command, const struct plan *plan, GLenum mode, const struct draw *draw,
                       uint32_t number, uint32_t count)
{
    uint32_t first = command->count;
    bool drew = draw_add(command, plan, mode, draw);
    while (count > 1 && first < command->count)
        command->accesses[first++].draw = number + 1;
    return drew;
}

void draw_add_unknown(struct command *command, const struct plan *plan, bool indexed)
{
    struct buffer *elements = command->context->vertex_array->elements;
    count_captured(command->context, UNKNOWN_MODE, 1, 1);
    for (const struct stream *stream = plan->streams; stream < plan->streams + plan->stream_count; stream++)
        add_unknown(command, stream->buffer, ROLE_VERTEX,
                    (struct range){stream_begin(command, stream), UINT64_MAX});
    if (indexed && elements)
        add_unknown(command, elements, ROLE_INDEX, buffer_range(elements));
}

void draw_direct(struct context *context, GLenum mode, const struct draw *draw, struct call call)
{
    const struct plan *plan = draw_begin(context, mode, draw->index_type, call);
    if (LIKELY(plan && draw_add(context->command, plan, mode, draw)))
        resources_submit(context->command, DRAW_STAGES);
}

void draw_multi(struct context *context, GLenum mode, const struct multi_draw *multi, struct call call)
{
    const struct plan *plan;
    if (!multi->counts || (multi->index_type ? !multi->indices : !multi->firsts) ||
        !(plan = draw_begin(context, mode, multi->index_type, call)))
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
        drew |= draw_add_numbered(context->command, plan, mode, &draw, i, multi->count);
    }
    if (drew)
        resources_submit(context->command, DRAW_STAGES);
}

void draw_unknown(struct context *context, GLenum mode, struct call call)
{
    const struct plan *plan = draw_begin(context, mode, 0, call);
    if (!plan)
        return;
    draw_add_unknown(context->command, plan, false);
    resources_submit(context->command, DRAW_STAGES);
}

void draw_prepare_mesh(struct command *command)
{
    const struct context *context = command->context;
    command->unwatchable = true;
    if (!context->program && !(context->pipeline && resources_add_mesh(command, context->pipeline)))
        gap_note(context->group, UNCHECKED_VENDOR_EXTENSION, NULL, command->call);
}

void draw_mesh(struct context *context, struct call call)
{
    if (!draw_begin(context, GL_POINTS, 0, call))
        return;
    draw_prepare_mesh(context->command);
    resources_submit(context->command, DRAW_STAGES);
}

void draw_shaders(struct context *context, unsigned stages, struct call call)
{
    context->lists_draw |= context->compiling_list;
    if (stages == DRAW_STAGES && !context_executes(context))
        return;
    resources_inspect(context);
    struct command *command = command_begin(context, call);
    if (stages == DRAW_STAGES)
        count_captured(context, UNKNOWN_MODE, 1, 1);
    command->unwatchable = stages == DRAW_STAGES; /* more calls, or other programs, may belong to it */
    resources_submit(command, stages);
}
