#include "tracker/command/resources.h"
#include "tracker/command/checks.h"
#include "tracker/command/command.h"
#include "tracker/command/images.h"
#include "tracker/command/watch.h"
#include "tracker/state/client_state.h"
#include "tracker/state/feedback.h"

ALWAYS_INLINE void resources_inspect(struct context *context)
{
    if (context->program && UNLIKELY(context->program->stale))
        program_inspect(context, context->program);
    for (size_t i = 0; !context->program && context->pipeline && i < PIPELINE_STAGES; i++)
        if (context->pipeline->stages[i] && context->pipeline->stages[i]->stale)
            program_inspect(context, context->pipeline->stages[i]);
}

static struct texture *texture_of(struct context *context, const struct resource *resource)
{
    struct texture *texture = resource->role == ROLE_IMAGE
                                  ? context->units->images[resource->binding].texture
                                  : texture_on_unit(context, resource->binding, resource->target);
    return texture && (texture->target == GL_TEXTURE_BUFFER) == (resource->target == GL_TEXTURE_BUFFER)
               ? texture
               : NULL;
}

ALWAYS_INLINE const struct binding *resources_binding(struct context *context,
                                                      const struct resource *resource, uint32_t *unit)
{
    *unit = 1;
    if (LIKELY(resource->role <= ROLE_ATOMIC))
        return indexed_binding(context, TARGET_UNIFORM + resource->role - ROLE_UNIFORM, resource->binding);
    if (resource->role == ROLE_FEEDBACK)
        return &context->feedback->bindings[resource->binding];
    const struct texture *texture =
        resource->target == GL_TEXTURE_BUFFER ? texture_of(context, resource) : NULL;
    *unit = texture ? texture->texel_size : 0;
    return texture ? &texture->source : NULL;
}

static bool writes(const struct context *context, const struct resource *resource, unsigned uses)
{
    return uses & (RESOURCE_STORES | RESOURCE_ATOMICS) &&
           (resource->role != ROLE_IMAGE || context->units->images[resource->binding].writable);
}

struct image_access *resources_add_texture(struct command *command, const struct resource *resource,
                                           unsigned uses, bool likely)
{
    struct context *context = command->context;
    struct texture *texture = texture_of(context, resource);
    bool stores = writes(context, resource, uses);
    if (!texture)
        return NULL;
    context->group->follows_textures |= stores;
    command->stores |= stores;
    struct images images = context->units->images[resource->binding].images;
    if (resource->role == ROLE_TEXTURE) {
        uint64_t first = texture->extent.levels.begin;
        images = texture->extent;
        images.levels = range_clip(images.levels, (struct range){first + texture->sampled_levels.begin,
                                                                 first + texture->sampled_levels.end});
    }
    struct image_access *access = images_add(command, texture, images, resource->role, stores);
    if (!access)
        return NULL;
    access->slot = resource->binding;
    access->stages = resource->stages;
    access->uses = uses;
    access->likely = likely;
    access->optional = resource->role == ROLE_TEXTURE && resource->optional;
    return access;
}

