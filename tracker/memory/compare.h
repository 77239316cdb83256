/* Sees the CPU's stores by comparing mapped bytes with their mirror, and hands the changes to the observer.
 */
#ifndef TRACKER_MEMORY_COMPARE_H
#define TRACKER_MEMORY_COMPARE_H

#include "tracker/memory/view.h"

/* The mirror takes in the changes that were reported, and all others unless it is a baseline, where a change
 * has more to tell. */
void compare_range(struct buffer *buffer, struct range range);
/* The same for the bytes of one use, and for what is in flight in `range`. */
void compare_use(struct use *use);
void compare_in_flight(struct buffer *buffer, struct range range);
/* Leaves the mirror alone; `changes` comes from mirror_changes. Returns the hull of what was reported. */
struct range compare_report(struct buffer *buffer, struct range changes);
/* Calls `visit` for each compared stretch of `range` that encloses uses. */
void compare_visit_flight(struct buffer *buffer, struct range range,
                          void (*visit)(struct buffer *, struct range));

/* A use of one of the given kinds that hides what happens to a byte from a command. */
const struct use *compare_hider(const struct buffer *buffer, uint64_t command, uint64_t offset,
                                unsigned kinds);
/* From the first to the last byte in `range` that the CPU has changed and that a command really uses. `doubt`
 * gets a changed byte that a shader may have written instead. */
struct range compare_changed_bytes(const struct buffer *buffer, struct footprint footprint, uint64_t command,
                                   struct range range, struct range *doubt);

#endif
