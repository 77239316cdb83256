/* Finds the twin of a command: the use that an earlier issue of it left in flight. Twins that were found once
 * are remembered in a table of the group, so that static meshes in any order need no search. */
#ifndef TRACKER_TWINS_H
#define TRACKER_TWINS_H

#include "tracker/state/buffer.h"

/* Without a search, and only where the buffer's last use makes a twin likely. */
struct use *twins_guess(const struct buffer *buffer, const struct timeline *timeline,
                        const struct access *access);
struct use *twins_search(const struct buffer *buffer, const struct timeline *timeline,
                         const struct access *access);
/* Call before the group's spare uses are freed. */
void twins_forget(struct group *group);

#endif
