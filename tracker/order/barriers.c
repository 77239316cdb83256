#include "tracker/order/barriers.h"

enum { BITS = 16 };

struct barriers {
    uint64_t last[BITS];
};

void barriers_add(struct timeline *timeline, GLbitfield bits)
{
    struct barriers *barriers = timeline->barriers ?: (timeline->barriers = host_alloc(sizeof *barriers));
    timeline_advance(timeline);
    FOR_EACH_BIT (bit, bits & ((1U << BITS) - 1))
        barriers->last[bit] = timeline->now.command;
}

uint64_t barriers_last(const struct timeline *timeline, GLbitfield bit)
{
    return timeline->barriers ? timeline->barriers->last[__builtin_ctz(bit)] : 0;
}

void barriers_forget(struct timeline *timeline)
{
    host_free(timeline->barriers, sizeof *timeline->barriers);
    timeline->barriers = NULL;
}
