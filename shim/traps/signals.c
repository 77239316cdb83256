#include "shim/traps/signals.h"
#include "shim/loader/hook.h"
#include "shim/traps/fault.h"
#include "shim/traps/masks.h"
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct lock lock; /* held only with signals blocked */
/* SIGSEGV, and SIGTRAP, which ends a step. */
static struct taken {
    bool installed;
    struct sigaction program_action;
} taken[2];

static bool stripped[NSIG]; /* the program's sa_mask for this signal holds SIGSEGV */

static struct taken *taken_of(int number)
{
    return number == SIGSEGV ? &taken[0] : number == SIGTRAP ? &taken[1] : NULL;
}

static void on_fault(int number, siginfo_t *info, void *machine);
static int set_action(int number, const struct sigaction *action, struct sigaction *old);

SYSTEM_HOOK(int, (sigaction, __sigaction), (int, number), (const struct sigaction *, action),
            (struct sigaction *, old))
{
    if (!process_traps || number <= 0 || number >= NSIG)
        return forward(number, action, old);
    return set_action(number, action, old);
}

/* The kernel sets up for glsan's handler whatever the program's own would need. No other handler may come in
 * while SIGSEGV is blocked for this one: it would die of a store to a protected page. */
static int take_over(int number, const struct sigaction *action)
{
    struct sigaction ours = {.sa_sigaction = on_fault,
                             .sa_mask = action->sa_mask,
                             .sa_flags =
                                 (action->sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO};
    if (number == SIGSEGV)
        sigfillset(&ours.sa_mask);
    int result = NEXT(sigaction)(number, &ours, NULL);
    if (!result)
        taken_of(number)->program_action = *action;
    return result;
}

static int set_fault_action(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction wanted = action ? *action : (struct sigaction){0}, previous;
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    int result = 0;
    bool installed = taken_of(number)->installed;
    previous = taken_of(number)->program_action;
    if (!installed || (action && !process_is_own()))
        result = NEXT(sigaction)(number, action ? &wanted : NULL, installed ? NULL : &previous);
    else if (action)
        result = take_over(number, &wanted);
    lock_drop(&lock);
    masks_restore(mask);
    if (old && !result)
        *old = previous;
    return result;
}

static int set_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number == SIGSEGV)
        return set_fault_action(number, action, old);
    struct sigaction open;
    bool strips = action && sigismember(&action->sa_mask, SIGSEGV), was_stripped = stripped[number];
    if (strips) {
        open = *action;
        sigdelset(&open.sa_mask, SIGSEGV);
    }
    int result =
        (number == SIGTRAP ? set_fault_action : NEXT(sigaction))(number, strips ? &open : action, old);
    if (!result && action && strips != was_stripped && process_is_own())
        stripped[number] = strips;
    if (!result && old && was_stripped)
        sigaddset(&old->sa_mask, SIGSEGV);
    return result;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old = {0};
    if (flags & SA_RESTART)
        sigaddset(&action.sa_mask, number);
    return set_fault_action(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

static bool passes(int number, sighandler_t handler)
{
    if (number > 0 && number < NSIG)
        stripped[number] = false;
    return !taken_of(number) || !process_traps || handler == SIG_ERR;
}

SYSTEM_HOOK(sighandler_t, (signal, bsd_signal, ssignal), (int, number), (sighandler_t, handler))
{
    return passes(number, handler) ? forward(number, handler) : set_handler(number, handler, SA_RESTART);
}

SYSTEM_HOOK(sighandler_t, (sysv_signal, __sysv_signal), (int, number), (sighandler_t, handler))
{
    return passes(number, handler) ? forward(number, handler)
                                   : set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

SYSTEM_HOOK(sighandler_t, (sigset), (int, number), (sighandler_t, handler))
{
    if (passes(number, handler))
        return forward(number, handler);
    struct sigaction old = {0};
    sigset_t set, old_set;
    sigemptyset(&set);
    sigaddset(&set, number);
    if (handler == SIG_HOLD)
        set_fault_action(number, NULL, &old);
    else
        old.sa_handler = set_handler(number, handler, 0);
    masks_change(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &old_set);
    return sigismember(&old_set, number) ? SIG_HOLD : old.sa_handler;
}

/* A handler may have been set before glsan's hooks were at work. */
static void strip_earlier_masks(void)
{
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (!taken_of(number) && !NEXT(sigaction)(number, NULL, &action) &&
            sigismember(&action.sa_mask, SIGSEGV))
            set_action(number, &action, NULL);
}

static bool is_in_place(int number)
{
    struct sigaction current;
    return !NEXT(sigaction)(number, NULL, &current) && current.sa_sigaction == on_fault;
}

static void install(int number)
{
    struct sigaction current;
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    if (number == SIGSEGV && !taken_of(number)->installed)
        strip_earlier_masks();
    if (!NEXT(sigaction)(number, NULL, &current))
        taken_of(number)->installed = current.sa_sigaction == on_fault || !take_over(number, &current);
    lock_drop(&lock);
    masks_restore(mask);
}

bool signals_install(int number)
{
    int saved = errno;
    if (!taken_of(number)->installed || !is_in_place(number))
        install(number);
    errno = saved;
    return taken_of(number)->installed;
}

static void use_default(int number)
{
    NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void signals_abort(void)
{
    use_default(SIGABRT);
    abort();
}

static uint64_t mask_for(int number, const struct sigaction *action, const ucontext_t *interrupted)
{
    return load_word(&interrupted->uc_sigmask) | load_word(&action->sa_mask) |
           (uint64_t) !(action->sa_flags & SA_NODEFER) << (number - 1);
}

static void call_handler(int number, const struct sigaction *action, siginfo_t *info, void *machine)
{
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(number, info, machine);
    else
        action->sa_handler(number);
}

/* The program believes the signal to be blocked. From now on it is, so that it can wait. */
static void leave_pending(const siginfo_t *info, ucontext_t *interrupted)
{
    sigaddset(&interrupted->uc_sigmask, SIGSEGV);
    if (info->si_code == SI_TKILL)
        raise(SIGSEGV);
    else
        kill(getpid(), SIGSEGV);
}

/* Does what the kernel would have done without glsan. */
static void deliver(int number, siginfo_t *info, ucontext_t *machine)
{
    /* A breakpoint does not run again, as a faulting instruction does. */
    bool sent = info->si_code <= 0, repeats = !sent && number == SIGSEGV;
    bool masked = number == SIGSEGV && machine, blocked = masked && masks_hide_block(&machine->uc_sigmask);
    if (sent && blocked) {
        leave_pending(info, machine);
        return;
    }
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    struct sigaction action = taken_of(number)->program_action;
    if (action.sa_flags & SA_RESETHAND)
        taken_of(number)->program_action.sa_handler = SIG_DFL;
    lock_drop(&lock);
    bool handles = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && !blocked;
    if (handles && masked) {
        uint64_t outer = masks_enter_handler(mask_for(number, &action, machine));
        call_handler(number, &action, info, machine);
        masks_leave_handler(outer);
        return;
    }
    masks_restore(mask);
    if (handles) {
        call_handler(number, &action, info, machine);
    } else if (action.sa_handler != SIG_IGN || !sent) {
        use_default(number);
        if (!repeats)
            raise(number);
    }
}

#ifdef __i386__
__attribute__((force_align_arg_pointer))
#endif
static void
on_fault(int number, siginfo_t *info, void *machine)
{
    int saved = errno;
    enum fault_outcome outcome = number == SIGTRAP ? fault_end_step(info, machine)
                                                   : fault_handle(info, machine, __builtin_return_address(0));
    errno = saved;
    if (outcome == FAULT_HALT)
        use_default(number);
    else if (outcome == FAULT_FOREIGN)
        deliver(number, info, machine);
}

void signals_after_fork(void)
{
    lock = (struct lock){0};
    fault_after_fork();
}
