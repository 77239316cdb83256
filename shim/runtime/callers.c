/* host_callers. Walking a stack takes microseconds, so each walk is remembered with the places where its
 * return addresses lay. A later call at the same stack depth that finds the same addresses there has the same
 * stack. */
#include "shim/loader/entries.h"
#include "shim/runtime/stacks.h"
#include <unwind.h>

enum { BUCKETS = 1024, MOST_IN_BUCKET = 256, MOST_WALKS = 16384, CALLS_PER_WALK = 64 };

struct walked {
    const void *pc;
    const char *depth;
    const struct stack *stack;
    struct walked *next;
    uint32_t count;
    struct link {
        const void *const *place, *address;
    } links[];
};

/* Entries never change or go away, so looking takes no lock. */
static struct walked *buckets[BUCKETS];
static uint32_t walks;

static _Unwind_Reason_Code (*unwind)(_Unwind_Trace_Fn, void *);
static _Unwind_Ptr (*frame_pc)(struct _Unwind_Context *);
static _Unwind_Word (*frame_base)(struct _Unwind_Context *);

void callers_warm(void)
{
    frame_pc = loaded_dlsym("libgcc_s.so.1", "_Unwind_GetIP");
    frame_base = loaded_dlsym("libgcc_s.so.1", "_Unwind_GetCFA");
    __atomic_store_n(&unwind, loaded_dlsym("libgcc_s.so.1", "_Unwind_Backtrace"), __ATOMIC_RELEASE);
}

struct walk {
    const void *first;
    uint32_t count, wanted;
    struct link links[MAX_FRAMES];
};

/* On x86, the call that made a frame left its return address just below the caller's part of the stack. */
static _Unwind_Reason_Code add_link(struct _Unwind_Context *frame, void *data)
{
    struct walk *walk = data;
    const void *pc = (const void *)frame_pc(frame), *const *place =
                                                        (const void *const *)frame_base(frame) - 1;
    if (!walk->count && pc != walk->first)
        return _URC_NO_REASON;
    if (*place != pc)
        return _URC_END_OF_STACK;
    walk->links[walk->count++] = (struct link){place, pc};
    return walk->count < walk->wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static OUT_OF_LINE const struct stack *walk_and_remember(const void *pc, const char *depth,
                                                         struct walked **bucket, unsigned tried)
{
    static uint32_t refused;
    if (tried >= MOST_IN_BUCKET || __atomic_add_fetch(&walks, 1, __ATOMIC_RELAXED) > MOST_WALKS) {
        __atomic_store_n(&walks, lesser(walks, MOST_WALKS), __ATOMIC_RELAXED);
        return host_stack(pc, __atomic_add_fetch(&refused, 1, __ATOMIC_RELAXED) % CALLS_PER_WALK == 0);
    }
    const struct stack *stack = host_stack(pc, true);
    struct walk walk = {pc, .wanted = stack->depth};
    if (__atomic_load_n(&unwind, __ATOMIC_ACQUIRE))
        unwind(add_link, &walk);
    if (!walk.count &&
        stack->depth > 1) /* where the places are not known, only the call site can be trusted */
        stack = host_stack(pc, false);
    struct walked *walked = host_alloc(sizeof *walked + walk.count * sizeof *walk.links);
    *walked = (struct walked){pc, depth, stack, __atomic_load_n(bucket, __ATOMIC_RELAXED), walk.count};
    memcpy(walked->links, walk.links, walk.count * sizeof *walk.links);
    while (!__atomic_compare_exchange_n(bucket, &walked->next, walked, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return stack;
}

/* In order from the innermost: each frame that matches shows that the next place is a live one. */
__attribute__((no_sanitize("address"))) static ALWAYS_INLINE bool still_holds(const struct walked *walked)
{
    for (const struct link *link = walked->links; link < walked->links + walked->count; link++)
        if (*link->place != link->address)
            return false;
    return true;
}

OUT_OF_LINE const struct stack *host_callers(const void *pc)
{
    const char *depth = __builtin_frame_address(0);
    struct walked **bucket = &buckets[(uint32_t)((uintptr_t)pc * 31 + (uintptr_t)depth) * 0x9e3779b1U >> 22];
    unsigned tried = 0;
    for (const struct walked *walked = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); walked;
         walked = walked->next, tried++)
        if (LIKELY(walked->pc == pc && walked->depth == depth && still_holds(walked)))
            return walked->stack;
    return walk_and_remember(pc, depth, bucket, tried);
}
