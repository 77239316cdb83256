/* A timeline's memory barriers. */
#ifndef TRACKER_ORDER_BARRIERS_H
#define TRACKER_ORDER_BARRIERS_H

#include "tracker/order/timeline.h"

void barriers_add(struct timeline *timeline, GLbitfield bits);
/* The number of the latest barrier that had this bit, or 0. */
uint64_t barriers_last(const struct timeline *timeline, GLbitfield bit);
void barriers_forget(struct timeline *timeline);

#endif
