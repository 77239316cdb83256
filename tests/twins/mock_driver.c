/* Preloaded behind glsan, this stands in for what llvmpipe cannot show: extensions that it lacks, a GPU
 * that is late, a lost context. Cases steer it through the "mock" entry points. For one thread only. */
#include "tests/twins/harness.h"
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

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

/* A mesh or task shader is written as a vertex shader, and never runs. */
static GLuint create_shader_program(GLenum type, GLsizei count, const GLchar *const *sources)
{
    bool mesh = type == GL_MESH_SHADER_NV || type == GL_TASK_SHADER_NV;
    return NEXT(glCreateShaderProgramv)(mesh ? GL_VERTEX_SHADER : type, count, sources);
}

static void use_program_stages(GLuint pipeline, GLbitfield stages, GLuint program)
{
    NEXT(glUseProgramStages)(pipeline, stages & ~(GL_MESH_SHADER_BIT_NV | GL_TASK_SHADER_BIT_NV), program);
}

static intptr_t succeed(void)
{
    return 1;
}

/* With MOCK_DEVICE_MEMORY, Zink's large allocations are mapped as a GPU's are. They are never freed. */
static char *device_memory;
static size_t device_used;
#define DEVICE_SIZE ((size_t)1 << 30)

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    if (size < 1 << 20 || !getenv("MOCK_DEVICE_MEMORY"))
        return NEXT(posix_memalign)(memory, alignment, size);
    if (!device_memory)
        device_memory = mmap(NULL, DEVICE_SIZE, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    size = (size + 0xffff) & ~(size_t)0xffff;
    *memory = device_memory + __atomic_fetch_add(&device_used, size, __ATOMIC_RELAXED);
    return device_memory == MAP_FAILED || device_used > DEVICE_SIZE ? ENOMEM : 0;
}

void __libc_free(void *memory); // NOLINT

void free(void *memory)
{
    if (!device_memory || (uintptr_t)memory - (uintptr_t)device_memory >= DEVICE_SIZE)
        __libc_free(memory);
}

/* The names that a program may also link against or find with dlsym. */
#define EXPORT(name, function) __typeof__(function) name __attribute__((alias(#function)))
EXPORT(glBufferStorage, buffer_storage);
EXPORT(glClientWaitSync, client_wait_sync);
EXPORT(glGetQueryObjectuiv, get_query_object);
EXPORT(glCreateShaderProgramv, create_shader_program);
EXPORT(glUseProgramStages, use_program_stages);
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
