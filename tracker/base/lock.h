/* A lock that a fault handler may take, and that knows its owner. It is never held across a call into
 * the driver, whose threads may fault.
 *
 * Locks are taken in this order: the registry of contexts, one group, then the host's. A signal handler that
 * finds its thread holding any has broken into that order, and must not wait for another without limit. */
#ifndef TRACKER_BASE_LOCK_H
#define TRACKER_BASE_LOCK_H

#include "tracker/base/base.h"

struct lock {
    const void *owner;
};

/* How many this thread holds, or is just taking or dropping. Its address tells threads apart. */
extern __thread int locks_held __attribute__((tls_model("initial-exec")));

/* False, with nothing taken, when this thread holds the lock already: a signal has interrupted it. */
bool lock_take(struct lock *lock);
/* Also false when another thread keeps it for about a second, as one would that waits for this thread. */
bool lock_take_soon(struct lock *lock);

static inline bool lock_is_mine(const struct lock *lock)
{
    return __atomic_load_n(&lock->owner, __ATOMIC_RELAXED) == &locks_held;
}

static inline void lock_drop(struct lock *lock)
{
    __atomic_store_n(&lock->owner, NULL, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    locks_held--;
}

#endif
