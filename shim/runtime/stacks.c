#include "shim/runtime/stacks.h"
#include "shim/loader/modules.h"
#include "tracker/base/lock.h"
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum { MAX_WHOLE_STACKS = 65536 };

struct known_stack {
    struct stack stack;
    UT_hash_handle hh;
};

bool stacks_were_cut;
static struct lock lock;
static struct known_stack *known_stacks;

struct walk {
    const void *first;
    void **pcs;
    const void *const **places;
    size_t count;
    int faults; /* that may yet be passed */
};

/* Past generated code or Wine's dispatcher, the unwinder would follow garbage and crash. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *data)
{
    struct walk *walk = data;
    int interrupted = 0;
    void *pc = (void *)_Unwind_GetIPInfo(frame, &interrupted);
    if (!walk->count && pc != walk->first)
        return _URC_NO_REASON;
    /* What a program's own handler has interrupted is chance: it would give each signal a stack of its own.
     */
    if (interrupted && !walk->faults--)
        return _URC_END_OF_STACK;
    if (walk->places) /* on x86, a call leaves its return address just below the caller's part of the stack */
        walk->places[walk->count] = (const void *const *)_Unwind_GetCFA(frame) - 1;
    if (pc)
        walk->pcs[walk->count++] = pc;
    const struct module *module = module_at(pc);
    return module && module->loaded && module->kind != MODULE_WINE && walk->count < RAW_FRAMES
               ? _URC_NO_REASON
               : _URC_END_OF_STACK;
}

static size_t take_walk(struct walk walk)
{
    modules_refresh();
    _Unwind_Backtrace(add_frame, &walk);
    return walk.count;
}

size_t stacks_walk(const void *first, void **pcs, const void *const **places)
{
    return take_walk((struct walk){.first = first, .pcs = pcs, .places = places});
}

size_t stacks_walk_fault(const void *trampoline, void **pcs)
{
    return take_walk((struct walk){.first = trampoline, .pcs = pcs, .faults = 1});
}

void stacks_warm(void)
{
    void *pcs[RAW_FRAMES];
    stacks_walk(__builtin_return_address(0), pcs, NULL);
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
    if (!lock_take(&lock)) /* the table may be half changed */
        return memcpy(host_alloc(sizeof stack), &stack, sizeof stack);
    struct known_stack *known;
    HASH_FIND(hh, known_stacks, stack.frames, stack.depth * sizeof *stack.frames, known);
    if (!known && HASH_COUNT(known_stacks) >= MAX_WHOLE_STACKS) {
        stacks_were_cut |= stack.depth > 1;
        stack.depth = lesser(stack.depth, 1);
        HASH_FIND(hh, known_stacks, stack.frames, stack.depth * sizeof *stack.frames, known);
    }
    if (!known) {
        known = host_alloc(sizeof *known);
        known->stack = stack;
        HASH_ADD_KEYPTR(hh, known_stacks, known->stack.frames, stack.depth * sizeof *stack.frames, known);
    }
    lock_drop(&lock);
    return &known->stack;
}

const struct stack *host_stack(const void *pc, bool whole)
{
    void *pcs[RAW_FRAMES];
    size_t count = whole ? stacks_walk(pc, pcs, NULL) : 0;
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
