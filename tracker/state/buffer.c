#include "tracker/state/buffer.h"
#include "tracker/feedback.h"
#include "tracker/finding.h"
#include "tracker/map_state.h"
#include "tracker/mapping.h"
#include "tracker/stale.h"
#include "tracker/state/vertex_array.h"
#include "tracker/storage.h"

enum { LABEL_SIZE = sizeof((struct finding *)0)->label, MAX_STREAM_RECORDS = 1024 };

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

static struct buffer **target_slot(struct context *context, GLenum target)
{
    if (target == GL_ELEMENT_ARRAY_BUFFER)
        return &context->vertex_array->elements;
    for (size_t i = 0; i < TARGET_COUNT; i++)
        if (targets[i] == target)
            return &context->bound[i];
    return NULL;
}

GLenum buffer_bound_target(const struct context *context, const struct buffer *buffer)
{
    for (size_t i = 0; i < TARGET_FEEDBACK; i++)
        if (context->bound[i] == buffer)
            return targets[i];
    return context->vertex_array->elements == buffer ? GL_ELEMENT_ARRAY_BUFFER : 0;
}

static void free_label(struct buffer *buffer)
{
    if (buffer->label)
        host_free(buffer->label, strlen(buffer->label) + 1);
    buffer->label = NULL;
}

void buffer_refer(struct buffer **slot, struct buffer *buffer)
{
    struct buffer *old = *slot;
    if (buffer)
        buffer->references++;
    *slot = buffer;
    if (old && !--old->references) {
        storage_release(old);
        free_label(old);
        map_state_free(old);
        host_free(old, sizeof *old);
    }
}

void buffer_report_stream(struct buffer *buffer)
{
    struct group *group = buffer->group;
    bool streams = buffer->streamed && (buffer->watch == WATCH_FLIGHT || buffer->streamed > buffer->size);
    if (!buffer->creation || !(streams || buffer->orphanings) || group->stream_records >= MAX_STREAM_RECORDS)
        return;
    group->stream_records++;
    map_state_wake(buffer);
    uint64_t swaps = group->frame - buffer->first_frame;
    struct stream_record record = {
        .id = buffer->id,
        .size = buffer->size,
        .frames = swaps ? swaps : greater((uint32_t)group->fences - buffer->first_fence, 1),
        .bytes = buffer->streamed,
        .peak_flight = lesser(greater(buffer->flight->peak, buffer->flight->bytes), buffer->size),
        .blocked_ns = buffer->flight->blocked_ns,
        .orphanings = buffer->orphanings,
        .name = buffer->name,
        .persistent = buffer->mapping->was_persistent,
        .creation = buffer->creation->frames[0],
    };
    if (buffer->label)
        memcpy(record.label, buffer->label, strlen(buffer->label));
    host_report_stream(&record);
}

void buffer_unname(void *object, void *unused)
{
    (void)unused;
    struct buffer *buffer = map_state_wake(object);
    stale_end(buffer);
    mapping_conclude(buffer);
    mapping_end(buffer);
    buffer_report_stream(buffer);
    __atomic_store_n(&buffer->deleted, true, __ATOMIC_RELAXED);
    buffer_refer(&buffer, NULL);
}

ALWAYS_INLINE struct buffer *buffer_named(struct group *group, GLuint name)
{
    return map_state_wake(names_find(&group->buffers, name));
}

static struct buffer *reserve_name(struct group *group, GLuint name)
{
    static uint64_t last_id;
    struct buffer *buffer = names_obtain(&group->buffers, name, sizeof *buffer);
    if (!buffer->references) {
        map_state_init(buffer);
        buffer->group = group;
        buffer->name = name;
        buffer->references = 1;
        buffer->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
        buffer->flags = MUTABLE_FLAGS;
    }
    return buffer;
}

void buffers_generate(struct context *context, GLsizei count, const GLuint *names, bool create)
{
    for (GLsizei i = 0; names && i < count; i++)
        if (names[i])
            reserve_name(context->group, names[i])->created |= create;
}

bool buffer_to_attach(struct context *context, GLuint name, bool must_exist, struct call call,
                      struct buffer **buffer)
{
    struct group *group = context->group;
    *buffer = buffer_named(group, name);
    if (LIKELY(!name || (*buffer && (*buffer)->created)))
        return true;
    if (!*buffer && group->partial) {
        *buffer = reserve_name(group, name);
        (*buffer)->unknown = true;
    } else if (*buffer ? must_exist : must_exist || context->traits.core) {
        finding_invalid(context, RULE_NO_BUFFER, call, NULL,
                        *buffer
                            ? "%u came from glGenBuffers, and is no buffer until it has been bound"
                            : "%u is not the name of a buffer: it was never generated, or has been deleted",
                        name);
        return false;
    }
    *buffer = reserve_name(group, name);
    return (*buffer)->created = true;
}

struct buffer *buffer_peek(struct context *context, struct buffer_key key)
{
    if (key.by != BY_TARGET)
        return buffer_named(context->group, key.value);
    struct buffer **slot = target_slot(context, key.value);
    return slot ? *slot : NULL;
}

