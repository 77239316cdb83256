/* Programs with their own signal handlers, masks and stacks. Traps must work, and must not show. */
#include "tests/twins/streaming.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { EXIT_IN_HANDLER = 9, CRASHED = 128 + SIGSEGV };

static char *volatile own_page; /* set while the program means to fault */
static volatile sig_atomic_t own_faults;
static struct sigaction previous;

/* Like an emulator's handler, this never chains: a fault that it did not arrange is fatal. */
static void on_fault(int number)
{
    if (number != SIGSEGV || !own_page)
        _exit(EXIT_IN_HANDLER);
    own_faults++;
    mprotect(own_page, PAGE, PROT_READ | PROT_WRITE);
}

static void on_fault_with_info(int number, siginfo_t *info, void *context)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (info->si_addr != own_page || !context || !sigismember(&blocked, SIGUSR2))
        _exit(EXIT_IN_HANDLER);
    on_fault(number);
}

static void on_fault_chaining(int number, siginfo_t *info, void *context)
{
    if (!own_page && (previous.sa_flags & SA_SIGINFO))
        previous.sa_sigaction(number, info, context);
    else
        on_fault(number);
}

static void install(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    sigfillset(&action.sa_mask);
    require(sigaction(number, &action, &previous) == 0);
}

static void install_own(void)
{
    install(SIGSEGV, on_fault_with_info, 0);
}

static void fault_on_purpose(void)
{
    int before = own_faults;
    char *page = own_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)page = 1;
    own_page = NULL;
    require(own_faults == before + 1);
    munmap(page, PAGE);
}

static void (*installed_handler(void))(int)
{
    struct sigaction action;
    require(sigaction(SIGSEGV, NULL, &action) == 0);
    return action.sa_handler;
}

TWIN(handler_installed_first, TRAPPED_RACE, .early = install_own)
{
    fault_on_purpose();
    race_once(bug);
    fault_on_purpose();
    require((void *)installed_handler() == (void *)on_fault_with_info);
}

/* The handler is installed while pages are protected. */
#define HANDLER_BY(id, installation, afterwards)                      \
    TWIN(id, TRAPPED_RACE)                                            \
    {                                                                 \
        OVERWRITE_AFTER(installation);                                \
        fault_on_purpose();                                           \
        require((void *)installed_handler() == (void *)(afterwards)); \
    }                                                                 \
    struct twin
#define DEPRECATED(name) ((__typeof__(&signal))dlsym(RTLD_DEFAULT, name))

HANDLER_BY(handler_by_sigaction, (install_own(), require(previous.sa_handler == SIG_DFL)),
           on_fault_with_info);
HANDLER_BY(handler_that_chains, install(SIGSEGV, on_fault_chaining, 0), on_fault_chaining);
HANDLER_BY(handler_for_one_fault, install(SIGSEGV, on_fault_with_info, SA_RESETHAND), SIG_DFL);
HANDLER_BY(handler_by_signal, require(signal(SIGSEGV, on_fault) == SIG_DFL), on_fault);
HANDLER_BY(handler_by_sysv_signal, require(__sysv_signal(SIGSEGV, on_fault) == SIG_DFL), SIG_DFL);
HANDLER_BY(handler_by_sigset, require(DEPRECATED("sigset")(SIGSEGV, on_fault) == SIG_DFL), on_fault);

TWIN(default_action_restored, TRAPPED_RACE)
{
    install_own();
    race_once(false);
    require(sigaction(SIGSEGV, &previous, NULL) == 0);
    race_once(bug);
    require(installed_handler() == SIG_DFL);
}

static sigjmp_buf recovery;

static void recover(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(recovery, 1);
}

static void crash(void)
{
    static char *volatile nowhere = AT(8);
    *(volatile char *)nowhere = 1;
}

TWIN(handler_that_jumps_out, TRAPPED_RACE)
{
    install(SIGSEGV, recover, 0);
    race_once(false);
    if (!sigsetjmp(recovery, 1))
        crash();
    race_once(bug);
}

static void unblock_and_recover(int number)
{
    sigset_t one, old;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigprocmask(SIG_UNBLOCK, &one, &old);
    require(!memcmp(&one, &old, sizeof(uint64_t)));
    siglongjmp(recovery, 1);
}

static uint64_t real_mask(void)
{
    uint64_t mask;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask;
}

/* The first jump restores the mask; the second leaves that to the handler. */
TWIN(handlers_jump_out_again_and_again, TRAPPED_RACE)
{
    race_once(false);
    for (volatile int i = 0; i < 6; i++) {
        struct sigaction action = {.sa_sigaction = recover, .sa_flags = SA_SIGINFO};
        sigaction(SIGSEGV, i % 2 ? &(struct sigaction){.sa_handler = unblock_and_recover} : &action, NULL);
        if (!sigsetjmp(recovery, i % 2 == 0))
            crash();
        require(!real_mask());
    }
    race_once(bug);
}

