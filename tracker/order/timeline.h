/* One context's commands in order, and how far they are proven complete.
 *
 * Every command, fence and barrier takes the next number of its share group, so any two can be ordered. A
 * proof covers a context's commands up to some number. It can stop only at a cut: a fence, a query, a swap,
 * or a command whose output the CPU can read back.
 *
 *     1 draw  2 draw  3 fence A | 4 draw  5 fence B | 6 draw  wait(A)      proven = 3; 4 and 6 stay in flight
 *
 * glWaitSync in context B on A's fence proves nothing, but any later proof for B also covers A. */
#ifndef TRACKER_ORDER_TIMELINE_H
#define TRACKER_ORDER_TIMELINE_H

#include "tracker/state/group.h"

/* When a command was issued. A step, which reports draw, ends at each fence, query and swap. */
struct moment {
    uint64_t command;
    uint32_t step, frame;
};

/* From `command` on, one context waits for another to reach `other_command`. */
struct dependency {
    uint64_t command, other_command;
    struct timeline *other;
};

/* Oldest first. */
struct dependencies {
    struct dependency *items;
    uint32_t count, capacity;
};

enum { MAX_DEPENDENCIES = 64, MAX_ABANDONED = 16 };

struct timeline {
    struct group *group;
    struct moment now; /* of the latest command */
    uint64_t cut, proven, flushed;
    uint64_t output;        /* stands for what the latest command wrote */
    uint64_t presumed;      /* what a call only seemed to wait for */
    uint32_t first_swapped; /* the frame of its own first swap; until then it borrows the others' frames */
    uint32_t thread;        /* on which its context was last made current */
    uint64_t polled_at, polled_ns; /* the latest command when a wait first failed, and the time */
    bool swaps;
    bool busy;      /* a command came since the last wait */
    bool abandoned; /* its context is gone */
    bool lost;      /* to a reset, after which every fence reads as signalled */
    uint32_t holds; /* by its group, and by the foreign waits of others, whose locks differ */

    struct dependencies waits;
    struct dependencies
        foreign_waits; /* on this timeline, by contexts of other groups; `other` is the waiter */
    struct timeline *next;

    struct fences *fences;     /* fences.c */
    struct barriers *barriers; /* barriers.c */
    struct use *uses;          /* access/log.c: those of watched buffers that are in flight, oldest first */
};

struct timeline *timeline_create(struct group *group);
/* The timeline of a context that was destroyed long ago, now proven complete; or NULL. Much may still refer
 * to it, so it is not freed. Once its uses have retired, a new context can carry on where it ended. */
struct timeline *timeline_expire(struct group *group);
struct timeline *timeline_reuse(struct timeline *timeline);
void timeline_free(struct timeline *timeline);

/* Each of these returns the latest number. */
static inline uint64_t timeline_advance(struct timeline *timeline)
{
    return timeline->now.command = ++timeline->group->commands;
}
static inline uint64_t timeline_cut(struct timeline *timeline)
{
    return timeline->cut = timeline->now.command;
}
uint64_t timeline_end_step(struct timeline *timeline);
void timeline_swap(struct timeline *timeline);

/* Reading back what a command wrote proves it, unless the next one wrote the same. Call this before a command
 * is logged, with a number that stands for all that it writes; 0 for nothing. */
static inline void timeline_note_output(struct timeline *timeline, uint64_t output)
{
    if (UNLIKELY(timeline->output != output) && timeline->output)
        timeline->cut = timeline->now.command - 1;
    timeline->output = output;
}

/* Also proves what this timeline had waited for by then. */
void timeline_prove(struct timeline *timeline, uint64_t command);
/* A server wait; `waiter` may be of another group, whose lock is not held. */
void timeline_depend(struct timeline *waiter, struct timeline *other, uint64_t other_command);
/* How far another timeline's commands are proven, or a proof for `waiter` would now cover them. */
uint64_t timeline_known(const struct timeline *waiter, const struct timeline *other);
/* How far the proofs of other groups cover it. Those leave its uses in the log. */
uint64_t timeline_proven_elsewhere(const struct timeline *timeline);
/* By a proof of either kind. */
bool timeline_is_proven(const struct timeline *timeline, uint64_t command);
/* Whether finishing this context could block on a fence that another has not flushed. */
bool timeline_may_stall(const struct timeline *timeline);

#endif
