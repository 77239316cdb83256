#include "tracker/lock.h"
#include <errno.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Its address tells threads apart. */
static __thread struct lock_pass *carried __attribute__((tls_model("initial-exec")));
/* A pass that a signal handler put down, or a jump left behind, while the thread was inside. */
static __thread struct lock_pass *stranded __attribute__((tls_model("initial-exec")));
static bool favours_ended;

void lock_carry(struct lock_pass *pass)
{
    if (carried && carried->inside)
        stranded = carried;
    else if (carried && carried != pass)
        __atomic_store_n(&carried->favoured, false, __ATOMIC_RELEASE);
    carried = pass;
}

/* Not nanosleep(), where the thread could be cancelled. */
static void doze(long nanoseconds)
{
    struct timespec left = {.tv_nsec = nanoseconds};
    while (syscall(SYS_nanosleep, &left, &left) && errno == EINTR)
        continue;
}

/* Waiters poll, so that releasing is one plain store. */
static void back_off(unsigned attempt)
{
    enum { SPINS = 200, YIELDS = 50, DOZE_NS = 50000 };
    if (attempt <= SPINS)
        return;
    int saved = errno;
    if (attempt > SPINS + YIELDS)
        doze(DOZE_NS);
    else
        sched_yield();
    errno = saved;
}

/* A sandbox may kill the process for membarrier. There, and on a kernel without it, wait out two of the
 * slowest timer ticks, which do the same to each running thread; that is too slow to do again. */
static void make_stores_visible(void)
{
    enum { TWO_TICKS_NS = 20 * 1000 * 1000 };
    int saved = errno;
    if (prctl(PR_GET_SECCOMP) || syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) ||
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0)) {
        __atomic_store_n(&favours_ended, true, __ATOMIC_RELAXED);
        doze(TWO_TICKS_NS);
    }
    errno = saved;
}

static void withdraw_favour(struct lock_pass *pass)
{
    if (!__atomic_exchange_n(&pass->favoured, false, __ATOMIC_SEQ_CST))
        return;
    make_stores_visible();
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
        if (lock_slip_in(pass))
            return true;
    }
    if (!become_owner(lock))
        return false;
    if (lock->pass != pass) {
        if (lock->pass)
            withdraw_favour(lock->pass);
        if (pass)
            pass->streak = 0;
        lock->pass = pass;
    } else if (pass && ++pass->streak >= LOCK_STREAK && !__atomic_load_n(&favours_ended, __ATOMIC_RELAXED)) {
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
