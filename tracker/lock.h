/* A lock that a fault handler may take, and that knows its owner. It is never held across a call into
 * the driver, whose threads may fault.
 *
 * An atomic instruction waits for the program's own stores, at every call. So a thread may carry a pass for
 * one lock. After a long streak with no other taker the pass is favoured, and enters by a plain store. The
 * next other taker withdraws the favour, and waits for the carrier to leave. */
#ifndef TRACKER_LOCK_H
#define TRACKER_LOCK_H

#include "tracker/base.h"

enum { LOCK_STREAK = 4096 };

struct lock {
    const void *owner;
    struct lock_pass *pass; /* of the last taker, if it had one */
};

/* It may be freed once the lock has been taken without it. */
struct lock_pass {
    struct lock *lock;
    bool favoured, inside;
    uint64_t streak;
    uint64_t entries; /* grows each time that its carrier takes the lock */
    /* Work that the carrier put off after lock_slip_in. The next to take the lock does it first. */
    void (*catch_up)(struct lock_pass *pass);
};

/* Makes this the one pass that the calling thread carries; NULL for none. No other thread may carry it. */
void lock_carry(struct lock_pass *pass);

/* False, with nothing taken, when this thread holds the lock already: a signal has interrupted it. */
bool lock_take(struct lock *lock);
void lock_drop(struct lock *lock);

static ALWAYS_INLINE void lock_slip_out(struct lock_pass *pass)
{
    __atomic_store_n(&pass->inside, false, __ATOMIC_RELEASE);
}

static ALWAYS_INLINE bool lock_slip_in(struct lock_pass *pass)
{
    if (UNLIKELY(pass->inside))
        return false;
    __atomic_store_n(&pass->inside, true, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (LIKELY(__atomic_load_n(&pass->favoured, __ATOMIC_ACQUIRE)))
        return true;
    lock_slip_out(pass);
    return false;
}

static ALWAYS_INLINE void lock_catch_up(struct lock_pass *pass)
{
    if (UNLIKELY(pass->catch_up))
        pass->catch_up(pass);
}

/* lock_take and lock_drop, inline, for the pass that this thread carries. */
static ALWAYS_INLINE bool lock_enter(struct lock_pass *pass)
{
    pass->entries++;
    if (UNLIKELY(!lock_slip_in(pass)))
        return lock_take(pass->lock);
    lock_catch_up(pass);
    return true;
}

static ALWAYS_INLINE void lock_leave(struct lock_pass *pass)
{
    if (LIKELY(pass->inside))
        lock_slip_out(pass);
    else
        __atomic_store_n(&pass->lock->owner, NULL, __ATOMIC_RELEASE);
}

#endif
