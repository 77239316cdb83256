#include "tracker/command/bind.h"
#include "tracker/access/formats.h"
#include "tracker/command/lookup.h"
#include "tracker/command/validate.h"
#include "tracker/findings/finding.h"
#include "tracker/state/feedback.h"

/* NULL when the binding cannot be changed. */
static struct binding *feedback_binding(struct feedback *feedback, GLuint index)
{
    return index < MAX_FEEDBACK_BUFFERS && !feedback->active ? &feedback->bindings[index] : NULL;
}

static unsigned alignment_bit(GLenum target)
{
    return (target == GL_UNIFORM_BUFFER) | (target == GL_SHADER_STORAGE_BUFFER) << 1 |
           (target == GL_TEXTURE_BUFFER) << 2;
}

bool bind_tell_alignment(struct context *context, GLenum query)
{
    unsigned bit =
        alignment_bit(query == GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT          ? GL_UNIFORM_BUFFER
                      : query == GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT ? GL_SHADER_STORAGE_BUFFER
                      : query == GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT        ? GL_TEXTURE_BUFFER
                                                                           : 0);
    if (context)
        context->told_alignments |= bit;
    return context && bit;
}

bool bind_is_refused(const struct context *context, GLenum target, int64_t offset)
{
    return context && UNLIKELY(context->told_alignments) &&
           context->told_alignments & alignment_bit(target) && offset % PORTABLE_ALIGNMENT &&
           !context->traits.no_error;
}

/* False if the call is refused. */
static bool check_portable(struct context *context, GLenum target, const struct buffer *buffer,
                           int64_t offset, struct call call)
{
    if (LIKELY(!host_checks.thorough) || !buffer || !alignment_bit(target) ||
        offset % PORTABLE_ALIGNMENT == 0)
        return true;
    bool accepted = !bind_is_refused(context, target, offset);
    finding_invalid(context, RULE_NONPORTABLE_ALIGNMENT, call, buffer,
                    accepted
                        ? "offset %lld suits this driver, but others ask for a multiple of up to %d"
                        : "offset %lld was refused: the program had asked for the alignment, and was told %d",
                    (long long)offset, PORTABLE_ALIGNMENT);
    return accepted;
}

void buffer_bind(struct context *context, GLenum target, GLuint name, struct call call)
{
    struct buffer **slot = bindings_slot(context, target), *buffer;
    if (!slot)
        finding_unbound(context, call, target);
    else if (buffer_to_attach(context, name, false, call, &buffer))
        buffer_refer(slot, buffer);
    if (slot && !name)
        *bindings_deletion(context, slot) = NULL;
}

static struct binding *binding_point(struct context *context, GLenum target, GLuint index,
                                     uint32_t *alignment)
{
    *alignment = 4;
    if (index >= MAX_BINDINGS)
        return NULL;
    switch (target) {
    case GL_UNIFORM_BUFFER:
        *alignment = context->traits.uniform_alignment;
        return indexed_binding(context, TARGET_UNIFORM, index);
    case GL_SHADER_STORAGE_BUFFER:
        *alignment = context->traits.storage_alignment;
        return indexed_binding(context, TARGET_STORAGE, index);
    case GL_ATOMIC_COUNTER_BUFFER:
        return indexed_binding(context, TARGET_ATOMIC, index);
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
    struct binding *binding = binding_point(context, target, index, &alignment);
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
    if (!check_portable(context, target, buffer, offset, call))
        return NULL;
    binding_set(binding, buffer, offset, size);
    return binding;
}

void buffer_bind_range(struct context *context, GLenum target, GLuint index, GLuint name, int64_t offset,
                       int64_t size, struct call call)
{
    struct binding *binding = bind_indexed(context, target, index, name, offset, size, false, call);
    if (binding)
        buffer_refer(bindings_slot(context, target), binding->buffer);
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

void feedback_attach(struct context *context, GLuint name, GLuint index, GLuint buffer_name, int64_t offset,
                     int64_t size, struct call call)
{
    struct binding *binding = feedback_binding(feedback_obtain(context, name), index);
    struct buffer *buffer;
    if (binding && buffer_to_attach(context, buffer_name, true, call, &buffer) && offset >= 0 && size > 0)
        binding_set(binding, buffer, offset, size);
}

void texture_attach(struct context *context, struct texture *texture, GLenum format, GLuint name,
                    int64_t offset, int64_t size, struct call call)
{
    struct buffer *buffer;
    if (!texture || texture->target != GL_TEXTURE_BUFFER ||
        !buffer_to_attach(context, name, true, call, &buffer) ||
        (buffer && size != WHOLE_BUFFER && !validate_range(context, buffer, offset, size, call)) ||
        !check_portable(context, GL_TEXTURE_BUFFER, buffer, offset, call))
        return;
    binding_set(&texture->source, buffer, offset, size);
    texture->texel_size = format_texel_size(format);
}
