/* shader-out-of-bounds: a watched shader really indexed outside an array, its binding or a buffer texture. */
#include "tracker/checks/check.h"

static void on_shader_outside(struct command *command, const struct touch *touch, const struct buffer *buffer)
{
    struct context *context = command->context;
    /* A binding with no buffer has a rule of its own. */
    if (context->traits.robust || !buffer || buffer->unknown)
        return;
    struct finding_key key = finding_key(RULE_SHADER_OUT_OF_BOUNDS, command_stack(command), buffer);
    key.more = group_intern_text(context->group, touch->where ?: "");
    struct finding *finding = finding_begin(context, command->call, key);
    if (!finding)
        return;
    finding_set_buffer(finding, buffer, (struct range){0});
    finding_set_stack(finding, STACK_GPU_USE, command_stack(command));
    finding->frame = finding->use_frame = command->timeline->now.frame;
    describe_role(finding, &(struct origin){.slot = touch->resource->binding, .role = touch->resource->role},
                  (struct footprint){0}, 0);
    SET_TEXT(finding->shader, touch->where);
    SAY(finding->detail, "the shader used index %lld, and the length is %llu", (long long)touch->index,
        (unsigned long long)touch->length);
    finding_end(finding);
}

const struct check shader_bounds_check = {.shader_outside = on_shader_outside};
