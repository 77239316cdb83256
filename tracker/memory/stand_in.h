/* A block that the program gets in place of the driver's pointer, with a pristine copy that shows what it
 * has changed. Each short map has one; with --thorough, so has a persistent map of the driver's memory.
 *
 *     map      copy the driver's bytes in
 *     flush    copy the changed bytes back
 *     unmap    the same; compare the margins; the block rests, sealed or not, while others take their turn
 *     reuse    compare again: a change came through a stale pointer */
#ifndef TRACKER_MEMORY_STAND_IN_H
#define TRACKER_MEMORY_STAND_IN_H

#include "tracker/memory/view.h"

/* Points the view at a stand-in. False if none can be had, or if the buffer's maps have been too large for
 * what is written to them. `seals` also traps stores to a read-only map, and accesses after the unmap. */
bool stand_in_begin(struct view *view, bool seals);
/* These two do nothing for a view that has none, or for NULL. The second takes in what the GPU wrote. */
void stand_in_copy_back(struct view *view, struct range range);
void stand_in_refresh(struct view *view, struct range range);
/* The first run of `range` that was changed and not copied back, but for a few bytes that are the same by
 * chance; empty if there is none. */
struct range stand_in_changed_run(const struct view *view, struct range range);
/* The view has ended, and was copied back. Its block takes it over. */
void stand_in_end(struct view *view);
/* Once checking has stopped: copies back, and with `ends` for the last time. Neither allocates nor reports.
 */
void stand_in_rescue(struct view *view, bool ends);
/* Looks for stores through the pointers of all that have ended. */
void stand_in_check_resting(struct memory *memory);
void stand_in_free_all(struct memory *memory);
/* Undoes the stores since the last copy back. The pages must be open. */
void stand_in_restore(struct view *view, struct range range);

#endif
