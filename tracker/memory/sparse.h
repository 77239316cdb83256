/* The stand-in of a large map that is mostly left alone. Only the pages where the program is expected to
 * write are present. The rest are sealed, and copied in when they are touched.
 *
 *     | guard zone |   sealed   | present |   sealed   | guard zone |
 *
 * The present pages stay where they are in the block, and the pointer is moved to suit them. So a ring that
 * is mapped whole for each draw takes neither a fault nor a system call. */
#ifndef TRACKER_MEMORY_SPARSE_H
#define TRACKER_MEMORY_SPARSE_H

#include "tracker/memory/block.h"

/* A system call that no hook sees would fail on a sealed page. So the maps before are put on trial, from
 * their beginning to sparse_end: did their thread read or write a file meanwhile? */
void sparse_begin_trial(struct view *view);
/* Has the buffer's large maps get such stand-ins, where that can be done; and ends that. */
void sparse_start(struct buffer *buffer);
void sparse_stop(struct buffer *buffer);

/* 0 where it cannot be done now, or addresses are too scarce, as narrow guard zones show. */
size_t sparse_block_size(const struct view *view);
/* Points the view into a block from host_shared_pages. False where that cannot be done. */
bool sparse_begin(struct view *view, struct block *block);
/* Makes all pages present. */
void sparse_open(struct view *view);
void sparse_end(struct view *view);
bool sparse_on_fault(void *block, uint8_t *address, const struct witness *witness);

#endif
