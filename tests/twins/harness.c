#include "tests/twins/harness.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { EXIT_BROKEN = 3, EXIT_SKIPPED = 77 };

extern const struct twin *const __start_twins[], *const __stop_twins[];

const struct twin *twin;
bool low_edge;
EGLDisplay display;
static GLuint checksum_buffer;
static _Atomic uint32_t cpu_checksum;

void expect(const char *field, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    printf("expect %s ", field);
    vprintf(pattern, arguments);
    putchar('\n');
    va_end(arguments);
}

void expect_bytes(size_t offset, size_t length)
{
    expect("offset", "%zu", offset);
    expect("length", "%zu", length);
}

void fail(const char *what)
{
    fprintf(stderr, "case broken: %s\n", what);
    exit(EXIT_BROKEN);
}

void require_gl_error(GLenum expected)
{
    GLenum error = glGetError();
    if (error == expected)
        return;
    fprintf(stderr, "glGetError gave %#x instead of %#x\n", error, expected);
    fail("an unexpected GL error");
}

void skip(const char *why)
{
    printf("needs %s\n", why);
    exit(EXIT_SKIPPED);
}

void need_extension(const char *name)
{
    if (strstr(eglQueryString(display, EGL_EXTENSIONS), name))
        return;
    GLint count = 0;
    glGetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (GLint i = 0; i < count; i++)
        if (strcmp((const char *)glGetStringi(GL_EXTENSIONS, i), name) == 0)
            return;
    skip(name);
}

void need_filter(struct sock_filter *steps, size_t count)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, steps}))
        skip("seccomp");
}

void need_software_driver(void)
{
    if (!strstr((const char *)glGetString(GL_RENDERER), "llvmpipe"))
        skip("llvmpipe");
}

static void bind_api(void)
{
    require(eglBindAPI(twin->context == GLES ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
}

EGLContext context_create(EGLContext share)
{
    static const struct {
        EGLint major, minor, attribute, value;
    } kinds[] = {
        [CORE] = {4, 5, EGL_NONE, 0},
        [COMPAT] = {4, 5, EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT},
        [GLES] = {3, 2, EGL_NONE, 0},
        [NO_ERROR] = {4, 5, EGL_CONTEXT_OPENGL_NO_ERROR_KHR, EGL_TRUE},
        [ROBUST] = {4, 5, EGL_CONTEXT_OPENGL_ROBUST_ACCESS, EGL_TRUE},
    };
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION,
                                 kinds[twin->context].major,
                                 EGL_CONTEXT_MINOR_VERSION,
                                 kinds[twin->context].minor,
                                 kinds[twin->context].attribute,
                                 kinds[twin->context].value,
                                 EGL_NONE};
    bind_api();
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, share, attributes);
    require(context != EGL_NO_CONTEXT);
    return context;
}

void context_switch(EGLContext context)
{
    bind_api();
    require(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
}

void context_enter(EGLContext context)
{
    context_switch(context);
    GLuint vertex_array, framebuffer;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, 1);
    glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, 1);
    glEnable(GL_RASTERIZER_DISCARD);
    /* It is the first buffer of each share group, so it has the same name in all. */
    if (!glIsBuffer(checksum_buffer)) {
        const uint32_t zero = 0;
        glGenBuffers(1, &checksum_buffer);
        glBindBuffer(GL_SHADER_STORAGE_BUFFER, checksum_buffer);
        glBufferData(GL_SHADER_STORAGE_BUFFER, sizeof zero, &zero, GL_DYNAMIC_READ);
    }
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, CHECKSUM_BINDING, checksum_buffer);
}

EGLSurface surface_attach(void)
{
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                             EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
    EGLConfig config;
    EGLint found = 0;
    require(eglChooseConfig(display, wanted, &config, 1, &found) && found);
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    require(eglMakeCurrent(display, surface, surface, eglGetCurrentContext()));
    return surface;
}

void checksum_add(uint32_t value)
{
    cpu_checksum += value;
}

static uint32_t gpu_checksum(void)
{
    uint32_t sum = 0;
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glBindBuffer(GL_COPY_READ_BUFFER, checksum_buffer);
    if (twin->context == GLES)
        sum = *(uint32_t *)glMapBufferRange(GL_COPY_READ_BUFFER, 0, sizeof sum, GL_MAP_READ_BIT);
    else
        glGetBufferSubData(GL_COPY_READ_BUFFER, 0, sizeof sum, &sum);
    return sum;
}

void run_in_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, function, argument) == 0);
    require(pthread_join(thread, NULL) == 0);
}

void exec_twin(const char *name, bool bug)
{
    execl("/proc/self/exe", "twins", name, bug ? "bug" : "ok", (char *)NULL);
    fail("execl");
}

static void display_open(void)
{
    EGLDeviceEXT device;
    EGLint count = 0;
    require(LOOKUP(eglQueryDevicesEXT, "eglQueryDevicesEXT")(1, &device, &count) && count);
    display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    require(eglInitialize(display, NULL, NULL));
}

static void list_cases(void)
{
    for (const struct twin *const *entry = __start_twins; entry != __stop_twins; entry++) {
        const struct twin *row = *entry;
        const char *texts[] = {row->name,  row->file, row->rule,   row->writer,
                               row->lists, row->gaps, row->options};
        for (size_t i = 0; i < LENGTH(texts); i++)
            printf("%s\t", texts[i] ? texts[i] : "");
        printf("%d\t%d\t%d\n", row->status, row->faults, row->mock);
    }
}

static void print_driver(void)
{
    static const struct twin plain;
    twin = &plain;
    display_open();
    context_switch(context_create(EGL_NO_CONTEXT));
    printf("%s, %s\n", glGetString(GL_RENDERER), glGetString(GL_VERSION));
}

static void select_case(int argc, char **argv)
{
    for (const struct twin *const *entry = __start_twins; argc == 3 && entry != __stop_twins; entry++)
        if (strcmp((*entry)->name, argv[1]) == 0)
            twin = *entry;
    if (twin && twin->early)
        twin->early();
}
static void (*const preinit)(int, char **) __attribute__((used, section(".preinit_array"))) = select_case;

int main(int argc, char **argv)
{
    if (argc == 1) {
        list_cases();
        return 0;
    }
    if (strcmp(argv[1], "driver") == 0) {
        print_driver();
        return 0;
    }
    if (!twin)
        fail("usage: twins [driver | NAME ok|bug|bug-low]");
    setvbuf(stdout, NULL, _IOLBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    low_edge = strcmp(argv[2], "bug-low") == 0;

    display_open();
    context_enter(context_create(EGL_NO_CONTEXT));
    twin->run(strcmp(argv[2], "ok") != 0);
    if (eglGetCurrentContext()) {
        require_gl_error(GL_NO_ERROR);
        checksum_add(gpu_checksum());
    }
    printf("checksum %08x\n", cpu_checksum);
    return 0;
}
