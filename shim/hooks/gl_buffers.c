/* Buffer names, bindings, storage and transfers. */
#include "shim/hooks/keys.h"
#include "shim/hooks/waits.h"
#include "shim/traps/storage.h"
#include "tracker/command/bind.h"
#include "tracker/command/lifetime.h"
#include "tracker/command/storage.h"
#include "tracker/command/transfer.h"
#include "tracker/memory/store.h"
#include "tracker/state/feedback.h"

HOOK(void, (glGenBuffers, glGenBuffersARB), (GLsizei, count), (GLuint *, buffers))
{
    forward(count, buffers);
    TRACK(buffers_generate(context->group, count, buffers, false));
}

HOOK(void, (glCreateBuffers), (GLsizei, count), (GLuint *, buffers))
{
    forward(count, buffers);
    TRACK(buffers_generate(context->group, count, buffers, true));
}

HOOK(void, (glDeleteBuffers, glDeleteBuffersARB), (GLsizei, count), (const GLuint *, buffers))
{
    TRACK(buffers_delete(context, count, buffers, call));
    for (GLsizei i = 0; UNLIKELY(process_stopped) && buffers && i < count; i++)
        RESCUE_MAP(((struct buffer_key){BY_NAME, buffers[i]}), true);
    forward(count, buffers);
}

HOOK(void, (glBindBuffer, glBindBufferARB), (GLenum, target), (GLuint, buffer))
{
    TRACK(buffer_bind(context, target, buffer, call));
    forward(target, buffer);
}

HOOK(void, (glBindBufferBase, glBindBufferBaseEXT, glBindBufferBaseNV), (GLenum, target), (GLuint, index),
     (GLuint, buffer))
{
    TRACK(buffer_bind_range(context, target, index, buffer, 0, WHOLE_BUFFER, call));
    forward(target, index, buffer);
}

static OUT_OF_LINE void bind_range(struct call call, PFNGLBINDBUFFERRANGEPROC forward, GLenum target,
                                   GLuint index, GLuint buffer, GLintptr offset, GLsizeiptr size)
{
    TRACK(buffer_bind_range(context, target, index, buffer, offset, size, call));
    forward(target, index, buffer, offset, bind_is_refused(current_context(), target, offset) ? 0 : size);
}

HOOK(void, (glBindBufferRange, glBindBufferRangeEXT, glBindBufferRangeNV), (GLenum, target), (GLuint, index),
     (GLuint, buffer), (GLintptr, offset), (GLsizeiptr, size))
{
    struct context *current = current_context();
    if (LIKELY(current && target == GL_UNIFORM_BUFFER &&
               bindings_slide_uniforms(current, index, buffer, offset, size)))
        forward(target, index, buffer, offset, size);
    else
        bind_range(call, forward, target, index, buffer, offset, size);
}

HOOK(void, (glBindBufferOffsetEXT, glBindBufferOffsetNV), (GLenum, target), (GLuint, index), (GLuint, buffer),
     (GLintptr, offset))
{
    TRACK(buffer_bind_range(context, target, index, buffer, offset, WHOLE_BUFFER, call));
    forward(target, index, buffer, offset);
}

HOOK(void, (glBindBuffersBase), (GLenum, target), (GLuint, first), (GLsizei, count),
     (const GLuint *, buffers))
{
    TRACK(buffers_bind_ranges(context, target, first, count, buffers, NULL, NULL, call));
    forward(target, first, count, buffers);
}

HOOK(void, (glBindBuffersRange), (GLenum, target), (GLuint, first), (GLsizei, count),
     (const GLuint *, buffers), (const GLintptr *, offsets), (const GLsizeiptr *, sizes))
{
    TRACK(buffers_bind_ranges(context, target, first, count, buffers, offsets, sizes, call));
    GLsizei done = 0;
    for (GLsizei i = 0; UNLIKELY(host_checks.thorough) && buffers && offsets && sizes && i < count; i++) {
        if (!bind_is_refused(current_context(), target, offsets[i]))
            continue;
        forward(target, first + done, i - done, buffers + done, offsets + done, sizes + done);
        forward(target, first + i, 1, buffers + i, offsets + i, &(GLsizeiptr){0});
        done = i + 1;
    }
    forward(target, first + done, count - done, buffers + done, offsets + done, sizes + done);
}

