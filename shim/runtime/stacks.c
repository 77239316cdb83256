#include "shim/runtime/stacks.h"
#include "shim/loader/entries.h"
#include "shim/loader/modules.h"
#include "tracker/base/lock.h"
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum { MAX_WHOLE_STACKS = 8192 };

struct known_stack {
    struct stack stack;
    UT_hash_handle hh;
};

static struct lock lock;
static struct known_stack *known_stacks;

/* The unwinder that backtrace() loads too. Only its own interface lets a walk stop early. */
static _Unwind_Reason_Code (*unwind)(_Unwind_Trace_Fn, void *);
static _Unwind_Ptr (*frame_pc)(struct _Unwind_Context *);
static _Unwind_Word (*frame_base)(struct _Unwind_Context *);

struct walk {
    const void *first;
    void **pcs;
    const void *const **places;
    size_t count;
};

/* Past generated code or Wine's dispatcher, the unwinder would follow garbage and crash. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *data)
{
    struct walk *walk = data;
    void *pc = (void *)frame_pc(frame);
    if (!walk->count && pc != walk->first)
        return _URC_NO_REASON;
    if (walk->places) /* on x86, a call leaves its return address just below the caller's part of the stack */
        walk->places[walk->count] = (const void *const *)frame_base(frame) - 1;
    if (pc)
        walk->pcs[walk->count++] = pc;
    const struct module *module = module_at(pc);
    return module && module->loaded && module->kind != MODULE_WINE && walk->count < RAW_FRAMES
               ? _URC_NO_REASON
               : _URC_END_OF_STACK;
}

size_t stacks_walk(const void *first, void **pcs, const void *const **places)
{
    struct walk walk = {first, pcs, places, 0};
    modules_refresh();
    if (__atomic_load_n(&unwind, __ATOMIC_ACQUIRE))
        unwind(add_frame, &walk);
    return walk.count;
}

void stacks_warm(void)
{
    void *library = unwind ? NULL : dlopen("libgcc_s.so.1", RTLD_NOW), *pcs[RAW_FRAMES];
    if (library) {
        frame_pc = real_dlsym(library, "_Unwind_GetIP");
        frame_base = real_dlsym(library, "_Unwind_GetCFA");
        __atomic_store_n(&unwind, real_dlsym(library, "_Unwind_Backtrace"), __ATOMIC_RELEASE);
    }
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
