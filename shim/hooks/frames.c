/* The ways in which compositors end a frame without a swap. */
#include "shim/loader/hook.h"
#include "tracker/command/proof.h"
#include "tracker/state/framebuffer.h"

/* What this thread's context had counted when one of these calls last came. */
static __thread struct {
    const struct context *context;
    uint64_t commands, frames;
    bool draws_to_front;
} last __attribute__((tls_model("initial-exec")));

/* A frame may take one call for each damaged rectangle, or several commits, with no command in between. */
static void presented(struct context *context, bool may_follow_swap)
{
    const struct totals *totals = context->totals;
    bool known = last.context == context, swapped = totals->frames != (known ? last.frames : 0);
    if (totals->gpu_commands != (known ? last.commands : 0) && !(may_follow_swap && swapped))
        context_swap(context);
    last.context = context;
    last.commands = totals->gpu_commands;
    last.frames = totals->frames;
}

HOOK(void, (glXCopySubBufferMESA), (void *, display), (unsigned long, drawable), (int, x), (int, y),
     (int, width), (int, height))
{
    forward(display, drawable, x, y, width, height);
    TRACK(presented(context, false));
}

/* Without that extension, the damage is blitted to the front buffer. */
HOOK(void, (glDrawBuffer), (GLenum, buffer))
{
    TRACK_LOCAL(framebuffer_set_draw_buffers(context->draw_framebuffer, 1, &buffer));
    forward(buffer);
    if (last.draws_to_front && buffer != GL_FRONT)
        TRACK(presented(context, false));
    last.draws_to_front = buffer == GL_FRONT;
}

HOOK(unsigned, (eglPostSubBufferNV), (void *, display), (void *, surface), (int, x), (int, y), (int, width),
     (int, height))
{
    unsigned done = forward(display, surface, x, y, width, height);
    if (done)
        TRACK(presented(context, false));
    return done;
}

HOOK(unsigned, (eglSwapBuffersRegionNOK), (void *, display), (void *, surface), (int, count),
     (const int *, rectangles))
{
    unsigned done = forward(display, surface, count, rectangles);
    if (done)
        TRACK(context_swap(context));
    return done;
}

/* KWin 6 has no EGL surface. The thread that renders a frame then tests its commit, or flips to it. */
HOOK(int, (drmModeAtomicCommit), (int, fd), (void *, request), (uint32_t, flags), (void *, data))
{
    TRACK(presented(context, true));
    return forward(fd, request, flags, data);
}

HOOK(int, (drmModePageFlip), (int, fd), (uint32_t, crtc), (uint32_t, framebuffer), (uint32_t, flags),
     (void *, data))
{
    TRACK(presented(context, true));
    return forward(fd, crtc, framebuffer, flags, data);
}
