#include "tracker/command/resources.h"
#include "tracker/command/command.h"
#include "tracker/state/feedback.h"
#include "tracker/state/texture.h"

ALWAYS_INLINE void resources_inspect(struct context *context)
{
    if (context->program && UNLIKELY(context->program->stale))
        program_inspect(context, context->program);
    for (size_t i = 0; !context->program && context->pipeline && i < STAGES; i++)
        if (context->pipeline->stages[i] && context->pipeline->stages[i]->stale)
            program_inspect(context, context->pipeline->stages[i]);
}

static ALWAYS_INLINE const struct binding *binding_of(struct context *context,
                                                      const struct resource *resource)
{
    if (LIKELY(resource->role <= ROLE_ATOMIC))
        return indexed_binding(context, TARGET_UNIFORM + resource->role - ROLE_UNIFORM, resource->binding);
    if (resource->role == ROLE_FEEDBACK)
        return &context->feedback->bindings[resource->binding];
    if (resource->target != GL_TEXTURE_BUFFER)
        return NULL;
    const struct texture *texture = resource->role == ROLE_IMAGE
                                        ? context->units->images[resource->binding].texture
                                        : texture_on_unit(context, resource->binding);
    return texture ? &texture->source : NULL;
}

static ALWAYS_INLINE void add_resource(struct command *command, const struct resource *resource)
{
    const struct binding *binding = binding_of(command->context, resource);
    if (!binding || !binding->buffer)
        return;
    uint64_t size = resource->shape ? resource->shape->width : resource->size ? resource->size : UINT64_MAX;
    uint64_t end = lesser(binding->offset + lesser(size, binding->size), binding->buffer->size),
             begin = lesser(binding->offset, end);
    bool writes =
        resource->uses & (RESOURCE_STORES | RESOURCE_ATOMICS) &&
        (resource->role != ROLE_IMAGE || command->context->units->images[resource->binding].writable);
    struct access *access = command_add(command, binding->buffer, resource->role,
                                        writes ? NULL : resource->shape, begin, end - begin);
    access->origin.slot = resource->binding;
    access->origin.flags = writes ? ACCESS_WRITES | ACCESS_LIKELY : 0;
    access->bound = writes || !resource->shape;
}

static ALWAYS_INLINE void add_program(struct command *command, const struct program *program, unsigned stages)
{
    for (uint32_t i = 0; i < program->resource_count; i++)
        if (program->resources[i].stages & stages)
            add_resource(command, &program->resources[i]);
}

static OUT_OF_LINE void add_pipeline(struct command *command, unsigned stages)
{
    struct program *const *programs = command->context->pipeline->stages;
    while (stages) {
        const struct program *program = programs[__builtin_ctz(stages)];
        unsigned its_stages = 0;
        FOR_EACH_BIT (stage, stages)
            its_stages |= (programs[stage] == program) << stage;
        if (program)
            add_program(command, program, its_stages);
        stages &= ~its_stages;
    }
}

/* Only the first binding is certain to be written; the private finish shows which others are. */
static OUT_OF_LINE void add_feedback(struct command *command)
{
    for (uint32_t i = 0; i < MAX_FEEDBACK_BUFFERS; i++)
        add_resource(command,
                     &(struct resource){.role = ROLE_FEEDBACK, .uses = RESOURCE_STORES, .binding = i});
}

void resources_submit(struct command *command, unsigned stages)
{
    const struct context *context = command->context;
    if (LIKELY(context->program))
        add_program(command, context->program, stages);
    else if (context->pipeline)
        add_pipeline(command, stages);
    if (UNLIKELY(context->feedback->active) && !context->feedback->paused && stages == DRAW_STAGES)
        add_feedback(command);
    command_submit(command);
}
