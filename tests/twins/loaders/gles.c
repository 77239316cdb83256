/* Linked against libGLESv2, which leaves extensions to eglGetProcAddress. */
#include "tests/twins/loaders/loader.h"
#include <EGL/egl.h>
#include <GLES3/gl3.h>

void loader_open(const char *how)
{
    (void)how;
    EGL_FUNCTIONS(LINK_EGL)
    egl_enter(true);
    GL_FUNCTIONS(LINK_GL)
    gl.BufferStorage = eglGetProcAddress("glBufferStorageEXT");
}
