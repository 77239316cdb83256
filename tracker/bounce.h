/* Stand-in memory for a sample of the short-lived maps, to catch stale pointers and overruns.
 *
 *     | read-only | canary | the mapped bytes | canary | read-only, as long as the rest of the buffer |
 *
 * Only changed bytes are copied back. After the unmap the whole is sealed and kept in quarantine. */
#ifndef TRACKER_BOUNCE_H
#define TRACKER_BOUNCE_H

#include "tracker/state/buffer.h"

/* Larger maps are never bounced. */
#define MAX_BOUNCED (sizeof(void *) == 8 ? MIB(4) : MIB(1))

/* Points the buffer's mapping at a stand-in, if one can be had. */
void bounce_begin(struct buffer *buffer, struct call call);
void bounce_copy_back(struct buffer *buffer, struct range range);
void bounce_end(struct buffer *buffer);
void bounce_free_all(struct group *group);

#endif
