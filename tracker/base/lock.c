#include "tracker/base/lock.h"
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Its address tells threads apart. */
static __thread char this_thread __attribute__((tls_model("initial-exec")));

static inline bool try_take(struct lock *lock)
{
    const void *nobody = NULL;
    return __atomic_compare_exchange_n(&lock->owner, &nobody, &this_thread, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

/* Waiters poll, so that releasing is one plain store. */
static void back_off(unsigned attempt)
{
    enum { SPINS = 200, YIELDS = 50 };
    if (attempt <= SPINS)
        return;
    int saved = errno;
    if (attempt > SPINS + YIELDS) /* not nanosleep(), where the thread could be cancelled */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000}, 0);
    else
        sched_yield();
    errno = saved;
}

static OUT_OF_LINE bool wait_and_take(struct lock *lock)
{
    for (unsigned attempt = 0;; back_off(attempt++)) {
        const void *owner = __atomic_load_n(&lock->owner, __ATOMIC_RELAXED);
        if (owner == &this_thread)
            return false;
        if (!owner && try_take(lock))
            return true;
    }
}

bool lock_take(struct lock *lock)
{
    return LIKELY(try_take(lock)) || wait_and_take(lock);
}
