/* A context's binding points for buffers. */
#ifndef TRACKER_STATE_BINDINGS_H
#define TRACKER_STATE_BINDINGS_H

#include "tracker/state/buffer.h"
#include "tracker/state/context.h"

enum target {
    TARGET_ARRAY,
    TARGET_COPY_READ,
    TARGET_COPY_WRITE,
    TARGET_PACK,
    TARGET_UNPACK,
    TARGET_DRAW_INDIRECT,
    TARGET_DISPATCH_INDIRECT,
    TARGET_PARAMETER,
    TARGET_QUERY,
    TARGET_TEXTURE,
    TARGET_UNIFORM,
    TARGET_STORAGE,
    TARGET_ATOMIC,
    TARGET_FEEDBACK,
    TARGET_PINNED,
    TARGET_VIDEO,
    TARGET_COUNT
};

/* A size that stands for all of the buffer, and the program's own size, which must not be taken for it. */
#define WHOLE_BUFFER INT64_MAX
static inline int64_t given_size(int64_t size)
{
    return size - (size == WHOLE_BUFFER);
}

/* The most that GL lets a driver ask of a binding's offset. */
enum { PORTABLE_ALIGNMENT = 256 };

struct binding {
    struct buffer *buffer;
    uint64_t offset, size;
    const struct stack *deletion; /* of its buffer, if that is why it has none */
};

struct bindings {
    struct buffer *targets[TARGET_COUNT];
    const struct stack *deletions[TARGET_COUNT]; /* as in a binding */
    struct binding indexed[TARGET_FEEDBACK - TARGET_UNIFORM][MAX_BINDINGS];
};

static inline struct buffer *bound_buffer(const struct context *context, enum target target)
{
    return context->bindings->targets[target];
}

/* For uniform blocks, storage blocks and atomic counters. */
static inline struct binding *indexed_binding(const struct context *context, enum target target, GLuint index)
{
    return &context->bindings->indexed[target - TARGET_UNIFORM][index];
}

void binding_set(struct binding *binding, struct buffer *buffer, uint64_t offset, uint64_t size);
void bindings_set(struct context *context, enum target target, struct buffer *buffer);
/* Where a target keeps its buffer; NULL for an enum that is no target. */
struct buffer **bindings_slot(struct context *context, GLenum target);
/* For such a slot that is empty: the deletion that made it so, or NULL. */
const struct stack **bindings_deletion(struct context *context, struct buffer **slot);
const char *bindings_target_name(GLenum target);
/* A target that the buffer is bound to, or 0. */
GLenum buffer_bound_target(const struct context *context, const struct buffer *buffer);
/* Unbinds one buffer from every binding point, or all of them for NULL. */
void bindings_detach(struct context *context, const struct buffer *buffer);

/* Needs no lock: moves a uniform binding inside the buffer that it has. False if there is more to do. */
static inline bool bindings_slide_uniforms(struct context *context, GLuint index, GLuint name, int64_t offset,
                                           int64_t size)
{
    if (UNLIKELY(index >= MAX_BINDINGS || size <= 0 || host_checks.thorough ||
                 offset & (INT64_MIN | (context->traits.uniform_alignment - 1))))
        return false;
    struct binding *binding = indexed_binding(context, TARGET_UNIFORM, index);
    const struct buffer *buffer = binding->buffer;
    if (UNLIKELY(!buffer || buffer != bound_buffer(context, TARGET_UNIFORM) || buffer->name != name ||
                 __atomic_load_n(&buffer->deleted, __ATOMIC_RELAXED)))
        return false;
    binding->offset = offset;
    binding->size = size;
    return true;
}

#endif
