/* What glsan cannot follow is listed when a program uses it, and gives no error. Here the "buggy" twin is
 * the one that uses the feature. */
#include "tests/twins/streaming.h"
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Loaders look up every name, so only the call counts as a use. */
#define CALLING(id, reason, function, ...)                         \
    TWIN(id, .lists = reason, .mock = true)                        \
    {                                                              \
        struct mapped buffer = map_vertices(REGION);               \
        __typeof__(&function) entry = LOOKUP(function, #function); \
        draw_then_overwrite(buffer, false);                        \
        if (bug)                                                   \
            entry(__VA_ARGS__);                                    \
    }                                                              \
    struct twin

CALLING(bindless_texture, "bindless", glMakeTextureHandleResidentARB, 1);
CALLING(resident_buffer, "bindless", glMakeNamedBufferResidentNV, buffer.id, GL_READ_ONLY);
CALLING(command_list, "vendor-extension", glDrawCommandsNV, GL_POINTS, buffer.id, (GLintptr[]){0},
        (GLsizei[]){0}, 1);
CALLING(imported_memory, "vulkan-interop", glBufferStorageMemEXT,
        (buffer_new(GL_ARRAY_BUFFER), GL_ARRAY_BUFFER), PAGE, 1, 0);
CALLING(exported_fence, "native-fence", eglDupNativeFenceFDANDROID, display,
        eglCreateSync(display, EGL_SYNC_FENCE, NULL));

/* Vulkan may have waited on the semaphore, so the reuse is not a proven race. */
TWIN(proof_through_vulkan, MAYBE_RACE, .lists = "vulkan-interop", .mock = true)
{
    struct mapped vertices = map_vertices(REGION);
    draw_slot(0);
    if (bug)
        LOOKUP(glSignalSemaphoreEXT, "glSignalSemaphoreEXT")(1, 1, &vertices.id, 0, NULL, NULL);
    else
        glFinish();
    scribble(vertices.bytes, REGION);
}

#define DRAW_MESH ((void (*)(GLuint, GLuint, GLuint))eglGetProcAddress("glDrawMeshTasksEXT"))

TWIN(mesh_draw_with_no_known_shader, .lists = "vendor-extension", .mock = true)
{
    plain_vertices(VERTEX);
    if (bug)
        glUseProgram(0);
    DRAW_MESH(1, 1, 1);
}

TWIN(mesh_stage_of_a_pipeline, MAYBE_RACE, .mock = true, .gaps = "unknown-shader")
{
    const char *source = "#version 450\nlayout(std140, binding = 0) uniform Block { vec4 value; };"
                         "void main() { gl_Position = value; }";
    const char *idle = "#version 450\nvoid main() {}";
    struct mapped block = map_filled(GL_UNIFORM_BUFFER, VERTEX);
    GLuint pipeline;
    glCreateProgramPipelines(1, &pipeline);
    glUseProgramStages(pipeline, GL_MESH_SHADER_BIT_NV,
                       glCreateShaderProgramv(GL_MESH_SHADER_NV, 1, twin->variant ? &idle : &source));
    glUseProgramStages(pipeline, GL_TASK_SHADER_BIT_NV,
                       glCreateShaderProgramv(GL_TASK_SHADER_NV, 1, twin->variant ? &source : &idle));
    glUseProgram(0);
    glBindProgramPipeline(pipeline);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, block.id);
    DRAW_MESH(1, 1, 1);
    if (!bug)
        glFinish();
    scribble(block.bytes, VERTEX);
}
VARIANT(task_stage_of_a_pipeline, mesh_stage_of_a_pipeline, MAYBE_RACE, .mock = true,
        .gaps = "unknown-shader", .variant = 1);

TWIN(uniforms_of_a_mesh_draw, RACE, .mock = true)
{
    struct mapped block = map_filled(GL_UNIFORM_BUFFER, VERTEX);
    use_shader(GL_VERTEX_SHADER, "layout(std140, binding = 0) uniform Block { uvec4 value; };", "value");
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, block.id);
    DRAW_MESH(1, 1, 1);
    if (!bug)
        glFinish();
    scribble(block.bytes, VERTEX);
}

/* A command has three words, or two in NV_mesh_shader. */
TWIN(arguments_of_mesh_draws, RACE, .mock = true)
{
    struct mapped commands = map_filled(GL_DRAW_INDIRECT_BUFFER, PAGE);
    plain_vertices(VERTEX);
    LOOKUP(glMultiDrawMeshTasksIndirectNV, "glMultiDrawMeshTasksIndirectEXT")(0, 2, 0);
    LOOKUP(glDrawMeshTasksIndirectNV, "glDrawMeshTasksIndirectNV")(28);
    scribble(commands.bytes + 24 - bug, 4);
    scribble(commands.bytes + 36, 4);
    expect_bytes(23, 1);
}

