/* Stand-in memory for a sample of the short-lived maps, to catch stale pointers and overruns.
 *
 *     | read-only | canary | the mapped bytes | canary | read-only, as long as the rest of the buffer |
 *
 * Only changed bytes are copied back. */
#ifndef TRACKER_MEMORY_STAND_IN_H
#define TRACKER_MEMORY_STAND_IN_H

#include "tracker/memory/view.h"

/* Larger maps never get one. */
#define MAX_STAND_IN (sizeof(void *) == 8 ? MIB(4) : MIB(1))

/* Points the view at a stand-in, if one can be had. */
void stand_in_begin(struct view *view);
/* Does nothing for a view that has none, or for NULL. */
void stand_in_copy_back(struct view *view, struct range range);
/* Copies back for the last time, and reports the canaries that have changed. The view keeps its pages. */
void stand_in_end(struct view *view);

#endif
