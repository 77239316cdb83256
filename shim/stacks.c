#include "shim/stacks.h"
#include "shim/modules.h"
#include "tracker/lock.h"
#include <errno.h>
#include <execinfo.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_WHOLE_STACKS = 8192 };

struct known_stack {
    struct stack stack;
    UT_hash_handle hh;
};

static struct lock lock;
static struct known_stack *known_stacks;

void stacks_warm(void)
{
    void *pc;
    backtrace(&pc, 1);
    modules_refresh();
}

size_t stacks_walk(const void *first, void **pcs)
{
    int saved = errno, count = backtrace(pcs, RAW_FRAMES), skipped = 0;
    errno = saved;
    while (skipped < count && pcs[skipped] != first)
        skipped++;
    memmove((void *)pcs, (void *)(pcs + skipped), (count - skipped) * sizeof *pcs);
    return count - skipped;
}

const struct stack *stacks_intern(void *const *pcs, size_t count, bool faulted)
{
    struct stack stack = {0};
    modules_refresh();
    for (size_t i = 0; i < count && stack.depth < MAX_FRAMES; i++) {
        const char *pc = (const char *)pcs[i] - (i || !faulted);
        const struct module *module = module_at(pc);
        if (!module || module->kind != MODULE_SELF || !i)
            stack.frames[stack.depth++] =
                (struct frame){(uintptr_t)pc - (module ? module->bias : 0), module ? module->id : 0, 0};
    }
    bool locked = lock_take(&lock);
    struct known_stack *known;
    HASH_FIND(hh, known_stacks, stack.frames, stack.depth * sizeof *stack.frames, known);
    if (!known && HASH_COUNT(known_stacks) >= MAX_WHOLE_STACKS) {
        stack.depth = lesser(stack.depth, 1);
        HASH_FIND(hh, known_stacks, stack.frames, stack.depth * sizeof *stack.frames, known);
    }
    if (!known) {
        known = host_alloc(sizeof *known);
        known->stack = stack;
        HASH_ADD_KEYPTR(hh, known_stacks, known->stack.frames, stack.depth * sizeof *stack.frames, known);
    }
    if (locked)
        lock_drop(&lock);
    return &known->stack;
}

const struct stack *host_stack(const void *pc, bool whole)
{
    void *pcs[RAW_FRAMES];
    size_t count = whole ? stacks_walk(pc, pcs) : 0;
    if (!count)
        pcs[count++] = (void *)pc;
    return stacks_intern(pcs, count, false);
}

struct thread_name host_thread(void)
{
    struct thread_name name = {.id = syscall(SYS_gettid)};
    prctl(PR_GET_NAME, name.text);
    return name;
}

void stacks_after_fork(void)
{
    if (lock.owner)
        known_stacks = NULL;
    lock = (struct lock){0};
}
