/* A set of bytes, as sorted ranges that do not touch. Start from a zeroed one. The caller does any locking.
 */
#ifndef TRACKER_BASE_RANGE_SET_H
#define TRACKER_BASE_RANGE_SET_H

#include "tracker/base/base.h"

struct range_set {
    struct range *ranges;
    uint32_t count, capacity;
};

/* Where memory runs out, the set ends up smaller than it should be, never larger. */
void range_set_add(struct range_set *set, struct range range);
void range_set_remove(struct range_set *set, struct range range);
/* The first stretch of `range` that is in the set; empty if there is none. */
struct range range_set_first(const struct range_set *set, struct range range);
void range_set_free(struct range_set *set);

static inline bool range_set_contains(const struct range_set *set, struct range range)
{
    return range_size(range_set_first(set, range)) == range_size(range);
}

#endif
