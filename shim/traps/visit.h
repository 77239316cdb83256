/* How an access comes to a region's group, from a signal handler too. */
#ifndef SHIM_TRAPS_VISIT_H
#define SHIM_TRAPS_VISIT_H

#include "shim/traps/regions.h"
#include "tracker/state/group.h"

struct visit {
    struct group *group;
    bool locked;     /* the visit took the group's lock */
    bool reentered;  /* it has interrupted glsan on this thread */
    bool may_unwind; /* the host's locks can be waited for */
};

static inline struct visit visit_begin(const struct region *region)
{
    struct visit visit = {.group = region->group, .reentered = locks_held > 0};
    visit.may_unwind = locks_held <= lock_is_mine(&visit.group->lock);
    visit.locked = visit.reentered ? lock_take_soon(&visit.group->lock) : lock_take(&visit.group->lock);
    return visit;
}

/* The region may have been reused before the lock was taken. */
static inline bool visit_holds(struct visit visit, const struct region *region, uintptr_t address)
{
    return region->group == visit.group && region->begin <= address && address < region->end;
}

static inline void visit_end(struct visit visit)
{
    if (visit.locked)
        lock_drop(&visit.group->lock);
}

#endif
