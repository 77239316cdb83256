/* EGL: contexts, swaps and fences. */
#include "shim/hooks/waits.h"
#include "shim/loader/hook.h"
#include "shim/runtime/contexts.h"
#include "tracker/command/lifetime.h"
#define EGL_NO_PLATFORM_SPECIFIC_TYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>

HOOK(void *, (eglGetProcAddress), (const char *, name))
{
    return entries_substitute(name, forward(name), call.pc);
}

HOOK(EGLContext, (eglCreateContext), (EGLDisplay, display), (EGLConfig, config), (EGLContext, share),
     (const EGLint *, attributes))
{
    EGLContext created = forward(display, config, share, attributes);
    struct context_request request = {.egl = true, .display = display, .share = share};
    for (const EGLint *pair = attributes; created && pair && pair[0] != EGL_NONE; pair += 2) {
        request.robust |= (pair[0] == EGL_CONTEXT_OPENGL_ROBUST_ACCESS ||
                           pair[0] == EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT) &&
                          pair[1];
        request.no_error |= pair[0] == EGL_CONTEXT_OPENGL_NO_ERROR_KHR && pair[1];
    }
    contexts_created(created, request);
    return created;
}

HOOK(EGLBoolean, (eglDestroyContext), (EGLDisplay, display), (EGLContext, handle))
{
    contexts_destroy(handle);
    return forward(display, handle);
}

HOOK(EGLBoolean, (eglTerminate), (EGLDisplay, display))
{
    contexts_destroy_display(display);
    return forward(display);
}

HOOK(EGLBoolean, (eglMakeCurrent), (EGLDisplay, display), (EGLSurface, draw), (EGLSurface, read),
     (EGLContext, handle))
{
    contexts_leave(true, handle);
    EGLBoolean done = forward(display, draw, read, handle);
    if (done)
        contexts_enter(true, display, handle);
    return done;
}

HOOK(EGLBoolean, (eglReleaseThread))
{
    contexts_leave(true, NULL);
    EGLBoolean done = forward();
    contexts_enter(true, NULL, NULL);
    return done;
}

static EGLBoolean swapped(EGLBoolean done)
{
    if (done)
        TRACK(context_swap(context));
    return done;
}

HOOK(EGLBoolean, (eglSwapBuffers), (EGLDisplay, display), (EGLSurface, surface))
{
    return swapped(forward(display, surface));
}

HOOK(EGLBoolean, (eglSwapBuffersWithDamageKHR, eglSwapBuffersWithDamageEXT), (EGLDisplay, display),
     (EGLSurface, surface), (const EGLint *, rectangles), (EGLint, count))
{
    return swapped(forward(display, surface, rectangles, count));
}

/* These are likened to glFinish, but Mesa at most flushes. */
HOOK(EGLBoolean, (eglWaitClient, eglWaitGL))
{
    EGLBoolean done = forward();
    if (done)
        TRACK(context_presume(context));
    return done;
}

/* A native fence with attributes is one that was imported. */
static EGLSync fenced(EGLSync sync, EGLenum type, bool imported, struct call call)
{
    if (sync && (type == EGL_SYNC_FENCE || (type == EGL_SYNC_NATIVE_FENCE_ANDROID && !imported)))
        TRACK(sync_fence(context, &context->group->egl_syncs, (uintptr_t)sync, call));
    return sync;
}

HOOK(EGLSync, (eglCreateSync, eglCreateSync64KHR), (EGLDisplay, display), (EGLenum, type),
     (const EGLAttrib *, attributes))
{
    EGLSync sync = forward(display, type, attributes);
    return fenced(
        sync, type,
        sync && attributes && attributes[0] == EGL_SYNC_NATIVE_FENCE_FD_ANDROID && attributes[1] >= 0, call);
}

HOOK(EGLSync, (eglCreateSyncKHR), (EGLDisplay, display), (EGLenum, type), (const EGLint *, attributes))
{
    EGLSync sync = forward(display, type, attributes);
    return fenced(
        sync, type,
        sync && attributes && attributes[0] == EGL_SYNC_NATIVE_FENCE_FD_ANDROID && attributes[1] >= 0, call);
}

