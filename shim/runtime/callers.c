/* host_callers. Walking a stack takes microseconds, so each walk is remembered with the places where its
 * return addresses lay. A later call at the same stack depth that finds the same addresses there has the same
 * stack. */
#include "shim/runtime/stacks.h"

enum { BUCKETS = 1024, MOST_IN_BUCKET = 256, MOST_WALKS = 65536, CALLS_PER_WALK = 64 };

struct walked {
    const void *pc;
    const char *depth;
    const struct stack *stack;
    struct walked *next;
    struct link {
        const void *const *place, *address;
    } links[]; /* the last is one that never holds */
};

/* Entries never change or go away, so looking takes no lock. */
static struct walked *buckets[BUCKETS];
static uint32_t walks;

static OUT_OF_LINE const struct stack *walk_and_remember(const void *pc, const char *depth,
                                                         struct walked **bucket, unsigned tried)
{
    static uint32_t refused;
    if (tried >= MOST_IN_BUCKET || __atomic_add_fetch(&walks, 1, __ATOMIC_RELAXED) > MOST_WALKS) {
        __atomic_store_n(&walks, lesser(walks, MOST_WALKS), __ATOMIC_RELAXED);
        stacks_were_cut = true;
        return host_stack(pc, __atomic_add_fetch(&refused, 1, __ATOMIC_RELAXED) % CALLS_PER_WALK == 0);
    }
    void *pcs[RAW_FRAMES] = {(void *)pc};
    const void *const *places[RAW_FRAMES];
    size_t count = stacks_walk(pc, pcs, places), linked = 0;
    while (linked < lesser(count, MAX_FRAMES) && *places[linked] == pcs[linked])
        linked++;
    /* Where the places are not known, only the call site can be trusted. */
    const struct stack *stack = stacks_intern(pcs, linked ? count : 1, false);
    struct walked *walked = host_alloc(sizeof *walked + (linked + 1) * sizeof *walked->links);
    *walked = (struct walked){pc, depth, stack, __atomic_load_n(bucket, __ATOMIC_RELAXED)};
    for (size_t i = 0; i < linked; i++)
        walked->links[i] = (struct link){places[i], pcs[i]};
    walked->links[linked].place = (const void *const *)&walked->stack;
    while (!__atomic_compare_exchange_n(bucket, &walked->next, walked, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return stack;
}

/* In order from the innermost: each frame that matches shows that the next place is a live one. */
__attribute__((no_sanitize("address"))) static ALWAYS_INLINE bool still_holds(const struct walked *walked)
{
    const struct link *link = walked->links;
    while (*link->place == link->address)
        link++;
    return !link->address;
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
