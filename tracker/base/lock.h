/* A lock that a fault handler may take, and that knows its owner. It is never held across a call into
 * the driver, whose threads may fault. */
#ifndef TRACKER_BASE_LOCK_H
#define TRACKER_BASE_LOCK_H

#include "tracker/base/base.h"

struct lock {
    const void *owner;
};

/* False, with nothing taken, when this thread holds the lock already: a signal has interrupted it. */
bool lock_take(struct lock *lock);

static inline void lock_drop(struct lock *lock)
{
    __atomic_store_n(&lock->owner, NULL, __ATOMIC_RELEASE);
}

#endif
