#include "shim/runtime/contexts.h"
#include "shim/driver/driver.h"
#include "shim/loader/hook.h"
#include "shim/runtime/journal.h"
#include "shim/runtime/sandbox.h"
#include "shim/runtime/stacks.h"
#include "tracker/command/lifetime.h"
#include "tracker/command/proof.h"
#include "tracker/order/timeline.h"
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

struct native {
    void *handle;
    struct context_request request;
    struct context *context;
    struct driver driver;
    bool current, doomed, introduced;
    struct native *next;
};

static struct lock lock;
static struct native *natives;
static __thread struct native *thread_native __attribute__((tls_model("initial-exec")));

static void set_current(struct native *native)
{
    thread_native = native;
    thread_context = native ? native->context : NULL;
    if (native)
        __atomic_store_n(&thread_context->timeline->thread, syscall(SYS_gettid), __ATOMIC_RELAXED);
}

static struct native *find(const void *handle)
{
    struct native *native = natives;
    while (native && (native->handle != handle || (native->doomed && native != thread_native)))
        native = native->next;
    return native;
}

static struct native *add(void *handle, struct context_request request, bool seen_whole)
{
    const struct native *share = request.share ? find(request.share) : NULL;
    struct native *native = host_alloc(sizeof *native);
    *native = (struct native){handle, request, context_create(share ? share->context->group : NULL),
                              .next = natives};
    native->context->driver = &native->driver;
    if (!seen_whole || (request.share && !share)) {
        native->context->group->partial = true;
        host_unchecked(UNCHECKED_UNKNOWN_CONTEXT);
    }
    return natives = native;
}

/* Once checking has stopped, a context matters only for the stand-ins of the group that it joins. */
static void add_unchecked(void *handle, struct context_request request)
{
    const struct native *share = request.share ? find(request.share) : NULL;
    if (!share || !shortage_has_stand_ins() || find(handle))
        return;
    struct native *native = host_alloc(sizeof *native);
    *native = (struct native){handle, request, share->context, .introduced = true, .next = natives};
    natives = native;
}

/* Outside the registry's lock: loading the unwinder takes the loader's. */
static bool begin(void)
{
    int saved = errno;
    process_start();
    journal_open();
    sandbox_inspect();
    stacks_warm();
    errno = saved;
    return lock_take(&lock);
}

void contexts_created(void *handle, struct context_request request)
{
    if (!handle || !begin())
        return;
    /* One window-system call may be built on another, which was then seen already. */
    const struct native *known = find(handle);
    if (process_stopped)
        add_unchecked(handle, request);
    else if (!known || known->introduced)
        add(handle, request, true);
    lock_drop(&lock);
}

static void destroy(struct native *native)
{
    native->doomed = true;
    if (native->current)
        return;
    LL_DELETE(natives, native);
    if (!process_stopped)
        context_destroy(native->context);
    host_free(native, sizeof *native);
}

void contexts_destroy(void *handle)
{
    if (!lock_take(&lock))
        return;
    struct native *native = find(handle);
    if (native)
        destroy(native);
    lock_drop(&lock);
}

void contexts_destroy_display(void *display)
{
    if (!lock_take(&lock))
        return;
    for (struct native *native = natives, *next; native; native = next) {
        next = native->next;
        if (native->request.display != display)
            continue;
        /* Closing an X display takes even the current context with it. */
        if (native == thread_native && !native->request.egl) {
            native->current = false;
            set_current(NULL);
        }
        destroy(native);
    }
    lock_drop(&lock);
}

static void release_current(void)
{
    struct native *native = thread_native;
    set_current(NULL);
    if (!native)
        return;
    native->current = false;
    if (native->doomed)
        destroy(native);
}

/* Releasing in one window system leaves the other's context current. */
static bool replaces_current(bool egl, const void *handle)
{
    return !thread_native ||
           (thread_native->handle != handle && (handle || thread_native->request.egl == egl));
}

void contexts_leave(bool egl, void *handle)
{
    if (!thread_native || !replaces_current(egl, handle))
        return;
    TRACK(context_flush(context));
    if (!lock_take(&lock))
        return;
    if (thread_native->doomed)
        release_current();
    lock_drop(&lock);
}

static void introduce(struct native *native)
{
    int saved = errno;
    struct context *context = native->context;
    driver_load(&native->driver, native->request.egl, &context->traits);
    context->traits.robust |= native->request.robust;
    context->traits.no_error |= native->request.no_error;
    __atomic_fetch_add(&context->totals->contexts, 1, __ATOMIC_RELAXED);
    process_watch_exit();
    errno = saved;
}

void contexts_enter(bool egl, void *display, void *handle)
{
    if (!replaces_current(egl, handle) || !(handle && !journal_is_open() ? begin() : lock_take(&lock)))
        return;
    release_current();
    struct native *native = handle ? find(handle) : NULL;
    if (handle && !native && !process_stopped)
        native = add(handle, (struct context_request){.egl = egl, .display = display}, false);
    bool is_new = native && !native->introduced && !process_stopped;
    if (native)
        native->current = native->introduced = true;
    lock_drop(&lock);
    if (is_new)
        introduce(native);
    set_current(native);
}

struct group *contexts_lock_egl_sync(void *handle)
{
    struct group *found = NULL;
    if (process_stopped || !lock_take(&lock))
        return NULL;
    for (const struct native *native = natives; native && !found; native = native->next) {
        struct group *group = native->context->group;
        if (!native->request.egl || !lock_take(&group->lock))
            continue;
        if (names_find(&group->egl_syncs, (uintptr_t)handle))
            (found = group)->references++;
        else
            lock_drop(&group->lock);
    }
    lock_drop(&lock);
    return found;
}

static bool is_first_of_group(const struct native *native)
{
    const struct native *first = natives;
    while (first->context->group != native->context->group)
        first = first->next;
    return first == native;
}

bool contexts_visit_groups(void (*visit)(struct group *))
{
    /* Another thread may hold the registry while it waits for the very lock that was interrupted. */
    if (locks_held > 0 || !lock_take(&lock))
        return false;
    for (const struct native *native = natives; native; native = native->next) {
        struct group *group = native->context->group;
        if (is_first_of_group(native) && lock_take(&group->lock)) {
            visit(group);
            lock_drop(&group->lock);
        }
    }
    lock_drop(&lock);
    return true;
}

bool contexts_current_is_egl(void)
{
    return thread_native && thread_native->request.egl;
}

void contexts_after_fork(void)
{
    lock = (struct lock){0};
    natives = NULL;
    set_current(NULL);
}
