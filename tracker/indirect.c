#include "tracker/indirect.h"
#include "tracker/draw.h"
#include "tracker/finding.h"
#include "tracker/flight.h"
#include "tracker/indices.h"
#include "tracker/resources.h"
#include "tracker/storage.h"

#define WORD(text, at)                                                                          \
    {                                                                                           \
        .name = (text), .offset = 4 * (at), .size = 4, .type = GL_UNSIGNED_INT, .components = 1 \
    }

static const struct shape arrays_command = {
    16, 16, 4, true, {WORD("count", 0), WORD("instanceCount", 1), WORD("first", 2), WORD("baseInstance", 3)}};
static const struct shape elements_command = {
    20,
    20,
    5,
    true,
    {WORD("count", 0),
     WORD("instanceCount", 1),
     WORD("firstIndex", 2),
     {.name = "baseVertex", .offset = 12, .size = 4, .type = GL_INT, .components = 1},
     WORD("baseInstance", 4)}};
static const struct shape dispatch_command = {
    12, 12, 3, true, {WORD("num_groups_x", 0), WORD("num_groups_y", 1), WORD("num_groups_z", 2)}};

/* Checks a buffer that a command must have. */
static bool check_source(struct context *context, struct buffer *buffer, const char *target, int64_t offset,
                         uint64_t size, struct call call)
{
    if (!buffer)
        finding_invalid(context, RULE_NO_BUFFER, call, NULL, "no buffer is bound to %s", target);
    return buffer && offset % 4 == 0 && storage_check_range(context, buffer, offset, (int64_t)size, call) &&
           storage_check_unlocked(context, buffer, call);
}

static void record_commands(struct context *context, struct buffer *buffer, struct piece piece,
                            const struct shape *shape, unsigned flags, struct call call)
{
    struct access access = {.origin =
                                context_origin(context, call, shape ? ROLE_INDIRECT : ROLE_PARAMETER, flags),
                            .piece = piece};
    access.origin.shape = shape;
    if (piece.repeat > 1 && piece.period <= piece.length)
        access.piece = piece_of(piece_range(&piece));
    flight_record(context, buffer, &access);
}

/* Copies a few words that the CPU wrote for the GPU. */
static bool read_words(struct context *context, struct buffer *buffer, uint64_t offset, size_t size,
                       struct call call, uint32_t *words)
{
    const uint8_t *bytes =
        !buffer ? (const uint8_t *)(uintptr_t)offset
                : indices_contents(context, buffer, (struct range){offset, offset + size}, call);
    if (bytes)
        memcpy(words, bytes, size);
    return bytes;
}

static bool record_each_command(struct context *context, const struct indirect_draw *indirect,
                                struct piece commands, struct call call)
{
    struct buffer *buffer = context->bound[TARGET_DRAW_INDIRECT];
    for (uint32_t i = 0; i < commands.repeat; i++) {
        uint32_t words[5];
        if (!read_words(context, buffer, commands.begin + (uint64_t)i * commands.period, commands.length,
                        call, words))
            return false;
        struct draw draw = {.count = (GLsizei)words[0],
                            .instances = (GLsizei)words[1],
                            .first = (GLint)words[2],
                            .base_instance = words[3]};
        if (indirect->index_type) {
            draw.index_type = indirect->index_type;
            draw.indices = (uintptr_t)words[2] * draw_index_shape(draw.index_type)->stride;
            draw.first = (GLint)words[3];
            draw.base_instance = words[4];
        }
        draw_record(context, &draw, call);
    }
    return true;
}

void indirect_record(struct context *context, GLenum mode, const struct indirect_draw *indirect,
                     struct call call)
{
    const struct shape *shape = indirect->index_type ? &elements_command : &arrays_command;
    const struct vertex_array *array = context->vertex_array;
    struct buffer *buffer = context->bound[TARGET_DRAW_INDIRECT],
                  *parameters = context->bound[TARGET_PARAMETER];
    struct piece commands = {.begin = indirect->offset,
                             .length = shape->width,
                             .repeat = indirect->count,
                             .period = indirect->stride ? (uint32_t)indirect->stride : shape->width};
    if (indirect->count <= 0 || indirect->stride < 0 || indirect->stride % 4 ||
        (indirect->index_type && !array->elements) ||
        !draw_prepare(context, mode, indirect->index_type, call))
        return;
    bool from_client = !buffer && !context->traits.core && !context->traits.es && !indirect->counted;
    if ((!from_client && !check_source(context, buffer, "GL_DRAW_INDIRECT_BUFFER", (int64_t)indirect->offset,
                                       range_size(piece_range(&commands)), call)) ||
        (indirect->counted &&
         !check_source(context, parameters, "GL_PARAMETER_BUFFER", indirect->count_offset, 4, call)))
        return;

    /* Reading the commands may cost a fetch from the driver, which only mapped memory is worth. */
    bool matters =
        draw_reads_flight(array) || (indirect->index_type && array->elements->watch == WATCH_FLIGHT);
    bool known = !indirect->counted;
    if (indirect->counted) {
        uint32_t count;
        known = (matters || buffer->watch == WATCH_FLIGHT) &&
                read_words(context, parameters, indirect->count_offset, sizeof count, call, &count);
        commands.repeat = known ? lesser(commands.repeat, count) : commands.repeat;
        record_commands(context, parameters,
                        piece_of((struct range){indirect->count_offset, indirect->count_offset + 4}), NULL, 0,
                        call);
    }
    if (!commands.repeat)
        return;
    if (buffer)
        record_commands(context, buffer, commands, shape, known ? 0 : USE_INFERRED, call);
    if (!known || !matters || !record_each_command(context, indirect, commands, call))
        draw_record_unknown(context, indirect->index_type, call);
    resources_record(context, DRAW_STAGES, call);
}

void indirect_dispatch(struct context *context, int64_t offset, struct call call)
{
    struct buffer *buffer = context->bound[TARGET_DISPATCH_INDIRECT];
    if (!check_source(context, buffer, "GL_DISPATCH_INDIRECT_BUFFER", offset, dispatch_command.width, call))
        return;
    record_commands(context, buffer, piece_of((struct range){offset, offset + dispatch_command.width}),
                    &dispatch_command, 0, call);
    draw_run_shaders(context, GL_COMPUTE_SHADER_BIT, call);
}
