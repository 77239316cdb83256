/* A hand-written loader, whose variables bear the names of the functions that they point to. */
#include "tests/twins/loaders/loader.h"
#include <EGL/egl.h>
#include <dlfcn.h>

#define DEFINE(name) void *gl##name;
GL_FUNCTIONS(DEFINE)
__thread void *glBufferStorageEXT;
void *glFlush, *glFinish;
const char *glDrawElements = "not loaded";
int ssignal = 3; /* also a function of the C library, which only a linked library comes before */

int count_up(void)
{
    return ++ssignal;
}

#define ROW(name) {"gl" #name, &gl##name, &gl.name},
static const struct {
    const char *name;
    void **variable, **field;
} table[] = {GL_FUNCTIONS(ROW)};

__attribute__((constructor)) static void load_early(void)
{
    require(!glFlush);
    glFlush = (void *)eglGetProcAddress("glFlush");
}

void loader_open(const char *how)
{
    (void)how;
    EGL_FUNCTIONS(LINK_EGL)
    egl_enter(false);
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        require(!*table[i].variable);
        *table[i].field = *table[i].variable = (void *)eglGetProcAddress(table[i].name);
    }
    require(glGenBuffers == gl.GenBuffers && dlsym(RTLD_DEFAULT, "glGenBuffers") == &glGenBuffers);
    require(!glBufferStorageEXT && !strcmp(glDrawElements, "not loaded"));
    gl.BufferStorage = glBufferStorageEXT = (void *)eglGetProcAddress("glBufferStorage");
    ((void (*)(void))glFlush)();
}
