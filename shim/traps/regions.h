/* The stretches of address space where glsan may have protected pages (host_region_add and host_protect).
 * A signal handler may call all of this: looking an address up takes no lock. */
#ifndef SHIM_TRAPS_REGIONS_H
#define SHIM_TRAPS_REGIONS_H

#include "tracker/state/group.h"

struct region {
    uintptr_t begin, end; /* equal in an unused slot */
    struct group *group;
    fault_handler *handler;
    void *owner;
    struct region *next_free;
};

/* Counts changes of protection. */
extern unsigned regions_generation;
/* Encloses every region that there has been. */
extern uintptr_t regions_low, regions_high;

/* The first region after `previous` that overlaps the addresses; NULL starts and ends the search. Until
 * its group's lock is held, a region may change at any time. */
struct region *regions_next(struct region *previous, uintptr_t begin, uintptr_t end);
/* Opens every page, and refuses to protect any from then on. */
void regions_open_all(void);
void regions_after_fork(void);

#endif
