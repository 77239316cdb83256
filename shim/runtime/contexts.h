/* The window system's contexts, and which one is current in each thread. GLX and EGL share this. These
 * take their own locks, and are not for a signal handler. */
#ifndef SHIM_RUNTIME_CONTEXTS_H
#define SHIM_RUNTIME_CONTEXTS_H

#include "tracker/state/context.h"

struct context_request {
    bool egl, robust, no_error;
    void *display, *share;
};

/* After the driver has returned `handle`, which may be NULL. */
void contexts_created(void *handle, struct context_request request);
/* These two come before the driver frees anything. A context that is current lives until it is released. */
void contexts_destroy(void *handle);
void contexts_destroy_display(void *display);
/* Before a call that makes `handle` current, or NULL for none; then after it, if it succeeded. */
void contexts_leave(bool egl, void *handle);
void contexts_enter(bool egl, void *display, void *handle);

/* The group that has this EGL fence, locked and with a reference of its own; or NULL. */
struct group *contexts_lock_egl_sync(void *handle);
/* Visits each with its lock held. False if a signal has interrupted glsan, so that it could not run. */
bool contexts_visit_groups(void (*visit)(struct group *));
bool contexts_current_is_egl(void);
void contexts_after_fork(void);

#endif
