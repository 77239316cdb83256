/* Names bound by the dynamic linker, in libGL or libOpenGL; or, built with each macro, by GLEW or libepoxy.
 */
#if defined(WITH_GLEW)
#include <GL/glew.h>
#endif
#if defined(WITH_EPOXY)
#include <epoxy/egl.h>
#include <epoxy/glx.h>
#else
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/glx.h>
#endif
#include "tests/twins/loaders/loader.h"

void loader_open(const char *how)
{
    EGL_FUNCTIONS(LINK_EGL)
    GLX_FUNCTIONS(LINK_GLX)
    if (strstr(how, "glx"))
        glx_enter();
    else
        egl_enter(false);
#if defined(WITH_GLEW)
    glewExperimental = GL_TRUE;
    GLenum status = glewInit();
    require(status == GLEW_OK || status == GLEW_ERROR_NO_GLX_DISPLAY);
#endif
    GL_FUNCTIONS(LINK_GL)
    LINK_GL(BufferStorage)
}