struct buffer *buffer_resolve(struct context *context, struct buffer_key key, struct call call)
{
    struct buffer *buffer;
    if (key.by == BY_TARGET) {
        struct buffer **slot = target_slot(context, key.value);
        buffer = slot ? *slot : NULL;
        if (!buffer)
            finding_invalid(context, RULE_NO_BUFFER, call, NULL,
                            slot ? "no buffer is bound to target 0x%04X" : "0x%04X is not a buffer target",
                            key.value);
    } else if (!buffer_to_attach(context, key.value, key.by == BY_NAME, call, &buffer)) {
        return NULL;
    } else if (!buffer) {
        finding_invalid(context, RULE_NO_BUFFER, call, NULL, "0 is not the name of a buffer");
    }
    return buffer;
}

struct buffer *buffer_find(struct context *context, struct buffer_key key, struct call call)
{
    struct buffer *buffer = buffer_resolve(context, key, call);
    return buffer && !buffer->unknown ? buffer : NULL;
}

static void unbind_from(struct binding *bindings, size_t count, const struct buffer *buffer)
{
    for (size_t i = 0; i < count && buffer->references > 1; i++)
        if (bindings[i].buffer == buffer)
            buffer_refer(&bindings[i].buffer, NULL);
}

void buffers_delete(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei n = 0; names && n < count; n++) {
        struct buffer *buffer = names_take(&context->group->buffers, names[n]);
        if (!buffer)
            continue;
        for (size_t i = 0; i < TARGET_COUNT; i++)
            if (context->bound[i] == buffer)
                buffer_refer(&context->bound[i], NULL);
        vertex_array_detach(context->vertex_array, buffer);
        unbind_from(context->feedback->bindings, MAX_FEEDBACK_BUFFERS, buffer);
        unbind_from(context->uniforms, MAX_BINDINGS, buffer);
        unbind_from(context->storage, MAX_BINDINGS, buffer);
        unbind_from(context->atomics, MAX_BINDINGS, buffer);
        buffer_unname(buffer, NULL);
    }
}

void buffer_set_label(struct context *context, GLuint name, const char *label, size_t length)
{
    struct buffer *buffer = buffer_named(context->group, name);
    if (!buffer)
        return;
    free_label(buffer);
    length = label ? strnlen(label, lesser(length, LABEL_SIZE - 1)) : 0;
    if (length)
        buffer->label = memcpy(host_alloc(length + 1), label, length);
}

void buffer_bind(struct context *context, GLenum target, GLuint name, struct call call)
{
    struct buffer **slot = target_slot(context, target), *buffer;
    if (!slot)
        finding_invalid(context, RULE_NO_BUFFER, call, NULL, "0x%04X is not a buffer target", target);
    else if (buffer_to_attach(context, name, false, call, &buffer))
        buffer_refer(slot, buffer);
}

void binding_set(struct binding *binding, struct buffer *buffer, uint64_t offset, uint64_t size)
{
    buffer_refer(&binding->buffer, buffer);
    binding->offset = offset;
    binding->size = size;
}

static struct binding *indexed_binding(struct context *context, GLenum target, GLuint index,
                                       uint32_t *alignment)
{
    *alignment = 4;
    if (index >= MAX_BINDINGS)
        return NULL;
    switch (target) {
    case GL_UNIFORM_BUFFER:
        *alignment = context->traits.uniform_alignment;
        return &context->uniforms[index];
    case GL_SHADER_STORAGE_BUFFER:
        *alignment = context->traits.storage_alignment;
        return &context->storage[index];
    case GL_ATOMIC_COUNTER_BUFFER:
        return &context->atomics[index];
    case GL_TRANSFORM_FEEDBACK_BUFFER:
        return feedback_binding(context->feedback, index);
    default:
        return NULL;
    }
}

/* Returns the binding that was set, or NULL if the call fails. */
static struct binding *bind_indexed(struct context *context, GLenum target, GLuint index, GLuint name,
                                    int64_t offset, int64_t size, bool must_exist, struct call call)
{
    uint32_t alignment;
    struct binding *binding = indexed_binding(context, target, index, &alignment);
    struct buffer *buffer;
    if (!binding || !buffer_to_attach(context, name, must_exist, call, &buffer))
        return NULL;
    if (buffer && (offset < 0 || size <= 0 || offset & (alignment - 1))) {
        finding_invalid(
            context, RULE_RANGE_OUT_OF_BOUNDS, call, buffer,
            "offset %lld and size %lld cannot be bound: the size must be positive, and the offset a "
            "multiple of %u that is not negative",
            (long long)offset, (long long)size, alignment);
        return NULL;
    }
    binding_set(binding, buffer, offset, size);
    return binding;
}

void buffer_bind_range(struct context *context, GLenum target, GLuint index, GLuint name, int64_t offset,
                       int64_t size, struct call call)
{
    struct binding *binding = bind_indexed(context, target, index, name, offset, size, false, call);
    if (binding)
        buffer_refer(target_slot(context, target), binding->buffer);
}

void buffers_bind_ranges(struct context *context, GLenum target, GLuint first, GLsizei count,
                         const GLuint *names, const GLintptr *offsets, const GLsizeiptr *sizes,
                         struct call call)
{
    if (count < 0 || (uint64_t)first + count > MAX_BINDINGS)
        return;
    for (GLsizei i = 0; i < count; i++) {
        bool ranged = names && offsets && sizes;
        bind_indexed(context, target, first + i, names ? names[i] : 0, ranged ? offsets[i] : 0,
                     ranged ? sizes[i] : WHOLE_BUFFER, true, call);
    }
}