TWIN(cuda_interop, .lists = "compute-interop", .mock = true)
{
    int (*share)(void **, GLuint, unsigned) = dlsym(RTLD_DEFAULT, "cuGraphicsGLRegisterBuffer");
    GLuint buffer = map_vertices(REGION).id;
    require(!bug || share(&(void *){0}, buffer, 0) == 1);
}

/* A runtime that is linked statically shows only by the driver that it loads. Its kernels write out of sight.
 */
TWIN(vertices_that_a_cuda_kernel_may_have_written, .lists = "compute-interop")
{
    require(dlopen("$ORIGIN/libcuda.so", RTLD_LAZY));
    plain_vertices(REGION);
    if (bug)
        glBufferData(GL_ARRAY_BUFFER, REGION, NULL, GL_DYNAMIC_DRAW);
    glDrawArrays(GL_POINTS, 0, 4);
}

TWIN(opencl_interop, .lists = "compute-interop", .mock = true)
{
    void *(*share)(void *, uint64_t, GLuint, int *) = dlsym(RTLD_DEFAULT, "clCreateFromGLBuffer");
    GLuint buffer = map_vertices(REGION).id;
    require(!bug || share(NULL, 1, buffer, NULL) == AT(1));
}

/* The list takes its copy of the vertices when it is compiled. */
TWIN(display_list, .lists = "display-list", .context = COMPAT)
{
    GLuint list = glGenLists(1);
    struct mapped vertices = map_vertices(REGION);
    if (!bug)
        glDisableVertexAttribArray(0);
    glNewList(list, GL_COMPILE);
    glDrawArrays(GL_POINTS, 0, 4);
    glEndList();
    scribble(vertices.bytes, REGION);
    glCallList(list);
    fill(vertices.bytes, REGION);
}

/* Next to the map, the GPU's stores cannot be told from the program's. */
TWIN(partial_persistent_map, .lists = "persistent-overrun")
{
    GLuint buffer = buffer_new(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, REGION, NULL, COHERENT);
    fill(glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE + VERTEX, COHERENT), PAGE);
    gpu_clear(buffer, bug ? PAGE + VERTEX : PAGE, VERTEX, 7);
}

TWIN(countless_loads_beside_a_readback, .lists = "readback", .faults = true)
{
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, REGION, READBACK, READBACK);
    gpu_clear(results.id, 0, 4, 7);
    for (int i = 0; i < (bug ? 300000 : 2); i++)
        peek(results.bytes + 4);
    glFinish();
}

TWIN(whole_ring_mapped_without_traps, .lists = "partial-sweep", .options = "--no-traps")
{
    enum { SIZE = 8 << 20 };
    buffer_with(GL_ARRAY_BUFFER, SIZE, NULL);
    for (int i = 0; i < 40; i++) {
        scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, bug ? SIZE : VERTEX, GL_MAP_WRITE_BIT), VERTEX);
        glUnmapBuffer(GL_ARRAY_BUFFER);
    }
}

TWIN(readback_without_traps, .lists = "readback", .options = "--no-traps")
{
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, REGION, READBACK, READBACK);
    if (bug)
        gpu_clear(results.id, 0, REGION, 7);
    glFinish();
}

TWIN(endless_gpu_writes, .lists = "gpu-write")
{
    struct mapped vertices = map_vertices(PAGE);
    for (int i = 0; i < (bug ? 300000 : 2); i++)
        gpu_clear(vertices.id, i % 64 * 64, 64, i);
    glFinish();
}

static void use_indexing_shader(void)
{
    use_shader(GL_VERTEX_SHADER, "layout(std430, binding = 0) readonly buffer Ring { uvec4 items[]; };",
               "items[gl_VertexID]");
}

TWIN(huge_storage_binding, .lists = "partial-sweep")
{
    struct mapped ring = map_new(GL_SHADER_STORAGE_BUFFER, bug ? 64 << 20 : PAGE, COHERENT, COHERENT);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.id);
    use_indexing_shader();
    for (int frame = 0; frame < FRAMES; frame++) {
        fill(ring.bytes, VERTEX);
        glDrawArrays(GL_POINTS, 0, 1);
        wait_and_delete(&(GLsync){fence()});
    }
}

