#include "tracker/state/bindings.h"
#include "tracker/state/vertex_array.h"

#define NAMED(target)   \
    {                   \
        target, #target \
    }

static const struct {
    GLenum value;
    const char *name;
} targets[TARGET_COUNT] = {
    [TARGET_ARRAY] = NAMED(GL_ARRAY_BUFFER),
    [TARGET_COPY_READ] = NAMED(GL_COPY_READ_BUFFER),
    [TARGET_COPY_WRITE] = NAMED(GL_COPY_WRITE_BUFFER),
    [TARGET_PACK] = NAMED(GL_PIXEL_PACK_BUFFER),
    [TARGET_UNPACK] = NAMED(GL_PIXEL_UNPACK_BUFFER),
    [TARGET_DRAW_INDIRECT] = NAMED(GL_DRAW_INDIRECT_BUFFER),
    [TARGET_DISPATCH_INDIRECT] = NAMED(GL_DISPATCH_INDIRECT_BUFFER),
    [TARGET_PARAMETER] = NAMED(GL_PARAMETER_BUFFER),
    [TARGET_QUERY] = NAMED(GL_QUERY_BUFFER),
    [TARGET_TEXTURE] = NAMED(GL_TEXTURE_BUFFER),
    [TARGET_UNIFORM] = NAMED(GL_UNIFORM_BUFFER),
    [TARGET_STORAGE] = NAMED(GL_SHADER_STORAGE_BUFFER),
    [TARGET_ATOMIC] = NAMED(GL_ATOMIC_COUNTER_BUFFER),
    [TARGET_FEEDBACK] = NAMED(GL_TRANSFORM_FEEDBACK_BUFFER),
    [TARGET_PINNED] = NAMED(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD),
    [TARGET_VIDEO] = NAMED(GL_VIDEO_BUFFER_NV),
};

void binding_set(struct binding *binding, struct buffer *buffer, uint64_t offset, uint64_t size)
{
    buffer_refer(&binding->buffer, buffer);
    binding->offset = offset;
    binding->size = size;
    binding->deletion = NULL;
}

void bindings_set(struct context *context, enum target target, struct buffer *buffer)
{
    buffer_refer(&context->bindings->targets[target], buffer);
}

struct buffer **bindings_slot(struct context *context, GLenum target)
{
    if (target == GL_ELEMENT_ARRAY_BUFFER)
        return &context->vertex_array->elements;
    for (size_t i = 0; i < TARGET_COUNT; i++)
        if (targets[i].value == target)
            return &context->bindings->targets[i];
    return NULL;
}

const struct stack **bindings_deletion(struct context *context, struct buffer **slot)
{
    return slot == &context->vertex_array->elements
               ? &context->vertex_array->elements_deletion
               : &context->bindings->deletions[slot - context->bindings->targets];
}

const char *bindings_target_name(GLenum target)
{
    for (size_t i = 0; i < TARGET_COUNT; i++)
        if (targets[i].value == target)
            return targets[i].name;
    return "GL_ELEMENT_ARRAY_BUFFER";
}

GLenum buffer_bound_target(const struct context *context, const struct buffer *buffer)
{
    for (enum target target = 0; target < TARGET_FEEDBACK; target++)
        if (bound_buffer(context, target) == buffer)
            return targets[target].value;
    return context->vertex_array->elements == buffer ? GL_ELEMENT_ARRAY_BUFFER : 0;
}

void bindings_detach(struct context *context, const struct buffer *buffer)
{
    const struct stack *deletion = buffer ? buffer->deletion : NULL;
    for (enum target target = 0; target < TARGET_COUNT; target++)
        if (!buffer || bound_buffer(context, target) == buffer) {
            bindings_set(context, target, NULL);
            context->bindings->deletions[target] = deletion;
        }
    for (enum target target = TARGET_UNIFORM; target < TARGET_FEEDBACK; target++)
        for (GLuint i = 0; i < MAX_BINDINGS && (!buffer || buffer->references > 1); i++) {
            struct binding *binding = indexed_binding(context, target, i);
            if (!buffer || binding->buffer == buffer) {
                buffer_refer(&binding->buffer, NULL);
                binding->deletion = deletion;
            }
        }
}
