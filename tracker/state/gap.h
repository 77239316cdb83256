/* Owns up to what cannot be checked. The fault handler may call it. */
#ifndef TRACKER_STATE_GAP_H
#define TRACKER_STATE_GAP_H

#include "tracker/state/buffer.h"

#define NO_CALL ((struct call){0})

/* Counts a gap in coverage, and names its buffer and call the first time. Either may be missing. */
void gap_note(struct group *group, enum unchecked reason, const struct buffer *buffer, struct call call);

static inline void gap_in(const struct buffer *buffer, enum unchecked reason, struct call call)
{
    gap_note(buffer->group, reason, buffer, call);
}

#endif
