/* One context's commands in order, and how far they are proven complete.
 *
 * Commands are numbered in steps. A step ends wherever a later proof could stop: at a fence, a query or
 * a swap. So the commands of one step always retire together.
 *
 *     step 1            step 2            step 3
 *     draw draw fence A draw fence B      draw  wait(A)
 *     `------ retired by the wait ------------------'     proven = 1; steps 2 and 3 stay in flight
 *
 * glWaitSync in context B on A's fence proves nothing, but any later proof for B also covers A. */
#ifndef TRACKER_TIMELINE_H
#define TRACKER_TIMELINE_H

#include "tracker/use.h"

struct group;

/* The uses of one step. */
struct batch {
    struct moment moment;
    struct timeline *timeline;
    struct use *uses;
    struct batch *prev, *next;
};

struct fence_record {
    struct moment moment;
    const struct stack *stack;
    bool idle; /* no command came between the last wait and this fence */
    /* The last wait on it, and what that failed to prove if it was not a success. */
    const struct stack *wait_stack;
    struct moment waited;
    enum cause failure;
};

enum { FENCE_HISTORY = 256, MAX_DEPENDENCIES = 64, LOANS = 8, PROVEN_SITES = 8, UNFENCED_FRAMES = 3 };

struct dependency {
    uint64_t step, other_step;
    struct timeline *other;
};

struct timeline {
    struct group *group;
    uint64_t step, proven, flushed;
    struct batch *batches;    /* oldest first */
    struct batch *open_batch; /* of the present step, or NULL */
    bool busy;                /* a command came since the last wait */
    bool abandoned;           /* its context is gone */
    bool lost;                /* to a reset, after which every fence reads as signalled */
    bool swaps;               /* it counts its own frames; until then it goes by the other contexts' */
    bool kept;                /* another group refers to it, so it is never freed */
    uint32_t frame;
    uint32_t awaiting_barrier;
    uint64_t blocked_ns; /* of the wait that is retiring uses now */

    struct fence_record *fences; /* the last FENCE_HISTORY of them */
    uint64_t fence_count;
    struct fence_record last_proof;
    struct dependency *dependencies;
    uint32_t dependency_count, dependency_capacity;
    /* Steps that a context of another group has waited on, and that any proof for it covers. */
    struct dependency loans[LOANS];
    /* Commands whose output a synchronized map has returned. */
    struct proven_site {
        const void *pc;
        uint64_t step;
    } proven_sites[PROVEN_SITES];
    uint32_t loan_count, proven_site_count;
    struct timeline *next;
};

struct timeline *timeline_create(struct group *group);
void timeline_free(struct timeline *timeline);
static inline struct moment timeline_now(const struct timeline *timeline)
{
    return (struct moment){timeline->step, timeline->frame};
}

/* Puts a use into the batch of `moment`, or takes it out of the one that it is in. */
void timeline_add(struct timeline *timeline, struct moment moment, struct use *use);
void timeline_remove(struct use *use);

void timeline_prove(struct timeline *timeline, uint64_t step, uint64_t blocked_ns);
void timeline_depend(struct timeline *timeline, struct timeline *other, uint64_t other_step);
/* The same between groups, with the lock of `timeline`'s alone. Such uses are passed over, not retired. */
void timeline_lend(struct timeline *timeline, uint64_t step, struct timeline *waiter);
bool timeline_proven_elsewhere(const struct timeline *timeline, uint64_t step);
/* Proves the commands of one call site up to a step, and no others. */
void timeline_prove_site(struct timeline *timeline, uint64_t step, const void *pc);
bool timeline_site_proven(const struct timeline *timeline, uint64_t step, const void *pc);
/* Whether finishing this context could block on a fence that another has not flushed. */
bool timeline_may_stall(const struct timeline *timeline);
void timeline_barrier(struct timeline *timeline);
void timeline_swap(struct timeline *timeline);

void timeline_note_fence(struct timeline *timeline, uint64_t step, const struct stack *stack);
void timeline_note_wait(struct timeline *timeline, uint64_t step, const struct stack *stack,
                        enum cause failure);
/* The remembered fence `age` fences back, or NULL. */
const struct fence_record *timeline_fence(const struct timeline *timeline, uint64_t age);
/* Of the first fence that covers a command issued at `moment`, or NULL. */
const struct stack *timeline_fence_stack(const struct timeline *timeline, struct moment moment);
/* Whether the program leans on the driver's frame limit for a command issued at `moment`. */
bool timeline_unfenced(const struct timeline *timeline, struct moment moment);
/* Fills in the cause and the stacks of the fences and the wait. */
void timeline_explain(const struct timeline *timeline, struct moment moment, struct finding *finding);

#endif
