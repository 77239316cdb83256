/* What the samples that use real GL share. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { COHERENT = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT };

static char **words;

/* Whether that word is on the command line. */
static inline bool asked(const char *word)
{
    for (char **at = words; *at; at++)
        if (strcmp(*at, word) == 0)
            return true;
    return false;
}

static inline void context_start(int count, char **arguments)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    EGLConfig config;
    EGLint found;
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE}, &config, 1,
                         &found))
        exit(1);
    EGLSurface surface =
        eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, 8, EGL_HEIGHT, 8, EGL_NONE});
    if (!eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, EGL_NO_CONTEXT, NULL)))
        exit(1);
    glEnableClientState(GL_VERTEX_ARRAY);
    words = arguments + (count > 0);
}

static inline void swap(void)
{
    eglSwapBuffers(eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW));
}

/* A coherent map of a new buffer, which becomes the vertex array. */
static inline char *map_new(GLuint *buffer, GLsizeiptr size)
{
    glGenBuffers(1, buffer);
    glBindBuffer(GL_ARRAY_BUFFER, *buffer);
    glBufferStorage(GL_ARRAY_BUFFER, size, NULL, COHERENT);
    glVertexPointer(4, GL_FLOAT, 0, NULL);
    return glMapBufferRange(GL_ARRAY_BUFFER, 0, size, COHERENT);
}
