/* Which bytes differ between two copies. A pure function. */
#ifndef TRACKER_CHANGE_MASK_H
#define TRACKER_CHANGE_MASK_H

#include "tracker/base.h"

/* Sets the bit of each byte of `part` that differs, in a mask that was zero there. Returns whether all do. */
bool change_mask_fill(const uint8_t *old, const uint8_t *new, struct range part, uint8_t *mask);

#endif
