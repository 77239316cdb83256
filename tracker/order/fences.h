/* A timeline's recent fences and the waits on them, from which a race gets its cause. */
#ifndef TRACKER_ORDER_FENCES_H
#define TRACKER_ORDER_FENCES_H

#include "tracker/order/timeline.h"

enum { UNFENCED_FRAMES = 3 };

struct fence_record {
    struct moment moment;
    const struct stack *stack;
    uint32_t number;
    bool idle;          /* no command came between the last wait and this fence */
    uint64_t next_wait; /* the latest command when the program next waited for any fence; or 0 */
    /* The last wait on it, and what that failed to prove if it was not a success. */
    enum cause failure;
    const struct stack *wait_stack;
    struct moment waited;
};

/* Ends the step with a fence, and returns its command number. */
uint64_t fences_add(struct timeline *timeline, const struct stack *stack);
void fences_note_wait(struct timeline *timeline, uint64_t command, const struct stack *stack,
                      enum cause failure);
void fences_forget(struct timeline *timeline);

/* The remembered fence `age` fences back, or NULL. */
const struct fence_record *fences_at(const struct timeline *timeline, uint64_t age);
/* How many of them cover a command. */
uint64_t fences_covering(const struct timeline *timeline, uint64_t command);
bool fences_cover(const struct timeline *timeline, uint64_t command);
/* How often the context itself has swapped since `moment`. */
uint32_t fences_swaps_since(const struct timeline *timeline, struct moment moment);
/* Whether the program leans on the driver's frame limit for a command issued at `moment`. */
bool fences_left_to_swaps(const struct timeline *timeline, struct moment moment);

#endif
