/* The stretches of address space where glsan may have protected pages (host_region_add and host_protect).
 * A signal handler may call all of this: looking an address up takes no lock, and changes are made with
 * signals blocked. */
#ifndef SHIM_TRAPS_REGIONS_H
#define SHIM_TRAPS_REGIONS_H

#include "tracker/base/host.h"

/* Its memory is reused but never freed. Until its group's lock is held, it may change at any time. */
struct region {
    uintptr_t begin, end; /* `end` is 0 while it is unused */
    struct group *group;
    fault_handler *handler;
    void *owner;
    struct region *next_free, *next_made;
    uint8_t *alias;
};

/* Set the addresses and leave the rest zero. */
struct region_search {
    uintptr_t begin, end;
    uintptr_t found_begin;
    struct region *found;
};

/* Counts changes of protection. */
extern unsigned regions_generation;
/* Encloses every region that there has been. */
extern uintptr_t regions_low, regions_high;

/* The next region that overlaps the addresses, or NULL. */
struct region *regions_next(struct region_search *search);
/* Opens every page for good. From then on host_protect does nothing and reports success, since nothing is
 * left to check; but it refuses a thread that is `exiting`, whose later exit handlers can still be compared.
 */
void regions_close(bool exiting);
void regions_after_fork(void);

#endif
