/* Preloaded behind glsan, this stands in for what llvmpipe cannot show: extensions that it lacks, a GPU
 * that is late, a lost context. Cases steer it through the "mock" entry points. For one thread only. */
#include "tests/twins/harness.h"
#include <dlfcn.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static bool stalled, lost;
static GLbitfield storage_flags;
static GLuint nv_fences;

static void stall_gpu(void)
{
    stalled = true;
}

static void lose_context(void)
{
    lost = true;
}

static GLbitfield last_storage_flags(void)
{
    return storage_flags;
}

static void buffer_storage(GLenum target, GLsizeiptr size, const void *data, GLbitfield flags)
{
    storage_flags = flags;
    NEXT(glBufferStorage)(target, size, data, flags);
}

static GLenum client_wait_sync(GLsync sync, GLbitfield flags, GLuint64 timeout)
{
    return stalled ? GL_TIMEOUT_EXPIRED : NEXT(glClientWaitSync)(sync, flags, timeout);
}

static void get_query_object(GLuint query, GLenum name, GLuint *value)
{
    if (!stalled || name == GL_QUERY_RESULT)
        NEXT(glGetQueryObjectuiv)(query, name, value);
    else if (name == GL_QUERY_RESULT_AVAILABLE)
        *value = GL_FALSE;
}

static GLenum reset_status(void)
{
    return lost ? GL_UNKNOWN_CONTEXT_RESET : GL_NO_ERROR;
}

static void gen_fences(GLsizei count, GLuint *fences)
{
    for (GLsizei i = 0; i < count; i++)
        fences[i] = ++nv_fences;
}

static void get_fence(GLuint fence, GLenum name, GLint *value)
{
    (void)fence;
    *value = name == GL_FENCE_STATUS_NV ? GL_TRUE : GL_ALL_COMPLETED_NV;
}

static intptr_t succeed(void)
{
    return 1;
}

/* The names that a program may also link against or find with dlsym. */
#define EXPORT(name, function) __typeof__(function) name __attribute__((alias(#function)))
EXPORT(glBufferStorage, buffer_storage);
EXPORT(glClientWaitSync, client_wait_sync);
EXPORT(glGetQueryObjectuiv, get_query_object);
EXPORT(glGetGraphicsResetStatus, reset_status);
EXPORT(cuGraphicsGLRegisterBuffer, succeed);
EXPORT(clCreateFromGLBuffer, succeed);

__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } entries[] = {
        {"mockStallGpu", stall_gpu},
        {"mockLoseContext", lose_context},
        {"mockStorageFlags", last_storage_flags},
        {"glBufferStorage", buffer_storage},
        {"glClientWaitSync", client_wait_sync},
        {"glGetQueryObjectuiv", get_query_object},
        {"glGetGraphicsResetStatus", reset_status},
        {"glGenFencesNV", gen_fences},
        {"glGetFenceivNV", get_fence},
        {"glSetFenceNV", succeed},
        {"glTestFenceNV", succeed},
        {"glFinishFenceNV", succeed},
        {"glMakeTextureHandleResidentARB", succeed},
        {"glMakeNamedBufferResidentNV", succeed},
        {"glDrawCommandsNV", succeed},
        {"glDrawMeshTasksEXT", succeed},
        {"glDrawMeshTasksIndirectNV", succeed},
        {"glMultiDrawMeshTasksIndirectEXT", succeed},
        {"glBufferStorageMemEXT", succeed},
        {"glSignalSemaphoreEXT", succeed},
        {"eglDupNativeFenceFDANDROID", succeed},
    };
    for (size_t i = 0; i < LENGTH(entries); i++)
        if (strcmp(entries[i].name, name) == 0)
            return entries[i].function;
    return NEXT(eglGetProcAddress)(name);
}
