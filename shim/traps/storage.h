/* A software driver takes a buffer's storage from the heap. While it makes persistent storage, glsan gives it
 * pages between guard zones instead, and keeps their addresses after the driver has freed them. */
#ifndef SHIM_TRAPS_STORAGE_H
#define SHIM_TRAPS_STORAGE_H

#include "tracker/base/base.h"

/* Bracket the call into the driver; a size of 0 supplies nothing. The second returns the pages that the
 * driver was given, or NULL. Pass those to host_release_storage in the end. */
void storage_supply_begin(size_t size, GLbitfield flags);
void *storage_supply_end(void);
void storage_after_fork(void);

#endif
