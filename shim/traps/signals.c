#include "shim/traps/signals.h"
#include "shim/loader/hook.h"
#include "shim/traps/fault.h"
#include "shim/traps/masks.h"
#include <errno.h>
#include <stdlib.h>

static struct lock lock; /* held only with signals blocked */
static bool installed;
static struct sigaction program_action;
static bool stripped[NSIG]; /* the program's sa_mask for this signal holds SIGSEGV */

static void on_fault(int number, siginfo_t *info, void *machine);
static int set_action(int number, const struct sigaction *action, struct sigaction *old);

SYSTEM_HOOK(int, (sigaction, __sigaction), (int, number), (const struct sigaction *, action),
            (struct sigaction *, old))
{
    if (!process_traps || number <= 0 || number >= NSIG)
        return forward(number, action, old);
    return set_action(number, action, old);
}

/* The kernel sets up for glsan's handler whatever the program's own would need. */
static int take_over(const struct sigaction *action)
{
    struct sigaction ours = {.sa_sigaction = on_fault,
                             .sa_mask = action->sa_mask,
                             .sa_flags =
                                 (action->sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO};
    int result = NEXT(sigaction)(SIGSEGV, &ours, NULL);
    if (!result)
        program_action = *action;
    return result;
}

static int set_fault_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction wanted = action ? *action : (struct sigaction){0}, previous;
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    int result = 0;
    previous = program_action;
    if (!installed || (action && !process_is_own()))
        result = NEXT(sigaction)(SIGSEGV, action ? &wanted : NULL, installed ? NULL : &previous);
    else if (action)
        result = take_over(&wanted);
    lock_drop(&lock);
    masks_restore(mask);
    if (old && !result)
        *old = previous;
    return result;
}

static int set_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number == SIGSEGV)
        return set_fault_action(action, old);
    struct sigaction open;
    bool strips = action && sigismember(&action->sa_mask, SIGSEGV), was_stripped = stripped[number];
    if (strips) {
        open = *action;
        sigdelset(&open.sa_mask, SIGSEGV);
    }
    int result = NEXT(sigaction)(number, strips ? &open : action, old);
    if (!result && action && strips != was_stripped && process_is_own())
        stripped[number] = strips;
    if (!result && old && was_stripped)
        sigaddset(&old->sa_mask, SIGSEGV);
    return result;
}

static sighandler_t set_handler(sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old = {0};
    if (flags & SA_RESTART)
        sigaddset(&action.sa_mask, SIGSEGV);
    return set_fault_action(&action, &old) ? SIG_ERR : old.sa_handler;
}

static bool passes(int number, sighandler_t handler)
{
    if (number > 0 && number < NSIG)
        stripped[number] = false;
    return number != SIGSEGV || !process_traps || handler == SIG_ERR;
}

SYSTEM_HOOK(sighandler_t, (signal, bsd_signal, ssignal), (int, number), (sighandler_t, handler))
{
    return passes(number, handler) ? forward(number, handler) : set_handler(handler, SA_RESTART);
}

SYSTEM_HOOK(sighandler_t, (sysv_signal, __sysv_signal), (int, number), (sighandler_t, handler))
{
    return passes(number, handler) ? forward(number, handler)
                                   : set_handler(handler, (int)(SA_RESETHAND | SA_NODEFER));
}

SYSTEM_HOOK(sighandler_t, (sigset), (int, number), (sighandler_t, handler))
{
    if (passes(number, handler))
        return forward(number, handler);
    struct sigaction old = {0};
    sigset_t set, old_set;
    sigemptyset(&set);
    sigaddset(&set, SIGSEGV);
    if (handler == SIG_HOLD)
        set_fault_action(NULL, &old);
    else
        old.sa_handler = set_handler(handler, 0);
    masks_change(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &old_set);
    return sigismember(&old_set, SIGSEGV) ? SIG_HOLD : old.sa_handler;
}

/* A handler may have been set before glsan's hooks were at work. */
static void strip_earlier_masks(void)
{
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (number != SIGSEGV && !NEXT(sigaction)(number, NULL, &action) &&
            sigismember(&action.sa_mask, SIGSEGV))
            set_action(number, &action, NULL);
}

static bool is_in_place(void)
{
    struct sigaction current;
    return !NEXT(sigaction)(SIGSEGV, NULL, &current) && current.sa_sigaction == on_fault;
}

static void install(void)
{
    struct sigaction current;
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    if (!installed)
        strip_earlier_masks();
    if (!NEXT(sigaction)(SIGSEGV, NULL, &current))
        installed = current.sa_sigaction == on_fault || !take_over(&current);
    lock_drop(&lock);
    masks_restore(mask);
}

bool signals_install(void)
{
    int saved = errno;
    if (!installed || !is_in_place())
        install();
    errno = saved;
    return installed;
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

/* Does what the kernel would have done without glsan. */
static void deliver(int number, siginfo_t *info, void *machine)
{
    bool sent = info->si_code <= 0;
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    struct sigaction action = program_action;
    if (action.sa_flags & SA_RESETHAND)
        program_action.sa_handler = SIG_DFL;
    lock_drop(&lock);
    masks_restore(mask);
    if (action.sa_handler == SIG_IGN && sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
        (!sent && masks_hide_block(&((ucontext_t *)machine)->uc_sigmask))) {
        use_default(number);
        if (sent)
            raise(number);
    } else if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, info, machine);
    } else {
        action.sa_handler(number);
    }
}

#ifdef __i386__
__attribute__((force_align_arg_pointer))
#endif
static void
on_fault(int number, siginfo_t *info, void *machine)
{
    int saved = errno;
    enum fault_outcome outcome = fault_handle(info, machine, __builtin_return_address(0));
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
