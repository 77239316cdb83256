/* A program may have 100,000 buffers and stream through a few, so a buffer has a `mapping` and a `flight` of
 * its own only while it needs them. Otherwise both lead to zeros that all share, and that must not be
 * written:
 *
 *     never mapped  --obtain-->  its own  --pack-->  idle  --wake-->  its own
 *
 * An idle buffer is mapped, but was never used and is bound nowhere. Only its name leads to it, and whatever
 * looks up that name wakes it. */
#ifndef TRACKER_MAP_STATE_H
#define TRACKER_MAP_STATE_H

#include "tracker/state/buffer.h"

void map_state_init(struct buffer *buffer);
bool map_state_is_own(const struct buffer *buffer);
void map_state_obtain(struct buffer *buffer);
void map_state_free(struct buffer *buffer);

/* Makes the buffer that was mapped last idle, if that loses nothing. */
void map_state_pack_last(struct group *group);
/* Returns the buffer, which may be NULL. */
struct buffer *map_state_wake(struct buffer *buffer);

#endif