TWIN(unflushed_bytes_in_storage_binding, .lists = "inferred-flush")
{
    struct mapped ring =
        map_new(GL_SHADER_STORAGE_BUFFER, PAGE, PERSISTENT, PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.id);
    use_indexing_shader();
    scribble(ring.bytes, PAGE);
    glFlushMappedBufferRange(GL_SHADER_STORAGE_BUFFER, 0, VERTEX);
    for (int i = 0; i < (bug ? 400 : 200); i++) /* the first ones are watched */
        glDrawArrays(GL_POINTS, 0, 1);
}

/* Mapping the whole binding for each draw does not show which part the shader was meant to read. */
TWIN(whole_binding_mapped_per_draw, .lists = "unknown-range")
{
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer_with(GL_SHADER_STORAGE_BUFFER, PAGE, NULL));
    use_indexing_shader();
    for (int item = 0; item < 4; item++) {
        char *bytes = glMapBufferRange(GL_SHADER_STORAGE_BUFFER, bug ? 0 : item * VERTEX, bug ? PAGE : VERTEX,
                                       UNSYNCHRONIZED);
        fill(bytes + (bug ? item * VERTEX : 0), VERTEX);
        glUnmapBuffer(GL_SHADER_STORAGE_BUFFER);
        glDrawArrays(GL_POINTS, item, 1);
    }
}

TWIN(countless_footprints_on_one_range, .lists = "overflow")
{
    map_vertices(4 * REGION);
    for (int draw = 0; draw < (bug ? 2000 : 4); draw++) {
        glVertexAttribIPointer(0, 1, GL_UNSIGNED_INT, 8 + draw % 50 * 4, AT(draw / 50 * 4));
        glDrawArrays(GL_POINTS, 0, 100);
    }
    glFinish();
}

TWIN(long_history_before_first_map, .lists = "history")
{
    enum { DRAWS = 20000 };
    plain_vertices(3 * DRAWS * VERTEX);
    for (int i = 0; i < (bug ? DRAWS : 2); i++)
        glDrawArrays(GL_POINTS, 2 + i * 7919 % DRAWS * 3, 1);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, 8 * VERTEX, UNSYNCHRONIZED), VERTEX);
    glUnmapBuffer(GL_ARRAY_BUFFER);
}

TWIN(gl_in_a_forked_child, .lists = "unknown-context")
{
    need_software_driver();
    map_vertices(REGION);
    EGLContext context = eglGetCurrentContext();
    pid_t child = fork();
    if (child == 0) {
        if (bug)
            context_switch(context);
        _exit(0);
    }
    require(waitpid(child, NULL, 0) == child);
}

/* An EGL function, as a loader that goes straight to glibc's dlsym finds it. */
static void *unhooked(const char *name)
{
    __typeof__(&dlsym) find = (__typeof__(&dlsym))dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    require(find);
    return find(dlopen("libEGL.so.1", RTLD_NOW), name);
}

TWIN(vertex_arrays_made_out_of_sight, RACE, .gaps = "unknown-context")
{
    PFNEGLCREATECONTEXTPROC create = (PFNEGLCREATECONTEXTPROC)unhooked("eglCreateContext");
    PFNEGLGETPROCADDRESSPROC look_up = (PFNEGLGETPROCADDRESSPROC)unhooked("eglGetProcAddress");
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    context_enter(create(eglGetCurrentDisplay(), EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes));
    GLuint arrays[2];
    struct mapped vertices[2];
    ((PFNGLGENVERTEXARRAYSPROC)look_up("glGenVertexArrays"))(2, arrays);
    for (int i = 0; i < 2; i++) {
        glBindVertexArray(arrays[i]);
        vertices[i] = map_vertices(REGION);
    }
    glBindVertexArray(arrays[0]);
    draw_slot(0);
    scribble(vertices[bug ? 0 : 1].bytes, REGION);
}

TWIN(killed_with_live_mapping, .lists = "unfinished", .status = 128 + SIGKILL)
{
    map_vertices(PAGE);
    glDrawArrays(GL_POINTS, 0, 4);
    if (!bug)
        glUnmapBuffer(GL_ARRAY_BUFFER);
    raise(SIGKILL);
}

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

/* As Wine does with a bad pointer: the fault ends the call, wherever it was. */
TWIN(jump_out_of_a_call, .lists = "interrupted")
{
    GLuint buffer;
    const char *unreadable = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    glCreateBuffers(1, &buffer);
    signal(SIGSEGV, recover);
    if (!sigsetjmp(recovery, 1))
        glObjectLabel(GL_BUFFER, buffer, -1, bug ? unreadable : "label");
    glNamedBufferStorage(buffer, PAGE, NULL, 0);
}
