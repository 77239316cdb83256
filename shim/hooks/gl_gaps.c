/* Ways to reach a buffer or to learn of completion that glsan cannot follow. Each is counted under coverage,
 * and takes away the grounds for an error. Each row gives the names, the reason, what else follows, the
 * arguments and their parameters. */
#include "shim/loader/hook.h"
#include "tracker/command/storage.h"
#include "tracker/command/sync.h"
#include "tracker/state/texture.h"

#define GAP(type, names, reason, statement, arguments, ...)   \
    HOOK(type, names, __VA_ARGS__)                            \
    {                                                         \
        TRACK(host_unchecked(UNCHECKED_##reason); statement); \
        return forward arguments;                             \
    }

#define NOTHING (void)0
#define SHARES(by, buffer) storage_share(buffer_peek(context, (struct buffer_key){by, buffer}))
#define HIDES_PROOFS context->group->hidden_proofs = true

static void share_texture(struct context *context, GLuint name)
{
    const struct texture *texture = names_find(&context->group->textures, name);
    storage_share(texture ? texture->source.buffer : NULL);
}

#define SEMAPHORE                                                                                    \
    (GLuint, semaphore), (GLuint, buffer_count), (const GLuint *, buffers), (GLuint, texture_count), \
        (const GLuint *, textures), (const GLenum *, layouts)
#define MEMORY (GLsizeiptr, size), (GLuint, memory), (GLuint64, offset)
#define EXTERNAL (GLintptr, offset), (GLsizeiptr, size), (void *, client), (GLbitfield, flags)
#define BINDLESS_DRAWS (const void *, commands), (GLsizei, count), (GLsizei, stride), (GLint, buffers)
#define COUNTED_DRAWS \
    (const void *, commands), (GLsizei, count), (GLsizei, most), (GLsizei, stride), (GLint, buffers)
#define STATES \
    (const GLsizei *, sizes), (const GLuint *, states), (const GLuint *, framebuffers), (GLuint, count)

// clang-format off
GAP(GLuint64, (glGetTextureHandleARB, glGetTextureHandleNV, glGetTextureHandleIMG), BINDLESS, NOTHING, (texture), (GLuint, texture))
GAP(GLuint64, (glGetTextureSamplerHandleARB, glGetTextureSamplerHandleNV, glGetTextureSamplerHandleIMG), BINDLESS, NOTHING,
    (texture, sampler), (GLuint, texture), (GLuint, sampler))
GAP(GLuint64, (glGetImageHandleARB, glGetImageHandleNV), BINDLESS, share_texture(context, texture), (texture, level, layered, layer, format),
    (GLuint, texture), (GLint, level), (GLboolean, layered), (GLint, layer), (GLenum, format))
GAP(void, (glMakeTextureHandleResidentARB, glMakeTextureHandleResidentNV), BINDLESS, NOTHING, (handle), (GLuint64, handle))
GAP(void, (glMakeImageHandleResidentARB, glMakeImageHandleResidentNV), BINDLESS, NOTHING, (handle, access), (GLuint64, handle), (GLenum, access))
GAP(void, (glMakeBufferResidentNV), BINDLESS, SHARES(BY_TARGET, target), (target, access), (GLenum, target), (GLenum, access))
GAP(void, (glMakeNamedBufferResidentNV), BINDLESS, SHARES(BY_NAME, buffer), (buffer, access), (GLuint, buffer), (GLenum, access))
GAP(void, (glBufferAddressRangeNV), BINDLESS, NOTHING, (what, index, address, size), (GLenum, what), (GLuint, index), (GLuint64, address), (GLsizeiptr, size))
GAP(void, (glMultiDrawArraysIndirectBindlessNV), BINDLESS, NOTHING, (mode, commands, count, stride, buffers), (GLenum, mode), BINDLESS_DRAWS)
GAP(void, (glMultiDrawElementsIndirectBindlessNV), BINDLESS, NOTHING, (mode, type, commands, count, stride, buffers),
    (GLenum, mode), (GLenum, type), BINDLESS_DRAWS)
GAP(void, (glMultiDrawArraysIndirectBindlessCountNV), BINDLESS, NOTHING, (mode, commands, count, most, stride, buffers), (GLenum, mode), COUNTED_DRAWS)
GAP(void, (glMultiDrawElementsIndirectBindlessCountNV), BINDLESS, NOTHING, (mode, type, commands, count, most, stride, buffers),
    (GLenum, mode), (GLenum, type), COUNTED_DRAWS)

GAP(void, (glBufferStorageMemEXT), VULKAN_INTEROP, SHARES(BY_TARGET, target), (target, size, memory, offset), (GLenum, target), MEMORY)
GAP(void, (glNamedBufferStorageMemEXT), VULKAN_INTEROP, SHARES(BY_NAME, buffer), (buffer, size, memory, offset), (GLuint, buffer), MEMORY)
GAP(void, (glImportMemoryFdEXT), VULKAN_INTEROP, NOTHING, (memory, size, kind, fd), (GLuint, memory), (GLuint64, size), (GLenum, kind), (GLint, fd))
GAP(void, (glWaitSemaphoreEXT), VULKAN_INTEROP, NOTHING, (semaphore, buffer_count, buffers, texture_count, textures, layouts), SEMAPHORE)
GAP(void, (glSignalSemaphoreEXT), VULKAN_INTEROP, HIDES_PROOFS, (semaphore, buffer_count, buffers, texture_count, textures, layouts), SEMAPHORE)
GAP(void, (glSignalVkSemaphoreNV, glSignalVkFenceNV), VULKAN_INTEROP, HIDES_PROOFS, (handle), (GLuint64, handle))

GAP(void *, (clCreateFromGLBuffer), COMPUTE_INTEROP, SHARES(BY_NAME, buffer); HIDES_PROOFS, (compute, flags, buffer, error),
    (void *, compute), (uint64_t, flags), (GLuint, buffer), (int *, error))
GAP(int, (clEnqueueAcquireGLObjects), COMPUTE_INTEROP, HIDES_PROOFS, (queue, count, objects, event_count, events, event),
    (void *, queue), (unsigned, count), (const void *, objects), (unsigned, event_count), (const void *, events), (void *, event))
GAP(int, (cuGraphicsGLRegisterBuffer, cudaGraphicsGLRegisterBuffer), COMPUTE_INTEROP, SHARES(BY_NAME, buffer); HIDES_PROOFS,
    (resource, buffer, flags), (void *, resource), (GLuint, buffer), (unsigned, flags))
GAP(int, (cuGraphicsGLRegisterImage, cudaGraphicsGLRegisterImage), COMPUTE_INTEROP, HIDES_PROOFS,
    (resource, image, target, flags), (void *, resource), (GLuint, image), (GLenum, target), (unsigned, flags))

GAP(void, (glBufferStorageExternalEXT), VENDOR_EXTENSION, SHARES(BY_TARGET, target), (target, offset, size, client, flags), (GLenum, target), EXTERNAL)
GAP(void, (glNamedBufferStorageExternalEXT), VENDOR_EXTENSION, SHARES(BY_NAME, buffer), (buffer, offset, size, client, flags), (GLuint, buffer), EXTERNAL)
GAP(void, (glBufferAttachMemoryNV), VENDOR_EXTENSION, SHARES(BY_TARGET, target), (target, memory, offset), (GLenum, target), (GLuint, memory), (GLuint64, offset))
GAP(void, (glNamedBufferAttachMemoryNV), VENDOR_EXTENSION, SHARES(BY_NAME, buffer), (buffer, memory, offset), (GLuint, buffer), (GLuint, memory), (GLuint64, offset))
GAP(void, (glMulticastBufferSubDataNV, glLGPUNamedBufferSubDataNVX), VENDOR_EXTENSION, SHARES(BY_NAME, buffer), (gpus, buffer, offset, size, data),
    (GLbitfield, gpus), (GLuint, buffer), (GLintptr, offset), (GLsizeiptr, size), (const void *, data))
GAP(void, (glMulticastCopyBufferSubDataNV), VENDOR_EXTENSION, SHARES(BY_NAME, to), (gpu, gpus, from, to, from_offset, to_offset, size),
    (GLuint, gpu), (GLbitfield, gpus), (GLuint, from), (GLuint, to), (GLintptr, from_offset), (GLintptr, to_offset), (GLsizeiptr, size))
GAP(void, (glUniformBufferEXT), VENDOR_EXTENSION, NOTHING, (program, location, buffer), (GLuint, program), (GLint, location), (GLuint, buffer))
GAP(void, (glDrawCommandsNV), VENDOR_EXTENSION, NOTHING, (mode, buffer, offsets, sizes, count),
    (GLenum, mode), (GLuint, buffer), (const GLintptr *, offsets), (const GLsizei *, sizes), (GLuint, count))
GAP(void, (glDrawCommandsAddressNV), VENDOR_EXTENSION, NOTHING, (mode, addresses, sizes, count),
    (GLenum, mode), (const GLuint64 *, addresses), (const GLsizei *, sizes), (GLuint, count))
GAP(void, (glDrawCommandsStatesNV), VENDOR_EXTENSION, NOTHING, (buffer, offsets, sizes, states, framebuffers, count),
    (GLuint, buffer), (const GLintptr *, offsets), STATES)
GAP(void, (glDrawCommandsStatesAddressNV), VENDOR_EXTENSION, NOTHING, (addresses, sizes, states, framebuffers, count), (const GLuint64 *, addresses), STATES)
GAP(void, (glSignalSemaphoreui64NVX), VENDOR_EXTENSION, HIDES_PROOFS, (gpu, count, semaphores, values),
    (GLuint, gpu), (GLsizei, count), (const GLuint *, semaphores), (const GLuint64 *, values))
GAP(void, (glBindVideoCaptureStreamBufferNV), VENDOR_EXTENSION, SHARES(BY_TARGET, GL_VIDEO_BUFFER_NV), (slot, stream, region, offset),
    (GLuint, slot), (GLuint, stream), (GLenum, region), (GLintptr, offset))
GAP(GLuint, (glAsyncCopyBufferSubDataNVX), VENDOR_EXTENSION, SHARES(BY_NAME, to); HIDES_PROOFS,
    (wait_count, waits, wait_values, gpu, gpus, from, to, from_offset, to_offset, size, signal_count, signals, signal_values),
    (GLsizei, wait_count), (const GLuint *, waits), (const GLuint64 *, wait_values), (GLuint, gpu), (GLbitfield, gpus),
    (GLuint, from), (GLuint, to), (GLintptr, from_offset), (GLintptr, to_offset), (GLsizeiptr, size),
    (GLsizei, signal_count), (const GLuint *, signals), (const GLuint64 *, signal_values))
GAP(void, (glCallCommandListNV), VENDOR_EXTENSION, NOTHING, (list), (GLuint, list))
// clang-format on

static GLsync imported(GLsync sync, enum unchecked reason)
{
    TRACK(host_unchecked(reason); if (sync) sync_replace(&context->group->syncs, (uintptr_t)sync));
    return sync;
}

HOOK(GLsync, (glImportSyncEXT), (GLenum, kind), (GLintptr, handle), (GLbitfield, flags))
{
    return imported(forward(kind, handle, flags), UNCHECKED_VENDOR_EXTENSION);
}

HOOK(GLsync, (glCreateSyncFromCLeventARB), (void *, compute), (void *, event), (GLbitfield, flags))
{
    return imported(forward(compute, event, flags), UNCHECKED_COMPUTE_INTEROP);
}
