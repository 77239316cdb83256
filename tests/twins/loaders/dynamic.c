/* Links against no GL library. GL's names come from dlsym, or with "proc-address" from the window system.
 * With "reopen", the libraries are first used and unloaded once. */
#include "tests/twins/loaders/loader.h"
#include <dlfcn.h>
#include <sys/mman.h>

static void *window_library, *gl_library;

static void *find_in_gl(const char *name)
{
    return dlsym(gl_library, name);
}

static void enter(bool use_glx)
{
    window_library = dlopen(use_glx ? "libGL.so.1" : "libEGL.so.1", RTLD_LAZY | RTLD_LOCAL);
    gl_library = dlopen(use_glx ? "libGL.so.1" : "libOpenGL.so.0", RTLD_LAZY | RTLD_LOCAL);
    require(window_library && gl_library);
#define FIND_EGL(name) egl.name = dlsym(window_library, "egl" #name);
#define FIND_GLX(name) glx.name = dlsym(window_library, "glX" #name);
    EGL_FUNCTIONS(FIND_EGL)
    GLX_FUNCTIONS(FIND_GLX)
    require(use_glx ? !egl.MakeCurrent : !glx.MakeContextCurrent);
    if (use_glx)
        glx_enter();
    else
        egl_enter(false);
}

/* Takes the page where `function` was, if it is free, so that its library comes back elsewhere. */
static void occupy(void *function)
{
    (void)mmap((void *)((size_t)function & ~(size_t)0xffff), 0x10000, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

void loader_open(const char *how)
{
    bool use_glx = strstr(how, "glx");
    if (strstr(how, "reopen")) {
        enter(false);
        gl_look_up(find_in_gl);
        ((void (*)(unsigned, unsigned))gl.BindBuffer)(0x8892 /* GL_ARRAY_BUFFER */, 0);
        void *unhooked[] = {egl.ChooseConfig, gl.CreateShader};
        egl_leave();
        require(dlclose(gl_library) == 0 && dlclose(window_library) == 0);
        occupy(unhooked[0]);
        occupy(unhooked[1]);
    }
    enter(use_glx);
    if (strstr(how, "proc-address"))
        gl_look_up(use_glx ? glx.GetProcAddressARB : egl.GetProcAddress);
    else
        gl_look_up(find_in_gl);
}
