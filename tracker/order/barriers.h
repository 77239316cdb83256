/* A timeline's memory barriers. */
#ifndef TRACKER_ORDER_BARRIERS_H
#define TRACKER_ORDER_BARRIERS_H

#include "tracker/order/timeline.h"

struct barrier_record {
    struct moment moment;
    GLbitfield bits;
    bool by_region;
};

void barriers_add(struct timeline *timeline, GLbitfield bits, bool by_region);
/* The number of the latest barrier that had this bit, or 0. One by region counts only between fragment
 * shaders. */
uint64_t barriers_last(const struct timeline *timeline, GLbitfield bit);
uint64_t barriers_last_for_fragments(const struct timeline *timeline, GLbitfield bit);
/* The remembered barrier `age` barriers back, or NULL. */
const struct barrier_record *barriers_at(const struct timeline *timeline, uint64_t age);
void barriers_forget(struct timeline *timeline);

#endif
