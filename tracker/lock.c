#include "tracker/lock.h"
#include "tracker/clock.h"
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Its address tells threads apart. */
static __thread struct lock_pass *carried __attribute__((tls_model("initial-exec")));
/* A pass that a signal handler put down, or a jump left behind, while the thread was inside. */
static __thread struct lock_pass *stranded __attribute__((tls_model("initial-exec")));
static uint64_t needed_streak = LOCK_STREAK;

void lock_carry(struct lock_pass *pass)
{
    if (carried && carried->inside)
        stranded = carried;
    else if (carried && carried != pass)
        __atomic_store_n(&carried->favoured, false, __ATOMIC_RELEASE);
    carried = pass;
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

/* The carrier's store may not be visible yet. membarrier would make it so, but a sandbox may kill the process
 * for that, or for asking whether there is a sandbox. So watch the clock: a processor drains its stores
 * without pause, in microseconds, and before it runs anything else. To keep such waits rare, each makes
 * the next favour harder to earn. */
static void withdraw_favour(struct lock_pass *pass)
{
    enum { DRAIN_NS = 2 * 1000 * 1000, SECOND_STREAK = 1 << 20 };
    if (!__atomic_exchange_n(&pass->favoured, false, __ATOMIC_SEQ_CST))
        return;
    uint64_t needed = __atomic_load_n(&needed_streak, __ATOMIC_RELAXED);
    __atomic_store_n(&needed_streak, greater(2 * needed, SECOND_STREAK), __ATOMIC_RELAXED);
    for (uint64_t start = clock_ns(); clock_ns() - start < DRAIN_NS;)
        continue;
    for (unsigned attempt = 0; __atomic_load_n(&pass->inside, __ATOMIC_ACQUIRE); attempt++)
        back_off(attempt);
}

static bool become_owner(struct lock *lock)
{
    for (unsigned attempt = 0;; back_off(attempt++)) {
        const void *owner = __atomic_load_n(&lock->owner, __ATOMIC_RELAXED);
        if (owner == &carried)
            return false;
        if (!owner && __atomic_compare_exchange_n(&lock->owner, &owner, &carried, false, __ATOMIC_ACQUIRE,
                                                  __ATOMIC_RELAXED))
            return true;
    }
}

static struct lock_pass *pass_for(const struct lock *lock)
{
    if (UNLIKELY(stranded) && !__atomic_load_n(&stranded->inside, __ATOMIC_RELAXED))
        stranded = NULL;
    if (UNLIKELY(stranded) && stranded->lock == lock)
        return stranded;
    return carried && carried->lock == lock ? carried : NULL;
}

OUT_OF_LINE bool lock_take(struct lock *lock)
{
    struct lock_pass *pass = pass_for(lock);
    if (pass) {
        pass->entries++;
        if (pass->inside)
            return false;
        if (lock_slip_in(pass)) {
            lock_catch_up(pass);
            return true;
        }
    }
    if (!become_owner(lock))
        return false;
    struct lock_pass *last = lock->pass;
    if (last && last != pass)
        withdraw_favour(last);
    if (last)
        lock_catch_up(last);
    lock->pass = pass;
    if (pass && last != pass) {
        pass->streak = 0;
    } else if (pass && ++pass->streak >= __atomic_load_n(&needed_streak, __ATOMIC_RELAXED)) {
        __atomic_store_n(&pass->inside, true, __ATOMIC_RELAXED);
        __atomic_store_n(&pass->favoured, true, __ATOMIC_RELEASE);
        __atomic_store_n(&lock->owner, NULL, __ATOMIC_RELEASE);
    }
    return true;
}

void lock_drop(struct lock *lock)
{
    struct lock_pass *pass = pass_for(lock);
    if (pass)
        lock_leave(pass);
    else
        __atomic_store_n(&lock->owner, NULL, __ATOMIC_RELEASE);
}
