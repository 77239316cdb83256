#include "tracker/command/indirect.h"
#include "tracker/command/command.h"
#include "tracker/command/draw.h"
#include "tracker/command/resources.h"
#include "tracker/command/validate.h"
#include "tracker/findings/finding.h"
#include "tracker/memory/contents.h"
#include "tracker/state/feedback.h"

#define WORD(text, at)                                                                          \
    {                                                                                           \
        .name = (text), .offset = 4 * (at), .size = 4, .type = GL_UNSIGNED_INT, .components = 1 \
    }

static const struct shape arrays_command = {
    16,
    16,
    4,
    true,
    false,
    4,
    {WORD("count", 0), WORD("instanceCount", 1), WORD("first", 2), WORD("baseInstance", 3)}};
static const struct shape elements_command = {
    20,
    20,
    5,
    true,
    false,
    4,
    {WORD("count", 0),
     WORD("instanceCount", 1),
     WORD("firstIndex", 2),
     {.name = "baseVertex", .offset = 12, .size = 4, .type = GL_INT, .components = 1},
     WORD("baseInstance", 4)}};
static const struct shape dispatch_command = {
    12, 12, 3, true, false, 4, {WORD("num_groups_x", 0), WORD("num_groups_y", 1), WORD("num_groups_z", 2)}};

static const struct shape mesh_nv_command = {8, 8, 2, true, false, 4, {WORD("count", 0), WORD("first", 1)}};

/* Checks a buffer that a command must have. */
static bool check_source(struct context *context, struct buffer *buffer, GLenum target, int64_t offset,
                         uint64_t size, struct call call)
{
    if (!buffer)
        finding_unbound(context, call, target);
    if (buffer && offset % 4)
        finding_invalid(context, RULE_MISALIGNED_OFFSET, call, buffer,
                        "the arguments lie at offset %lld, which is no multiple of 4, so GL refuses the call",
                        (long long)offset);
    return buffer && offset % 4 == 0 && validate_range(context, buffer, offset, (int64_t)size, call) &&
           validate_unmapped(context, buffer, call);
}

/* Copies a few words that were written for the GPU. */
static bool read_words(struct command *command, struct buffer *buffer, uint64_t offset, size_t size,
                       uint32_t *words)
{
    const uint8_t *bytes = buffer ? contents_get(command, buffer, (struct range){offset, offset + size})
                                  : (const uint8_t *)(uintptr_t)offset;
    if (bytes)
        memcpy(words, bytes, size);
    return bytes;
}

static bool add_each_draw(struct command *command, const struct plan *plan, GLenum mode, GLenum index_type,
                          struct piece commands)
{
    struct buffer *buffer = bound_buffer(command->context, TARGET_DRAW_INDIRECT);
    for (uint32_t i = 0; i < commands.repeat; i++) {
        uint32_t words[5];
        if (!read_words(command, buffer, commands.begin + (uint64_t)i * commands.period, commands.length,
                        words))
            return false;
        struct draw draw = {.count = (GLsizei)words[0],
                            .instances = (GLsizei)words[1],
                            .first = (GLint)words[2],
                            .base_instance = words[3]};
        if (index_type) {
            draw.index_type = index_type;
            draw.indices = (uintptr_t)words[2] * draw_index_shape(index_type)->stride;
            draw.first = (GLint)words[3];
            draw.base_instance = words[4];
        }
        draw_add_numbered(command, plan, mode, &draw, i, commands.repeat);
    }
    return true;
}

void indirect_draw(struct context *context, GLenum mode, const struct indirect_draw *indirect,
                   struct call call)
{
    const struct shape *shape = indirect->mesh == MESH_NV ? &mesh_nv_command
                                : indirect->mesh          ? &dispatch_command
                                : indirect->index_type    ? &elements_command
                                                          : &arrays_command;
    const struct buffer *elements = context->vertex_array->elements;
    struct buffer *buffer = bound_buffer(context, TARGET_DRAW_INDIRECT),
                  *parameters = bound_buffer(context, TARGET_PARAMETER);
    struct piece commands = {.begin = indirect->offset,
                             .length = shape->width,
                             .repeat = indirect->count,
                             .period = indirect->stride ? (uint32_t)indirect->stride : shape->width};
    const struct plan *plan;
    if (indirect->count <= 0 || indirect->stride < 0 || indirect->stride % 4 ||
        (indirect->index_type && !elements) ||
        !(plan = draw_begin(context, mode, indirect->index_type, call)))
        return;
    bool from_client = !buffer && !context->traits.core && !context->traits.es && !indirect->counted;
    if ((!from_client && !check_source(context, buffer, GL_DRAW_INDIRECT_BUFFER, (int64_t)indirect->offset,
                                       range_size(piece_range(&commands)), call)) ||
        (indirect->counted &&
         !check_source(context, parameters, GL_PARAMETER_BUFFER, indirect->count_offset, 4, call)))
        return;

    struct command *command = context->command;
    bool known = true;
    if (indirect->counted) {
        uint32_t count;
        known = read_words(command, parameters, indirect->count_offset, sizeof count, &count);
        commands.repeat = known ? lesser(commands.repeat, count) : commands.repeat;
        command_add(command, parameters, ROLE_PARAMETER, NULL, indirect->count_offset, sizeof count);
    }
    if (!commands.repeat) {
        command_submit(command);
        return;
    }
    if (buffer) {
        struct access *access = command_add(command, buffer, ROLE_INDIRECT, shape, 0, 0);
        access->piece = commands.period <= commands.length ? piece_of(piece_range(&commands)) : commands;
        access->origin.flags = known ? 0 : ACCESS_LIKELY;
    }
    if (indirect->mesh)
        draw_prepare_mesh(command);
    else if ((plan->stream_count || indirect->index_type || feedback_captures(context->feedback)) &&
             !(known && add_each_draw(command, plan, mode, indirect->index_type, commands)))
        draw_add_unknown(command, plan, indirect->index_type);
    resources_submit(command, DRAW_STAGES);
}

void indirect_dispatch(struct context *context, int64_t offset, struct call call)
{
    struct buffer *buffer = bound_buffer(context, TARGET_DISPATCH_INDIRECT);
    if (!check_source(context, buffer, GL_DISPATCH_INDIRECT_BUFFER, offset, dispatch_command.width, call))
        return;
    resources_inspect(context);
    struct command *command = command_begin(context, call);
    command_add(command, buffer, ROLE_INDIRECT, &dispatch_command, offset, dispatch_command.width);
    resources_submit(command, GL_COMPUTE_SHADER_BIT);
}
