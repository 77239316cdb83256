/* The pointer of a persistent map that has ended. A software driver's storage stays where it is, so its
 * pages are write-protected until GL next touches them. A hardware driver may reuse the addresses. */
#ifndef TRACKER_STALE_H
#define TRACKER_STALE_H

#include "tracker/state/buffer.h"

/* Call once the mapping has ended; its range and pointer are still in place. */
void stale_begin(struct buffer *buffer);
void stale_release(struct buffer *buffer);

/* Call before the driver maps, writes or frees the storage. */
static inline void stale_end(struct buffer *buffer)
{
    if (UNLIKELY(buffer->mapping->stale))
        stale_release(buffer);
}

#endif
