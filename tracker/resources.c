#include "tracker/resources.h"
#include "tracker/flight.h"
#include "tracker/history.h"
#include "tracker/infer.h"
#include "tracker/storage.h"
#include "tracker/texture.h"

void resources_inspect(struct context *context)
{
    if (context->program && context->program->stale)
        program_inspect(context, context->program);
    for (size_t i = 0; !context->program && context->pipeline && i < STAGES; i++)
        if (context->pipeline->stages[i] && context->pipeline->stages[i]->stale)
            program_inspect(context, context->pipeline->stages[i]);
}

static ALWAYS_INLINE const struct binding *binding_of(struct context *context,
                                                      const struct resource *resource)
{
    const struct texture *texture;
    if (LIKELY(resource->role == ROLE_UNIFORM))
        return &context->uniforms[resource->binding];
    switch (resource->role) {
    case ROLE_STORAGE:
        return &context->storage[resource->binding];
    case ROLE_ATOMIC:
        return &context->atomics[resource->binding];
    case ROLE_FEEDBACK:
        return &context->feedback->bindings[resource->binding];
    default:
        if (resource->target != GL_TEXTURE_BUFFER)
            return NULL;
        texture = resource->role == ROLE_IMAGE ? context->images[resource->binding].texture
                                               : texture_on_unit(context, resource->binding);
        return texture ? &texture->source : NULL;
    }
}

static ALWAYS_INLINE void record(struct context *context, const struct resource *resource,
                                 const struct binding *binding, struct call call)
{
    struct buffer *buffer = binding->buffer;
    if (buffer->watch == WATCH_NONE && !buffer->contents)
        return;
    uint64_t size = resource->shape ? resource->shape->width : resource->size ? resource->size : UINT64_MAX;
    struct range range = {binding->offset,
                          lesser(binding->offset + lesser(size, binding->size), buffer->size)};
    if (range_empty(range))
        return;
    struct access access = context_read(context, call, resource->role, resource->binding, resource->shape,
                                        range.begin, range.end - range.begin);

    if (resource->uses & (RESOURCE_STORES | RESOURCE_ATOMICS) &&
        (resource->role != ROLE_IMAGE || context->images[resource->binding].writable)) {
        access.origin.flags = USE_WRITES | USE_INFERRED;
        flight_record(context, buffer, ACCESS_COPY(&access));
    } else if (resource->shape) {
        flight_read(context, buffer, &access);
    } else if (!infer_is_bound(context, buffer, range)) {
        infer_bind(context, buffer, &ACCESS_COPY(&access)->origin, range, false);
    }
}

static ALWAYS_INLINE bool visit(struct context *context, const struct resource *resource, struct call call,
                                bool checking)
{
    const struct binding *binding = binding_of(context, resource);
    if (!binding || !binding->buffer)
        return true;
    if (checking)
        return storage_check_unlocked(context, binding->buffer, call);
    record(context, resource, binding, call);
    return true;
}

static ALWAYS_INLINE bool visit_program(struct context *context, const struct program *program,
                                        unsigned stages, struct call call, bool checking)
{
    for (uint32_t i = 0; i < program->resource_count; i++)
        if (program->resources[i].stages & stages && !visit(context, &program->resources[i], call, checking))
            return false;
    return true;
}

static OUT_OF_LINE bool visit_pipeline(struct context *context, unsigned stages, struct call call,
                                       bool checking)
{
    struct program *const *programs = context->pipeline->stages;
    while (stages) {
        const struct program *program = programs[__builtin_ctz(stages)];
        unsigned its_stages = 0;
        FOR_EACH_BIT (stage, stages)
            its_stages |= (programs[stage] == program) << stage;
        if (program && !visit_program(context, program, its_stages, call, checking))
            return false;
        stages &= ~its_stages;
    }
    return true;
}

static OUT_OF_LINE bool visit_feedback(struct context *context, struct call call, bool checking)
{
    /* Only the first binding is certain to be written; the private finish shows which others are. */
    for (uint32_t i = 0; i < (checking ? 1 : MAX_FEEDBACK_BUFFERS); i++)
        if (!visit(context, &(struct resource){.role = ROLE_FEEDBACK, .uses = RESOURCE_STORES, .binding = i},
                   call, checking))
            return false;
    return true;
}

static ALWAYS_INLINE bool visit_all(struct context *context, unsigned stages, struct call call, bool checking)
{
    if (LIKELY(context->program) ? !visit_program(context, context->program, stages, call, checking)
                                 : context->pipeline && !visit_pipeline(context, stages, call, checking))
        return false;
    const struct feedback *feedback = context->feedback;
    return LIKELY(!feedback->active) || feedback->paused || stages != DRAW_STAGES ||
           visit_feedback(context, call, checking);
}

bool resources_check(struct context *context, unsigned stages, struct call call)
{
    return visit_all(context, stages, call, true);
}

OUT_OF_LINE void resources_record(struct context *context, unsigned stages, struct call call)
{
    visit_all(context, stages, call, false);
}

ALWAYS_INLINE void resources_record_draw(struct context *context, struct call call)
{
    visit_all(context, DRAW_STAGES, call, false);
}
