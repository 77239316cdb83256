/* Which command last wrote each byte of a buffer or texture, for each place in the program that writes it.
 * Each check that needs this keeps its own, of the writes that it cares about. */
#ifndef TRACKER_ACCESS_CHANGES_H
#define TRACKER_ACCESS_CHANGES_H

#include "tracker/access/item.h"

struct change {
    struct range range;
    uint64_t command;
    uint32_t frame;
    uint16_t program; /* from command_program */
    bool watched;     /* it only marks a bound; what was really written has changes of its own */
};

struct author {
    struct author_key {
        struct timeline *timeline;
        const struct stack *stack;
        const char *call, *expression;
        const struct shape *shape; /* where it leaves gaps in its ranges */
        uint32_t phase;            /* of its elements */
        uint8_t role, stages;
        bool atomic, likely;
    } key;
    uint64_t latest;
    struct change *changes; /* in order, and disjoint */
    uint32_t count, capacity;
    struct author *next;
};

struct changes {
    struct author *authors; /* the latest first */
};

void changes_add(struct changes *changes, struct command *command, const struct item *item);
void changes_remove(struct changes *changes, struct range range);
/* One of the author's changes, later than command `after`, that has a byte in common with a resolved item; or
 * NULL. `common` begins at that byte. */
const struct change *changes_find(const struct author *author, uint64_t after, const struct item *item,
                                  struct range *common);
/* Takes a `struct changes` from host_alloc. */
void changes_free(void *changes);

#endif
