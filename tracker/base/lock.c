#include "tracker/base/lock.h"
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__thread int locks_held;

static inline bool try_take(struct lock *lock)
{
    const void *nobody = NULL;
    locks_held++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (LIKELY(__atomic_compare_exchange_n(&lock->owner, &nobody, &locks_held, false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED)))
        return true;
    locks_held--;
    return false;
}

/* Waiters poll, so that releasing is one plain store. */
static void back_off(uint64_t attempt)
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

static OUT_OF_LINE bool wait_and_take(struct lock *lock, uint64_t attempts)
{
    for (uint64_t attempt = 0; attempt < attempts && !lock_is_mine(lock); back_off(attempt++))
        if (!__atomic_load_n(&lock->owner, __ATOMIC_RELAXED) && try_take(lock))
            return true;
    return false;
}

bool lock_take(struct lock *lock)
{
    return LIKELY(try_take(lock)) || wait_and_take(lock, UINT64_MAX);
}

bool lock_take_soon(struct lock *lock)
{
    enum { ATTEMPTS = 10000 };
    /* Under a rain of signals, a thread that waited again each time would never get back to what it holds. */
    static __thread bool gave_up __attribute__((tls_model("initial-exec")));
    if (lock_is_mine(lock))
        return false;
    gave_up = !wait_and_take(lock, gave_up ? 1 : ATTEMPTS);
    return !gave_up;
}
