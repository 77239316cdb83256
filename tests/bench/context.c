/* Headless contexts on the first EGL device, and shaders. */
#include "tests/bench/bench.h"
#include <EGL/eglext.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static EGLDisplay display;
static EGLConfig config;
static __thread EGLSurface surface;

void *checked(void *pointer, const char *what)
{
    if (!pointer)
        errx(EXIT_FAILURE, "%s failed", what);
    return pointer;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void display_open(void)
{
    PFNEGLQUERYDEVICESEXTPROC query = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                             EGL_NONE};
    EGLDeviceEXT device;
    EGLint count = 0;
    if (!query || !query(1, &device, &count) || !count)
        errx(EXIT_FAILURE, "no EGL device");
    display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglChooseConfig(display, wanted, &config, 1, &count) ||
        !count)
        errx(EXIT_FAILURE, "the EGL device has no pbuffers for OpenGL");
}

EGLContext context_create(EGLContext share)
{
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    eglBindAPI(EGL_OPENGL_API);
    return checked(eglCreateContext(display, config, share, version), "creating an OpenGL 4.5 context");
}

void context_enter(EGLContext context)
{
    const EGLint size[] = {EGL_WIDTH, 256, EGL_HEIGHT, 256, EGL_NONE};
    eglBindAPI(EGL_OPENGL_API);
    surface = checked(eglCreatePbufferSurface(display, config, size), "eglCreatePbufferSurface");
    if (!eglMakeCurrent(display, surface, surface, context))
        errx(EXIT_FAILURE, "eglMakeCurrent failed");
    glEnable(GL_RASTERIZER_DISCARD);
}

void context_swap(void)
{
    eglSwapBuffers(display, surface);
}

static void shader_add(GLuint program, GLenum stage, const char *declarations, const char *body)
{
    const char *parts[] = {"#version 450\n", declarations, "\nvoid main() {", body, "}"};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, sizeof parts / sizeof *parts, parts, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

GLuint program_use(const char *declarations, const char *position, const char *fragment_body)
{
    char vertex_body[256], log[1024];
    GLuint program = glCreateProgram();
    GLint linked;
    snprintf(vertex_body, sizeof vertex_body, "gl_Position = %s;", position);
    shader_add(program, GL_VERTEX_SHADER, declarations, vertex_body);
    shader_add(program, GL_FRAGMENT_SHADER, "out vec4 colour;", fragment_body ?: "colour = vec4(1);");
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        glGetProgramInfoLog(program, sizeof log, NULL, log);
        errx(EXIT_FAILURE, "%s", log);
    }
    glUseProgram(program);
    return program;
}
