/* Contexts through EGL and GLX, by way of the tables, so that this file links against neither. */
#include "tests/twins/loaders/loader.h"
#include <EGL/egl.h>
#include <GL/glx.h>

#define EGL(name) ((__typeof__(&egl##name))egl.name)
#define GLX(name) ((__typeof__(&glX##name))glx.name)

struct egl egl;
struct glx glx;
static EGLDisplay egl_display;
static Display *display;
static GLXContext glx_context;

void egl_enter(bool gles)
{
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                             EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2, EGL_NONE};
    EGLConfig config;
    EGLint found;
    egl_display = EGL(GetDisplay)(EGL_DEFAULT_DISPLAY);
    require(EGL(Initialize)(egl_display, NULL, NULL));
    require(EGL(BindAPI)(gles ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
    require(EGL(ChooseConfig)(egl_display, wanted, &config, 1, &found) && found);
    EGLSurface surface = EGL(CreatePbufferSurface)(egl_display, config, size);
    EGLContext context = EGL(CreateContext)(egl_display, config, EGL_NO_CONTEXT, version);
    require(context && EGL(MakeCurrent)(egl_display, surface, surface, context));
    require(EGL(SwapBuffers)(egl_display, surface));
}

void egl_leave(void)
{
    require(EGL(MakeCurrent)(egl_display, NULL, NULL, NULL) && EGL(Terminate)(egl_display));
}

void glx_enter(void)
{
    const int wanted[] = {GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, GLX_DOUBLEBUFFER, True, None};
    const int size[] = {GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, None};
    int found;
    display = XOpenDisplay(NULL);
    require(display);
    GLXFBConfig *configs = GLX(ChooseFBConfig)(display, DefaultScreen(display), wanted, &found);
    require(configs && found);
    GLXPbuffer surface = GLX(CreatePbuffer)(display, configs[0], size);
    glx_context = GLX(CreateNewContext)(display, configs[0], GLX_RGBA_TYPE, NULL, True);
    require(glx_context && GLX(MakeContextCurrent)(display, surface, surface, glx_context));
    GLX(SwapBuffers)(display, surface);
    XFree(configs);
}

void glx_leave(void)
{
    require(GLX(MakeContextCurrent)(display, None, None, NULL));
    GLX(DestroyContext)(display, glx_context);
    XCloseDisplay(display);
}
