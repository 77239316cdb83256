/* A software driver takes a buffer's storage from the heap, so its first and last page hold other things
 * and cannot be protected. While it makes persistent storage, glsan gives it whole pages instead. */
#ifndef SHIM_TRAPS_ALIGNMENT_H
#define SHIM_TRAPS_ALIGNMENT_H

#include <stddef.h>

/* Bracket the call into the driver. The second returns the pages that it was given, or NULL, and their size.
 * They are zero beyond the size of the buffer. */
void alignment_begin(size_t size);
void *alignment_end(size_t *size);

#endif
