/* Which commands have their shaders record what they touch (state/watch.h), and what becomes of that record.
 *
 *     before    the accesses that only a shader can tell are marked WATCHED, and count for no check
 *     forward
 *     after     the record becomes a second list of exact accesses, under the same command number
 *
 * Each call site's first commands with a program are watched, then a few by chance, some in each frame that
 * store to a mapping, and all that use a buffer or texture on which a check has cast suspicion. The first and
 * the last may drop the lock. */
#ifndef TRACKER_COMMAND_WATCH_H
#define TRACKER_COMMAND_WATCH_H

#include "tracker/access/access.h"

/* Call once the list is complete. */
void watch_consider(struct command *command, unsigned stages);
/* Call once the list has been submitted, if it is `watched`. */
void watch_hide_stores(struct command *command);
/* Call once the driver has the command, if it is `watched`. */
void watch_collect(struct command *command);

#endif