static struct mapped in_flight;

static void draw_in_flight(bool bug)
{
    in_flight = map_vertices(REGION);
    draw_slot(0);
    if (!bug)
        glFinish();
}

static sigset_t all_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    return all;
}

/* The program must see the mask that it asked for. */
static void *scribble_blocked(void *block)
{
    sigset_t mask = all_signals();
    if (block)
        require(((__typeof__(&sigprocmask))block)(SIG_BLOCK, &mask, NULL) == 0);
    scribble(in_flight.bytes, REGION);
    require(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    require(sigismember(&mask, SIGSEGV) && sigismember(&mask, SIGINT));
    return NULL;
}

TWIN(thread_blocks_all_signals, TRAPPED_RACE)
{
    draw_in_flight(bug);
    run_in_thread(scribble_blocked, twin->variant ? sigprocmask : pthread_sigmask);
}
VARIANT(thread_blocks_by_sigprocmask, thread_blocks_all_signals, TRAPPED_RACE, .variant = 1);

TWIN(thread_inherits_blocked_signals, TRAPPED_RACE)
{
    sigset_t all = all_signals();
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    draw_in_flight(bug);
    run_in_thread(scribble_blocked, NULL);
}

TWIN(thread_starts_with_blocked_signals, TRAPPED_RACE)
{
    sigset_t all = all_signals();
    pthread_attr_t attributes;
    pthread_t thread;
    draw_in_flight(bug);
    pthread_attr_init(&attributes);
    require(pthread_attr_setsigmask_np(&attributes, &all) == 0);
    require(pthread_create(&thread, &attributes, scribble_blocked, NULL) == 0);
    pthread_join(thread, NULL);
}

TWIN(blocked_signals_inherited_across_exec, TRAPPED_RACE)
{
    sigset_t all = all_signals();
    /* As a parent that runs without glsan would; 8 is the size of the kernel's set. */
    require(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, 8) == 0);
    exec_twin("no_fence_at_all", bug);
}

static void scribble_in_handler(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    scribble(in_flight.bytes, REGION);
}

static void install_before_traps(void)
{
    install(SIGUSR1, scribble_in_handler, 0);
}

TWIN(store_in_handler_that_blocks_all, TRAPPED_RACE)
{
    draw_in_flight(bug);
    if (!twin->early)
        install(SIGUSR1, scribble_in_handler, 0);
    raise(SIGUSR1);
}
VARIANT(store_in_earlier_handler, store_in_handler_that_blocks_all, TRAPPED_RACE,
        .early = install_before_traps);

TWIN(store_during_sigsuspend, TRAPPED_RACE)
{
    sigset_t mask;
    draw_in_flight(bug);
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    install(SIGUSR1, scribble_in_handler, 0);
    raise(SIGUSR1);
    mask = all_signals();
    sigdelset(&mask, SIGUSR1);
    require(sigsuspend(&mask) == -1 && errno == EINTR);
}

