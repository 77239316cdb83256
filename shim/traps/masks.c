#include "shim/traps/masks.h"
#include "shim/loader/hook.h"
#include "shim/traps/kernel.h"
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static const uint64_t fault_bit = UINT64_C(1) << (SIGSEGV - 1);
/* The C library keeps this signal for itself, and takes it out of every mask that a program sets. Blocking it
 * makes the mask of the program's SIGSEGV handler differ from any that a jump out of there restores. */
static const uint64_t handler_bit = UINT64_C(1) << (__SIGRTMIN - 1);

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
    if (believed == (real | fault_bit))
        masks_restore(believed & ~handler_bit);
    return real;
}

uint64_t masks_enter_handler(uint64_t mask)
{
    uint64_t outer = believed;
    believed = mask & fault_bit ? mask | handler_bit : 0;
    masks_restore((believed ?: mask) & ~fault_bit);
    return outer;
}

void masks_leave_handler(uint64_t outer)
{
    believed = outer;
}

const sigset_t *masks_without_fault(const sigset_t *set, sigset_t *room)
{
    if (!process_traps || !set)
        return set;
    *room = *set;
    sigdelset(room, SIGSEGV);
    return room;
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
    if (real & fault_bit || !process_is_own()) /* the signal is pending, or it is about to exec */
        return NEXT(pthread_sigmask)(how, set, old);

    bool was_blocked = believed == (real | fault_bit);
    bool stays =
        was_blocked && (!set || how == SIG_BLOCK || (how == SIG_UNBLOCK && !sigismember(set, SIGSEGV)));
    sigset_t room;
    int error = NEXT(pthread_sigmask)(how, blocks ? masks_without_fault(set, &room) : set, old);
    if (error)
        return error;
    believed = blocks || stays ? change_real(SIG_BLOCK, NULL) | fault_bit : 0;
    if (was_blocked && !believed && real & handler_bit)
        change_real(SIG_UNBLOCK, &handler_bit);
    if (old && was_blocked)
        memcpy(old, &(uint64_t){(real | fault_bit) & ~handler_bit}, sizeof real);
    return 0;
}

/* The same in BSD's words, which know the first 31 signals, and in System V's. */
static int change_by_bits(int how, int bits)
{
    sigset_t set = {{(unsigned)bits}}, old;
    masks_change(how, &set, &old);
    return (int)load_word(&old);
}

SYSTEM_HOOK(int, (sigblock), (int, bits))
{
    return process_traps ? change_by_bits(SIG_BLOCK, bits) : forward(bits);
}

SYSTEM_HOOK(int, (sigsetmask), (int, bits))
{
    return process_traps ? change_by_bits(SIG_SETMASK, bits) : forward(bits);
}

static const sigset_t only_fault = {{1 << (SIGSEGV - 1)}};

SYSTEM_HOOK(int, (sighold), (int, number))
{
    return process_traps && number == SIGSEGV ? masks_change(SIG_BLOCK, &only_fault, NULL) : forward(number);
}

SYSTEM_HOOK(int, (sigrelse), (int, number))
{
    return process_traps && number == SIGSEGV ? masks_change(SIG_UNBLOCK, &only_fault, NULL)
                                              : forward(number);
}

/* Handlers run under the mask that these calls wait with. */
#define WAIT(names, arguments, ...)            \
    SYSTEM_HOOK(int, names, __VA_ARGS__)       \
    {                                          \
        sigset_t room;                         \
        set = masks_without_fault(set, &room); \
        return forward arguments;              \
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

/* A copy of a context would point into the original. The fault handler's own contexts keep their mask. */
static void open_context(ucontext_t *context)
{
    if (process_traps && !locks_held && context && sigismember(&context->uc_sigmask, SIGSEGV))
        sigdelset(&context->uc_sigmask, SIGSEGV);
}

SYSTEM_HOOK(int, (swapcontext), (ucontext_t *, from), (ucontext_t *, to))
{
    open_context(to);
    return forward(from, to);
}

SYSTEM_HOOK(int, (setcontext), (ucontext_t *, to))
{
    open_context(to);
    return forward(to);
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
            return forward(clock, &own, timer);
        }
    }
    kernel_stand_down();
    return forward(clock, event, timer);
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
