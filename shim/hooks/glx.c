/* GLX: contexts and swaps. Displays, configurations and contexts are opaque here, so no X header is needed.
 */
#include "shim/hooks/waits.h"
#include "shim/loader/hook.h"
#include "shim/runtime/contexts.h"

typedef unsigned long drawable;

HOOK(void *, (glXGetProcAddress, glXGetProcAddressARB), (const char *, name))
{
    return entries_substitute(name, forward(name), call.pc);
}

static void *created(void *handle, void *display, void *share)
{
    contexts_created(handle, (struct context_request){.display = display, .share = share});
    return handle;
}

HOOK(void *, (glXCreateContext), (void *, display), (void *, visual), (void *, share), (int, direct))
{
    return created(forward(display, visual, share, direct), display, share);
}

HOOK(void *, (glXCreateNewContext, glXCreateContextWithConfigSGIX), (void *, display), (void *, config),
     (int, type), (void *, share), (int, direct))
{
    return created(forward(display, config, type, share, direct), display, share);
}

HOOK(void *, (glXCreateContextAttribsARB), (void *, display), (void *, config), (void *, share),
     (int, direct), (const int *, attributes))
{
    return created(forward(display, config, share, direct, attributes), display, share);
}

HOOK(void, (glXDestroyContext), (void *, display), (void *, handle))
{
    contexts_destroy(handle);
    forward(display, handle);
}

HOOK(int, (XCloseDisplay), (void *, display))
{
    contexts_destroy_display(display);
    return forward(display);
}

static int entered(int done, void *display, void *handle)
{
    if (done)
        contexts_enter(false, display, handle);
    return done;
}

HOOK(int, (glXMakeCurrent), (void *, display), (drawable, draw), (void *, handle))
{
    contexts_leave(false, handle);
    return entered(forward(display, draw, handle), display, handle);
}

HOOK(int, (glXMakeContextCurrent, glXMakeCurrentReadSGI), (void *, display), (drawable, draw),
     (drawable, read), (void *, handle))
{
    contexts_leave(false, handle);
    return entered(forward(display, draw, read, handle), display, handle);
}

HOOK(void, (glXSwapBuffers), (void *, display), (drawable, draw))
{
    forward(display, draw);
    TRACK(context_swap(context));
}

HOOK(int64_t, (glXSwapBuffersMscOML), (void *, display), (drawable, draw), (int64_t, target),
     (int64_t, divisor), (int64_t, remainder))
{
    int64_t count = forward(display, draw, target, divisor, remainder);
    TRACK(context_swap(context));
    return count;
}

HOOK(void, (glXWaitGL))
{
    forward();
    TRACK(context_presume(context));
}
