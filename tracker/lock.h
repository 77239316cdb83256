/* A lock that a fault handler may take, and that knows its owner. It is never held across a call into
 * the driver, whose threads may fault. */
#ifndef TRACKER_LOCK_H
#define TRACKER_LOCK_H

#include <stdbool.h>

struct lock {
    const void *owner;
};

/* Its address tells threads apart. */
extern __thread char lock_thread_tag __attribute__((tls_model("initial-exec")));

bool lock_wait(struct lock *lock);

/* False, with nothing taken, when this thread holds the lock already: a signal has interrupted it. */
static inline bool lock_take(struct lock *lock)
{
    const void *nobody = 0;
    return __atomic_compare_exchange_n(&lock->owner, &nobody, &lock_thread_tag, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED) ||
           lock_wait(lock);
}

static inline void lock_drop(struct lock *lock)
{
    __atomic_store_n(&lock->owner, 0, __ATOMIC_RELEASE);
}

#endif
