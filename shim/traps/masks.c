#include "shim/traps/masks.h"
#include "shim/loader/hook.h"
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static const uint64_t fault_bit = UINT64_C(1) << (SIGSEGV - 1);

/* The mask as the program set it, if that holds SIGSEGV; else 0. A handler's return or a siglongjmp changes
 * the real mask unseen, so this counts only while the rest of it still agrees. */
static __thread uint64_t believed __attribute__((tls_model("initial-exec")));

static uint64_t change_real(int how, const uint64_t *mask)
{
    uint64_t old = 0;
    syscall(SYS_rt_sigprocmask, how, mask, &old, sizeof old);
    return old;
}

uint64_t masks_block_all(void)
{
    return change_real(SIG_BLOCK, &(uint64_t){UINT64_MAX});
}

uint64_t masks_reveal(void)
{
    uint64_t real = change_real(SIG_BLOCK, NULL);
    return believed == (real | fault_bit) ? change_real(SIG_BLOCK, &fault_bit) : real;
}

void masks_restore(uint64_t mask)
{
    change_real(SIG_SETMASK, &mask);
}

bool masks_hide_block(const sigset_t *real)
{
    uint64_t mask;
    memcpy(&mask, real, sizeof mask);
    return believed == (mask | fault_bit);
}

void masks_adopt(void)
{
    if (!process_traps)
        return;
    uint64_t mask = change_real(SIG_UNBLOCK, &fault_bit);
    believed = mask & fault_bit ? mask : 0;
}

SYSTEM_HOOK(int, (pthread_sigmask), (int, how), (const sigset_t *, set), (sigset_t *, old))
{
    return process_traps ? masks_change(how, set, old) : forward(how, set, old);
}

SYSTEM_HOOK(int, (sigprocmask), (int, how), (const sigset_t *, set), (sigset_t *, old))
{
    if (!process_traps)
        return forward(how, set, old);
    int error = masks_change(how, set, old);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

int masks_change(int how, const sigset_t *set, sigset_t *old)
{
    bool blocks = set && how != SIG_UNBLOCK && sigismember(set, SIGSEGV);
    if (!believed && !blocks)
        return NEXT(pthread_sigmask)(how, set, old);
    uint64_t real = change_real(SIG_BLOCK, NULL);
    if (real & fault_bit || !process_is_own()) /* inside the program's own handler, or about to exec */
        return NEXT(pthread_sigmask)(how, set, old);

    bool was_blocked = believed == (real | fault_bit);
    bool stays =
        was_blocked && (!set || how == SIG_BLOCK || (how == SIG_UNBLOCK && !sigismember(set, SIGSEGV)));
    sigset_t open;
    if (blocks) {
        open = *set;
        sigdelset(&open, SIGSEGV);
    }
    int error = NEXT(pthread_sigmask)(how, blocks ? &open : set, old);
    if (error)
        return error;
    believed = blocks || stays ? change_real(SIG_BLOCK, NULL) | fault_bit : 0;
    if (old && was_blocked)
        sigaddset(old, SIGSEGV);
    return 0;
}

static const sigset_t *without_fault(const sigset_t *set, sigset_t *room)
{
    if (!process_traps || !set)
        return set;
    *room = *set;
    sigdelset(room, SIGSEGV);
    return room;
}

/* Handlers run under the mask that these calls wait with. */
#define WAIT(names, arguments, ...)      \
    SYSTEM_HOOK(int, names, __VA_ARGS__) \
    {                                    \
        sigset_t room;                   \
        set = without_fault(set, &room); \
        return forward arguments;        \
    }
#define TIME_AND_MASK (const void *, timeout), (const sigset_t *, set)

// clang-format off
WAIT((sigsuspend), (set), (const sigset_t *, set))
WAIT((ppoll), (fds, count, timeout, set), (void *, fds), (unsigned long, count), TIME_AND_MASK)
WAIT((__ppoll_chk), (fds, count, timeout, set, size), (void *, fds), (unsigned long, count), TIME_AND_MASK, (size_t, size))
WAIT((pselect), (count, in, out, other, timeout, set), (int, count), (void *, in), (void *, out), (void *, other), TIME_AND_MASK)
WAIT((epoll_pwait), (fd, events, count, ms, set), (int, fd), (void *, events), (int, count), (int, ms), (const sigset_t *, set))
WAIT((epoll_pwait2), (fd, events, count, timeout, set), (int, fd), (void *, events), (int, count), TIME_AND_MASK)
// clang-format on

/* Every fiber is entered through this at first. A copy of a context would point into the original. */
SYSTEM_HOOK(int, (swapcontext), (ucontext_t *, from), (ucontext_t *, to))
{
    if (process_traps && to)
        sigdelset(&to->uc_sigmask, SIGSEGV);
    return forward(from, to);
}

/* The C library calls a timer's function on a thread that has all signals blocked. Each function that is met
 * gets one of these in front of it. */
typedef void (*timer_routine)(union sigval);
static timer_routine timer_routines[8];

#define TIMER_STARTER(number)                            \
    static void start_timer_##number(union sigval value) \
    {                                                    \
        masks_adopt();                                   \
        timer_routines[number](value);                   \
    }
// clang-format off
TIMER_STARTER(0) TIMER_STARTER(1) TIMER_STARTER(2) TIMER_STARTER(3)
TIMER_STARTER(4) TIMER_STARTER(5) TIMER_STARTER(6) TIMER_STARTER(7)
static const timer_routine timer_starters[] = {start_timer_0, start_timer_1, start_timer_2, start_timer_3,
                                               start_timer_4, start_timer_5, start_timer_6, start_timer_7};
// clang-format on

SYSTEM_HOOK(int, (timer_create), (clockid_t, clock), (struct sigevent *, event), (timer_t *, timer))
{
    if (!process_traps || !event || event->sigev_notify != SIGEV_THREAD)
        return forward(clock, event, timer);
    struct sigevent own = *event;
    for (size_t i = 0; i < COUNT_OF(timer_starters); i++) {
        timer_routine known = NULL;
        if (__atomic_compare_exchange_n(&timer_routines[i], &known, event->sigev_notify_function, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
            known == event->sigev_notify_function) {
            own.sigev_notify_function = timer_starters[i];
            break;
        }
    }
    return forward(clock, &own, timer);
}

typedef void *(*thread_routine)(void *);

struct birth {
    thread_routine routine;
    void *argument;
};

static void *begin_thread(void *data)
{
    masks_adopt();
    struct birth birth = *(struct birth *)data;
    host_free(data, sizeof birth);
    return birth.routine(birth.argument);
}

/* A thread that is to start with SIGSEGV blocked really does, for the moment until it adopts the block. */
SYSTEM_HOOK(int, (pthread_create), (pthread_t *, thread), (const pthread_attr_t *, attributes),
            (thread_routine, routine), (void *, argument))
{
    sigset_t own;
    bool has_own = attributes && !pthread_attr_getsigmask_np(attributes, &own);
    bool inherits = !has_own && believed && believed == (change_real(SIG_BLOCK, NULL) | fault_bit);
    if (!process_traps || !(inherits || (has_own && sigismember(&own, SIGSEGV))))
        return forward(thread, attributes, routine, argument);
    struct birth *birth = host_alloc(sizeof *birth);
    *birth = (struct birth){routine, argument};
    uint64_t mask = masks_reveal();
    int error = forward(thread, attributes, begin_thread, birth);
    masks_restore(mask);
    if (error)
        host_free(birth, sizeof *birth);
    return error;
}