static ALWAYS_INLINE void add_resource(struct command *command, const struct resource *resource)
{
    uint32_t unit;
    const struct binding *binding = resources_binding(command->context, resource, &unit);
    bool guessed =
        resource->needs_watch || resource->uses & RESOURCE_ASSUMED || resource->role == ROLE_FEEDBACK;
    command->needs_watch |= resource->needs_watch;
    if (resource->role >= ROLE_TEXTURE && !binding) {
        if (resource->role == ROLE_IMAGE || UNLIKELY(command->context->group->follows_textures)) {
            struct image_access *access = resources_add_texture(command, resource, resource->uses, guessed);
            if (access && resource->needs_watch)
                access->knowledge = WATCHABLE;
        }
        return;
    }
    struct buffer *buffer = binding->buffer;
    uint64_t end = buffer ? lesser(binding->offset + binding->size, buffer->size) : 0,
             begin = lesser(binding->offset, end);
    if (UNLIKELY(end - begin < resource->least_size || !buffer) && resource->role <= ROLE_ATOMIC &&
        !(buffer && buffer->unknown))
        CHECKS(short_binding, command, resource, buffer, (struct range){begin, end});
    if (!buffer)
        return;
    const struct shape *shape = guessed ? NULL : resource->shape;
    uint64_t reach = shape ? shape->width : resource->size ? resource->size : UINT64_MAX;
    struct access *access =
        command_add(command, buffer, resource->role, shape, begin, lesser(end - begin, reach));
    access->origin.slot = resource->binding;
    access->origin.knowledge = resource->needs_watch ? WATCHABLE : AS_CALLED;
    access->bound = !shape;
    access->copied = resource->exchanges;
    access->rereads = resource->rereads;
    access->stages = resource->stages;
    access->uses = resource->uses;
    if (UNLIKELY(writes(command->context, resource, resource->uses))) {
        access->origin.flags = ACCESS_WRITES | (shape ? 0 : ACCESS_LIKELY);
        command->stores |= resource->role != ROLE_FEEDBACK;
    }
}

static ALWAYS_INLINE void add_program(struct command *command, const struct program *program, unsigned stages)
{
    for (uint32_t i = 0; i < program->resource_count; i++)
        if (program->resources[i].stages & stages)
            add_resource(command, &program->resources[i]);
}

/* A resource that no other stage uses has the bits of all. So a program's are added with its first stage. */
bool resources_add_mesh(struct command *command, const struct pipeline *pipeline)
{
    struct program *const *programs = pipeline->stages;
    for (size_t stage = STAGES; stage < PIPELINE_STAGES; stage++) {
        size_t first = 0;
        while (programs[first] != programs[stage])
            first++;
        if (first == stage && programs[stage] && programs[stage]->stages & MESH_STAGE)
            add_program(command, programs[stage], GL_VERTEX_SHADER_BIT);
    }
    return programs[STAGES] && programs[STAGES]->stages & MESH_STAGE;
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

/* Those units whose coordinates the fixed pipeline needs have GL_TEXTURE_2D enabled. */
static OUT_OF_LINE void add_fixed_textures(struct command *command)
{
    FOR_EACH_BIT (unit, command->context->client->fetched_arrays >> SLOT_TEXTURE)
        resources_add_texture(command,
                              &(struct resource){.role = ROLE_TEXTURE,
                                                 .stages = GL_FRAGMENT_SHADER_BIT,
                                                 .target = GL_TEXTURE_2D,
                                                 .binding = unit},
                              RESOURCE_READS, false);
}

/* Draws may capture less than they were given, so this is a bound; comparing shows what was written. */
static OUT_OF_LINE void add_feedback(struct command *command)
{
    for (uint32_t i = 0; i < MAX_FEEDBACK_BUFFERS; i++) {
        uint64_t reach = feedback_reach(command->context, i);
        if (reach)
            add_resource(command, &(struct resource){.role = ROLE_FEEDBACK,
                                                     .uses = RESOURCE_STORES,
                                                     .binding = i,
                                                     .size = reach > UINT32_MAX ? 0 : reach});
    }
}

void resources_submit(struct command *command, unsigned stages)
{
    const struct context *context = command->context;
    if (LIKELY(context->program))
        add_program(command, context->program, stages);
    else if (context->pipeline)
        add_pipeline(command, stages);
    else if (context->group->follows_textures && stages == DRAW_STAGES)
        add_fixed_textures(command);
    if (LIKELY(stages == DRAW_STAGES)) {
        if (feedback_captures(context->feedback))
            add_feedback(command);
        images_add_target(command, context->draw_framebuffer);
    }
    if (UNLIKELY(command->stores)) {
        context->group->shaders_store = true;
        totals_add(&context->totals->storing_commands);
    }
    if (UNLIKELY(command->needs_watch))
        watch_consider(command, stages);
    command_submit(command);
    if (UNLIKELY(command->watched))
        watch_hide_stores(command);
}
