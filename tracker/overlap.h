/* What becomes of older uses when a new one covers their bytes. This bounds a buffer's state by its size,
 * however long a program runs without a proof. */
#ifndef TRACKER_OVERLAP_H
#define TRACKER_OVERLAP_H

#include "tracker/state/buffer.h"

/* Distinct footprints that one byte may be in. */
enum { MAX_DEPTH = 256 };

/* Drops, trims or blurs what lies under a use that was just added, and compared. */
void overlap_thin_out(struct use *use);
/* Drops the uses that could only repeat a finding that has come up very often, so that a program that races
 * in every frame streams like one that does not. Returns whether the range is free now. */
bool overlap_make_way(struct buffer *buffer, struct range range);

#endif