/* 8 KiB above a guard page, as Rust and Go provide. */
static stack_t small_stack(void)
{
    enum { SIZE = 8192 };
    char *guard = mmap(NULL, PAGE + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mprotect(guard + PAGE, SIZE, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = guard + PAGE, .ss_size = SIZE};
}

static void use_small_signal_stack(void)
{
    stack_t stack = small_stack();
    require(sigaltstack(&stack, NULL) == 0);
}

TWIN(small_alternate_stack, TRAPPED_RACE)
{
    use_small_signal_stack();
    install(SIGSEGV, on_fault_with_info, SA_ONSTACK);
    race_once(bug);
    fault_on_purpose();
}

static void *overflow_stack(void *unused)
{
    use_small_signal_stack();
    for (;;)
        *(volatile char *)alloca(1000) = 1;
    return unused;
}

TWIN(stack_overflow_reaches_own_handler, TRAPPED_RACE, .status = EXIT_IN_HANDLER)
{
    install(SIGSEGV, on_fault_with_info, SA_ONSTACK);
    race_once(bug);
    run_in_thread(overflow_stack, NULL);
}

static void scribble_in_flight(void)
{
    scribble(in_flight.bytes, REGION);
}

/* Job systems run their tasks on small stacks of their own. */
TWIN(store_on_a_fiber, TRAPPED_RACE)
{
    static ucontext_t home, fiber;
    draw_in_flight(bug);
    require(getcontext(&fiber) == 0);
    fiber.uc_stack = small_stack();
    fiber.uc_link = &home;
    makecontext(&fiber, scribble_in_flight, 0);
    require(swapcontext(&home, &fiber) == 0);
}

TWIN(errno_survives, TRAPPED_RACE)
{
    draw_in_flight(bug);
    errno = EDOM;
    scribble(in_flight.bytes, REGION);
    require(*(volatile int *)&errno == EDOM);
    glFinish();
    draw_slot(0);
    glFinish();
    /* The driver is warm by now, and leaves errno alone. */
    errno = EDOM;
    draw_slot(0);
    require(*(volatile int *)&errno == EDOM);
}

#define CRASH(id, exit_status, ending)                                  \
    TWIN(id, TRAPPED_RACE, .status = exit_status, .gaps = "unfinished") \
    {                                                                   \
        race_once(bug);                                                 \
        draw_slot(0);                                                   \
        ending;                                                         \
    }                                                                   \
    struct twin

static void block_all(void)
{
    sigset_t all = all_signals();
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

CRASH(genuine_crash, CRASHED, crash());
CRASH(genuine_crash_reaches_own_handler, EXIT_IN_HANDLER, (install_own(), crash()));
CRASH(genuine_crash_while_ignored, CRASHED,
      (signal(SIGSEGV, SIG_IGN), raise(SIGSEGV), puts("ignored"), crash()));
CRASH(genuine_crash_while_blocked, CRASHED, (install_own(), block_all(), crash()));
static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    if (twin->status == EXIT_IN_HANDLER)
        _exit(EXIT_IN_HANDLER);
}

static void crash_again(int number)
{
    if (number != SIGSEGV || own_faults++)
        _exit(EXIT_IN_HANDLER);
    crash();
}

CRASH(signal_raised_in_own_handler_waits, EXIT_IN_HANDLER, (signal(SIGSEGV, raise_again), crash()));
CRASH(signal_raised_in_own_handler_arrives, CRASHED,
      (signal(SIGSEGV, raise_again), kill(getpid(), SIGSEGV), pause()));
CRASH(genuine_crash_in_own_handler, CRASHED, (signal(SIGSEGV, crash_again), crash()));
CRASH(signal_sent_by_kill, CRASHED, (kill(getpid(), SIGSEGV), pause()));
CRASH(call_into_mapped_memory, CRASHED,
      ((void (*)(void))(map_new(GL_ARRAY_BUFFER, REGION, READBACK, READBACK).bytes + REGION / 2))());

TWIN(no_traps_leaves_signals_alone, RACE, .options = "--no-traps")
{
    expect("coverage.traps", "0");
    race_once(bug);
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "SigCgt:", 7) == 0)
            require(!(strtoull(line + 7, NULL, 16) >> (SIGSEGV - 1) & 1));
    require(status && fclose(status) == 0);
}

static volatile sig_atomic_t own_traps;

static void count_trap(int number)
{
    own_traps += number == SIGTRAP;
}

/* Stepping over the load takes SIGTRAP, even where that is blocked. */
TWIN(own_trap_handler_beside_steps, EARLY_READ, .writer = "peek", .faults = true)
{
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, PAGE, READBACK, READBACK);
    sigset_t traps, blocked;
    sigemptyset(&traps);
    sigaddset(&traps, SIGTRAP);
    gpu_clear(results.id, 0, 4, 7);
    peek(results.bytes + 4);
    require(signal(SIGTRAP, count_trap) == SIG_DFL);
    sigprocmask(SIG_BLOCK, &traps, NULL);
    peek(results.bytes + 4);
    sigprocmask(SIG_UNBLOCK, &traps, &blocked);
    require(sigismember(&blocked, SIGTRAP) && !sigismember(&blocked, SIGUSR1) && !own_traps);
    raise(SIGTRAP);
    require(own_traps == 1 && signal(SIGTRAP, SIG_DFL) == count_trap);
    peek(results.bytes + (bug ? 0 : 4));
}

static volatile const char *ready_word;

static void load_ready_word(int number)
{
    (void)number;
    (void)*ready_word;
}

/* The page is protected anew for each readback, and signals come right after that. */
TWIN(handler_loads_beside_readbacks, EARLY_READ, .gaps = "readback", .faults = true)
{
    need_software_driver();
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, PAGE, READBACK, READBACK);
    ready_word = results.bytes + 64;
    signal(SIGALRM, load_ready_word);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; i < 3000; i++) {
        gpu_clear(results.id, 0, 4, i);
        wait_and_delete(&(GLsync){fence()});
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    gpu_clear(results.id, 0, 4, 7);
    if (!bug)
        glFinish();
    peek(results.bytes);
}