static void leave_group(struct group *group)
{
    group_release(group);
    lock_drop(&group->lock);
}

HOOK(EGLBoolean, (eglDestroySync, eglDestroySyncKHR), (EGLDisplay, display), (EGLSync, sync))
{
    struct group *group = contexts_lock_egl_sync(sync);
    if (group) {
        sync_delete(&group->egl_syncs, (uintptr_t)sync);
        leave_group(group);
    }
    return forward(display, sync);
}

/* Any thread may wait on an EGL fence, with any context or none. */
static struct context *context_in(const struct group *group)
{
    struct context *context = current_context();
    return context && context->group == group ? context : NULL;
}

static struct group *begin_wait(EGLSync sync, struct wait *wait)
{
    struct group *group = contexts_lock_egl_sync(sync);
    if (group) {
        sync_wait_begin(context_in(group), names_find(&group->egl_syncs, (uintptr_t)sync), wait);
        lock_drop(&group->lock);
    }
    return group;
}

/* Returns whether the program is to hear that the fence has signalled. */
static bool end_wait(struct group *group, const struct wait *wait, bool signalled, uint64_t start)
{
    signalled &= !wait->pretend_pending;
    if (group && lock_take(&group->lock)) {
        sync_wait_end(context_in(group), wait, signalled, waits_since(start));
        leave_group(group);
    }
    return signalled;
}

HOOK(EGLint, (eglClientWaitSync, eglClientWaitSyncKHR), (EGLDisplay, display), (EGLSync, sync),
     (EGLint, flags), (EGLTime, timeout))
{
    struct wait wait = {.call = call, .timeout_ns = timeout, .flushes = flags & EGL_SYNC_FLUSH_COMMANDS_BIT};
    struct group *group = begin_wait(sync, &wait);
    uint64_t start = timeout ? clock_ns() : 0;
    EGLint result = forward(display, sync, flags, timeout);
    bool signalled = end_wait(group, &wait, result == EGL_CONDITION_SATISFIED, start);
    return result == EGL_CONDITION_SATISFIED && !signalled ? EGL_TIMEOUT_EXPIRED : result;
}

static bool polled(EGLSync sync, bool signalled, struct call call)
{
    struct wait wait = {.call = call};
    return end_wait(begin_wait(sync, &wait), &wait, signalled, 0);
}

HOOK(EGLBoolean, (eglGetSyncAttrib), (EGLDisplay, display), (EGLSync, sync), (EGLint, what),
     (EGLAttrib *, value))
{
    EGLBoolean done = forward(display, sync, what, value);
    if (done && what == EGL_SYNC_STATUS && !polled(sync, *value == EGL_SIGNALED, call))
        *value = EGL_UNSIGNALED;
    return done;
}

HOOK(EGLBoolean, (eglGetSyncAttribKHR), (EGLDisplay, display), (EGLSync, sync), (EGLint, what),
     (EGLint *, value))
{
    EGLBoolean done = forward(display, sync, what, value);
    if (done && what == EGL_SYNC_STATUS && !polled(sync, *value == EGL_SIGNALED, call))
        *value = EGL_UNSIGNALED;
    return done;
}

HOOK(EGLint, (eglWaitSync, eglWaitSyncKHR), (EGLDisplay, display), (EGLSync, sync), (EGLint, flags))
{
    EGLint done = forward(display, sync, flags);
    struct group *group = done ? contexts_lock_egl_sync(sync) : NULL;
    if (!group)
        return done;
    TRACK_LOCAL(sync_server_wait(context, names_find(&group->egl_syncs, (uintptr_t)sync), call));
    leave_group(group);
    return done;
}

HOOK(EGLint, (eglDupNativeFenceFDANDROID), (EGLDisplay, display), (EGLSync, sync))
{
    struct group *group = contexts_lock_egl_sync(sync);
    if (group) {
        group->hidden_proofs = true;
        host_unchecked(UNCHECKED_NATIVE_FENCE);
        leave_group(group);
    }
    return forward(display, sync);
}
