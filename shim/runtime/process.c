#include "shim/runtime/process.h"
#include "shim/loader/bindings.h"
#include "shim/loader/hook.h"
#include "shim/loader/modules.h"
#include "shim/loader/unseen.h"
#include "shim/runtime/contexts.h"
#include "shim/runtime/journal.h"
#include "shim/runtime/memory.h"
#include "shim/runtime/shortage.h"
#include "shim/runtime/stacks.h"
#include "shim/traps/kernel.h"
#include "shim/traps/masks.h"
#include "shim/traps/regions.h"
#include "shim/traps/signals.h"
#include "shim/traps/storage.h"
#include "tracker/command/command.h"
#include "tracker/command/lifetime.h"
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct checks host_checks;
size_t host_page_size;
bool process_stopped, process_traps;
__thread struct context *thread_context;

static pid_t own_pid;

bool process_is_own(void)
{
    return getpid() == own_pid;
}

/* The parent's contexts are of no use in a child; those that it makes itself are checked. */
static void after_fork(void)
{
    int saved = errno;
    own_pid = getpid();
    memory_after_fork();
    modules_after_fork();
    stacks_after_fork();
    regions_after_fork();
    signals_after_fork();
    kernel_after_fork();
    storage_after_fork();
    journal_after_fork();
    contexts_after_fork();
    errno = saved;
}

void process_conclude(void)
{
    int saved = errno;
    if (journal_is_open() && process_is_own() && (process_stopped || contexts_visit_groups(group_conclude)))
        journal_finish(true);
    errno = saved;
}

/* Exit handlers run last to first, so this one sees the memory before any driver lets go of it. */
static void at_exit(void)
{
    process_conclude();
    regions_close(true);
}

void process_watch_exit(void)
{
    static bool watching;
    if (!__atomic_exchange_n(&watching, true, __ATOMIC_RELAXED) &&
        (atexit(at_exit) || at_quick_exit(at_exit)))
        shortage_begin();
}

SYSTEM_HOOK(void, (_exit, _Exit), (int, status))
{
    process_conclude();
    if (process_is_own())
        journal_summarize();
    forward(status);
}

__attribute__((constructor)) void process_start(void)
{
    if (own_pid)
        return;
    int saved = errno;
    own_pid = getpid();
    host_page_size = sysconf(_SC_PAGESIZE);
    memory_start();
    entries_resolve_system();
    journal_read_options();
    process_traps = !host_checks.no_traps;
    masks_adopt();
    pthread_atfork(NULL, NULL, after_fork);
    bindings_catch_up();
    errno = saved;
}

__attribute__((destructor)) static void process_end(void)
{
    int saved = errno;
    unseen_list_namespaces();
    journal_summarize();
    errno = saved;
}

void hook_missed(void)
{
    host_unchecked(UNCHECKED_INTERRUPTED);
}

void hook_after_command(struct call call)
{
    TRACK(command_forwarded(context, call));
}
