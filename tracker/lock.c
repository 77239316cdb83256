#include "tracker/lock.h"
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__thread char lock_thread_tag;

/* Waiters poll, so that releasing is one plain store. */
bool lock_wait(struct lock *lock)
{
    enum { SPINS = 200, YIELDS = 50 };
    int saved = errno;
    for (unsigned attempt = 0;; attempt++) {
        const void *owner = __atomic_load_n(&lock->owner, __ATOMIC_RELAXED);
        if (owner == &lock_thread_tag)
            return false;
        if (!owner && __atomic_compare_exchange_n(&lock->owner, &owner, &lock_thread_tag, false,
                                                  __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            break;
        if (attempt > SPINS + YIELDS) /* not nanosleep(), where the thread could be cancelled */
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000}, 0);
        else if (attempt > SPINS)
            sched_yield();
    }
    errno = saved;
    return true;
}
