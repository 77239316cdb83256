/* Finds which bytes differ between two copies, and copies them, in one pass. */
#ifndef TRACKER_MEMORY_CHANGE_MASK_H
#define TRACKER_MEMORY_CHANGE_MASK_H

#include "tracker/base/base.h"

/* Makes `part` of `old` equal to `new`, and sets the bit of each byte that changed in a mask that was zero
 * there. Returns whether all did. */
bool change_mask_take(uint8_t *old, const uint8_t *new, struct range part, uint8_t *mask);

#endif
