#include "tracker/state/bindings.h"
#include "tracker/state/vertex_array.h"

static const GLenum targets[TARGET_COUNT] = {
    [TARGET_ARRAY] = GL_ARRAY_BUFFER,
    [TARGET_COPY_READ] = GL_COPY_READ_BUFFER,
    [TARGET_COPY_WRITE] = GL_COPY_WRITE_BUFFER,
    [TARGET_PACK] = GL_PIXEL_PACK_BUFFER,
    [TARGET_UNPACK] = GL_PIXEL_UNPACK_BUFFER,
    [TARGET_DRAW_INDIRECT] = GL_DRAW_INDIRECT_BUFFER,
    [TARGET_DISPATCH_INDIRECT] = GL_DISPATCH_INDIRECT_BUFFER,
    [TARGET_PARAMETER] = GL_PARAMETER_BUFFER,
    [TARGET_QUERY] = GL_QUERY_BUFFER,
    [TARGET_TEXTURE] = GL_TEXTURE_BUFFER,
    [TARGET_UNIFORM] = GL_UNIFORM_BUFFER,
    [TARGET_STORAGE] = GL_SHADER_STORAGE_BUFFER,
    [TARGET_ATOMIC] = GL_ATOMIC_COUNTER_BUFFER,
    [TARGET_FEEDBACK] = GL_TRANSFORM_FEEDBACK_BUFFER,
    [TARGET_PINNED] = GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD,
    [TARGET_VIDEO] = GL_VIDEO_BUFFER_NV,
};

void binding_set(struct binding *binding, struct buffer *buffer, uint64_t offset, uint64_t size)
{
    buffer_refer(&binding->buffer, buffer);
    binding->offset = offset;
    binding->size = size;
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
        if (targets[i] == target)
            return &context->bindings->targets[i];
    return NULL;
}

GLenum buffer_bound_target(const struct context *context, const struct buffer *buffer)
{
    for (enum target target = 0; target < TARGET_FEEDBACK; target++)
        if (bound_buffer(context, target) == buffer)
            return targets[target];
    return context->vertex_array->elements == buffer ? GL_ELEMENT_ARRAY_BUFFER : 0;
}

void bindings_detach(struct context *context, const struct buffer *buffer)
{
    for (enum target target = 0; target < TARGET_COUNT; target++)
        if (!buffer || bound_buffer(context, target) == buffer)
            bindings_set(context, target, NULL);
    for (enum target target = TARGET_UNIFORM; target < TARGET_FEEDBACK; target++)
        for (GLuint i = 0; i < MAX_BINDINGS && (!buffer || buffer->references > 1); i++)
            if (!buffer || indexed_binding(context, target, i)->buffer == buffer)
                buffer_refer(&indexed_binding(context, target, i)->buffer, NULL);
}
