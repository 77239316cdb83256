/* The kernel protects the parts of a huge page at half the cost, so the storage under large draws is moved
 * into such pages, once. Device memory refuses, and is not asked again. */
#ifndef TRACKER_HUGE_H
#define TRACKER_HUGE_H

#include "tracker/buffer.h"

/* Call before mapped bytes are protected. */
void huge_gather(struct buffer *buffer, struct range range);

#endif