static void immutable(struct call call, void (*forward)(GLuint, GLsizeiptr, const void *, GLbitfield),
                      struct buffer_key key, GLsizeiptr size, const void *data, GLbitfield flags)
{
    bool supplies = false, adopted = false;
    TRACK(flags = storage_immutable(context, key, size, data, flags, call);
          supplies = process_traps && size > 0 && store_is_wanted(context, buffer_peek(context, key)));
    RESCUE_MAP(key, true);
    storage_supply_begin(supplies ? size : 0, flags);
    forward(key.value, size, data, flags);
    void *pages = storage_supply_end();
    if (pages)
        TRACK(adopted = store_adopt(buffer_peek(context, key), pages));
    if (pages && !adopted)
        host_release_storage(pages);
}

BUFFER_HOOKS(void, immutable, (glBufferStorage, glBufferStorageEXT), (glNamedBufferStorage),
             (glNamedBufferStorageEXT), (size, data, flags), (GLsizeiptr, size), (const void *, data),
             (GLbitfield, flags))

static void mutable(struct call call, void (*forward)(GLuint, GLsizeiptr, const void *, GLenum),
                    struct buffer_key key, GLsizeiptr size, const void *data, GLenum usage)
{
    TRACK(storage_mutable(context, key, size, data, usage, call));
    RESCUE_MAP(key, true);
    forward(key.value, size, data, usage);
}

BUFFER_HOOKS(void, mutable, (glBufferData, glBufferDataARB), (glNamedBufferData), (glNamedBufferDataEXT),
             (size, data, usage), (GLsizeiptr, size), (const void *, data), (GLenum, usage))

static void upload(struct call call, void (*forward)(GLuint, GLintptr, GLsizeiptr, const void *),
                   struct buffer_key key, GLintptr offset, GLsizeiptr size, const void *data)
{
    COMMAND((key.value, offset, size, data), transfer_upload(context, key, offset, size, data, call));
}

BUFFER_HOOKS(void, upload, (glBufferSubData, glBufferSubDataARB), (glNamedBufferSubData),
             (glNamedBufferSubDataEXT), (offset, size, data), (GLintptr, offset), (GLsizeiptr, size),
             (const void *, data))

static void download(struct call call, void (*forward)(GLuint, GLintptr, GLsizeiptr, void *),
                     struct buffer_key key, GLintptr offset, GLsizeiptr size, void *data)
{
    bool valid = false;
    TRACK(valid = transfer_download(context, key, offset, size, call));
    uint64_t start = clock_ns();
    forward(key.value, offset, size, data);
    if (valid)
        TRACK(transfer_downloaded(context, key, offset, size, waits_since(start)));
}

BUFFER_HOOKS(void, download, (glGetBufferSubData, glGetBufferSubDataARB), (glGetNamedBufferSubData),
             (glGetNamedBufferSubDataEXT), (offset, size, data), (GLintptr, offset), (GLsizeiptr, size),
             (void *, data))

static void copy(struct call call, void (*forward)(GLuint, GLuint, GLintptr, GLintptr, GLsizeiptr),
                 struct buffer_key from, GLuint to, GLintptr from_offset, GLintptr to_offset, GLsizeiptr size)
{
    COMMAND(
        (from.value, to, from_offset, to_offset, size),
        transfer_copy(context, from, (struct buffer_key){from.by, to}, from_offset, to_offset, size, call));
}

BUFFER_HOOKS(void, copy, (glCopyBufferSubData, glCopyBufferSubDataNV), (glCopyNamedBufferSubData),
             (glNamedCopyBufferSubDataEXT), (to, from_offset, to_offset, size), (GLuint, to),
             (GLintptr, from_offset), (GLintptr, to_offset), (GLsizeiptr, size))

static void clear_all(struct call call, void (*forward)(GLuint, GLenum, GLenum, GLenum, const void *),
                      struct buffer_key key, GLenum texel, GLenum format, GLenum type, const void *data)
{
    COMMAND((key.value, texel, format, type, data),
            transfer_clear(context, key, texel, 0, WHOLE_BUFFER, call));
}

BUFFER_HOOKS(void, clear_all, (glClearBufferData), (glClearNamedBufferData), (glClearNamedBufferDataEXT),
             (texel, format, type, data), (GLenum, texel), (GLenum, format), (GLenum, type),
             (const void *, data))

static void clear_part(struct call call,
                       void (*forward)(GLuint, GLenum, GLintptr, GLsizeiptr, GLenum, GLenum, const void *),
                       struct buffer_key key, GLenum texel, GLintptr offset, GLsizeiptr size, GLenum format,
                       GLenum type, const void *data)
{
    COMMAND((key.value, texel, offset, size, format, type, data),
            transfer_clear(context, key, texel, offset, given_size(size), call));
}

