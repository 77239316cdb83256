/* Real GL, and <glsan.h>. Each argument is one step. */
#define _GNU_SOURCE 1
#define GL_GLEXT_PROTOTYPES
#include "reports/public/glsan.h"
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define TEN(call) call call call call call call call call call call

enum { SIZE = 1 << 16, NOBODY = 65534 };

static char *ring;

static void start(void)
{
    const GLbitfield flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    EGLConfig config;
    EGLint found;
    GLuint buffer;
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE}, &config, 1,
                         &found))
        exit(1);
    EGLSurface surface =
        eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, 8, EGL_HEIGHT, 8, EGL_NONE});
    if (!eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, EGL_NO_CONTEXT, NULL)))
        exit(1);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferStorage(GL_ARRAY_BUFFER, SIZE, NULL, flags);
    glEnableClientState(GL_VERTEX_ARRAY);
    glVertexPointer(4, GL_FLOAT, 0, NULL);
    ring = glMapBufferRange(GL_ARRAY_BUFFER, 0, SIZE, flags);
    memset(ring, 0, SIZE);
    glDrawArrays(GL_POINTS, 0, 4);
    glFinish();
}

/* So small a range is compared, and not before the next proof. */
APART static void race(void)
{
    glDrawArrays(GL_POINTS, 0, 4);
    ring[20]++;
}

APART static void invalid(void)
{
    glBufferData(GL_ARRAY_BUFFER, SIZE, NULL, GL_STREAM_DRAW);
}

APART static void invalid_in_100_places(void)
{
    TEN(TEN(glBufferData(GL_ARRAY_BUFFER, SIZE, NULL, GL_STREAM_DRAW);))
}

APART static void warn(void)
{
    glClientWaitSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), 0, 1000);
}

APART static void crash(void)
{
    *(volatile char *)"read-only" = 0;
}

static void use_up_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

static int step(const char *name)
{
#define STEP(word, ...)                         \
    if (strncmp(name, word, strlen(word)) == 0) \
        return (__VA_ARGS__), 0;
    const char *value = strchrnul(name, '=');
    char *rest = NULL;
    long from = *value ? strtol(value + 1, &rest, 10) : 0,
         size = rest && *rest ? strtol(rest + 1, NULL, 10) : 0;
    STEP("race", race())
    STEP("finish", glFinish())
    STEP("invalid", invalid())
    STEP("hundred", invalid_in_100_places())
    STEP("warn", warn())
    STEP("crash", crash())
    STEP("mark=", glsan_mark(value + 1))
    STEP("unmark", glsan_mark(NULL))
    STEP("count", printf("%llu\n", glsan_error_count()))
    STEP("ignore=", glsan_ignore(ring + from, size))
    STEP("unignore=", glsan_unignore(ring + from, size))
    STEP("say", puts("said"))
    STEP("clean", system("rm -r \"$GLSAN_RUN\"") ? exit(1) : (void)0) /* NOLINT(cert-env33-c) */
    STEP("fds", use_up_descriptors())
    STEP("fsize", setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1}))
    STEP("setuid", setuid(NOBODY) ? exit(1) : (void)0)
    STEP("execveat", execveat(AT_FDCWD, "/bin/true", (char *[]){"true", NULL}, environ, 0))
    STEP("daemon", exit(daemon(1, 1)))
    return 1;
}

int main(int count, char **arguments)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    start();
    for (int i = 1; i < count; i++)
        if (step(arguments[i]))
            return 2;
    return 0;
}