BUFFER_HOOKS(void, clear_part, (glClearBufferSubData), (glClearNamedBufferSubData),
             (glClearNamedBufferSubDataEXT), (texel, offset, size, format, type, data), (GLenum, texel),
             (GLintptr, offset), (GLsizeiptr, size), (GLenum, format), (GLenum, type), (const void *, data))

HOOK(void, (glInvalidateBufferData), (GLuint, buffer))
{
    TRACK(transfer_invalidate(context, buffer, 0, WHOLE_BUFFER, call));
    forward(buffer);
}

HOOK(void, (glInvalidateBufferSubData), (GLuint, buffer), (GLintptr, offset), (GLsizeiptr, size))
{
    TRACK(transfer_invalidate(context, buffer, offset, given_size(size), call));
    forward(buffer, offset, size);
}

/* Whether the answer holds the READ bit that glsan added to the storage. */
static bool hides_read_bit(struct call call, struct buffer_key key, GLenum what)
{
    bool hides = false;
    TRACK(const struct buffer *buffer = buffer_find(context, key, call);
          hides = buffer && buffer->read_bit_added);
    return hides && what == GL_BUFFER_STORAGE_FLAGS;
}

static void get_integer(struct call call, void (*forward)(GLuint, GLenum, GLint *), struct buffer_key key,
                        GLenum what, GLint *value)
{
    bool hides = hides_read_bit(call, key, what);
    forward(key.value, what, value);
    if (hides)
        *value &= ~GL_MAP_READ_BIT;
}

BUFFER_HOOKS(void, get_integer, (glGetBufferParameteriv, glGetBufferParameterivARB),
             (glGetNamedBufferParameteriv), (glGetNamedBufferParameterivEXT), (what, value), (GLenum, what),
             (GLint *, value))

static void get_long(struct call call, void (*forward)(GLuint, GLenum, GLint64 *), struct buffer_key key,
                     GLenum what, GLint64 *value)
{
    bool hides = hides_read_bit(call, key, what);
    forward(key.value, what, value);
    if (hides)
        *value &= ~GL_MAP_READ_BIT;
}

BUFFER_HOOK(void, get_long, (glGetBufferParameteri64v), BY_TARGET, (what, value), (GLenum, what),
            (GLint64 *, value))
BUFFER_HOOK(void, get_long, (glGetNamedBufferParameteri64v), BY_NAME, (what, value), (GLenum, what),
            (GLint64 *, value))

HOOK(void, (glBindTransformFeedback, glBindTransformFeedbackNV), (GLenum, target), (GLuint, feedback))
{
    if (target == GL_TRANSFORM_FEEDBACK)
        TRACK_LOCAL(feedback_bind(context, feedback));
    forward(target, feedback);
}

HOOK(void, (glDeleteTransformFeedbacks, glDeleteTransformFeedbacksNV), (GLsizei, count),
     (const GLuint *, feedbacks))
{
    TRACK(feedbacks_delete(context, count, feedbacks));
    forward(count, feedbacks);
}

HOOK(void, (glTransformFeedbackBufferBase), (GLuint, feedback), (GLuint, index), (GLuint, buffer))
{
    TRACK(feedback_attach(context, feedback, index, buffer, 0, WHOLE_BUFFER, call));
    forward(feedback, index, buffer);
}

HOOK(void, (glTransformFeedbackBufferRange), (GLuint, feedback), (GLuint, index), (GLuint, buffer),
     (GLintptr, offset), (GLsizeiptr, size))
{
    TRACK(feedback_attach(context, feedback, index, buffer, offset, size, call));
    forward(feedback, index, buffer, offset, size);
}

HOOK(void, (glBeginTransformFeedback, glBeginTransformFeedbackEXT, glBeginTransformFeedbackNV),
     (GLenum, mode))
{
    TRACK_LOCAL(feedback_begin(context->feedback));
    forward(mode);
}

HOOK(void, (glEndTransformFeedback, glEndTransformFeedbackEXT, glEndTransformFeedbackNV))
{
    TRACK_LOCAL(context->feedback->active = context->feedback->paused = false);
    forward();
}

HOOK(void, (glPauseTransformFeedback, glPauseTransformFeedbackNV))
{
    TRACK_LOCAL(context->feedback->paused = context->feedback->active);
    forward();
}

HOOK(void, (glResumeTransformFeedback, glResumeTransformFeedbackNV))
{
    TRACK_LOCAL(context->feedback->paused = false);
    forward();
}
