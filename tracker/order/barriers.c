#include "tracker/order/barriers.h"

enum { BITS = 16, HISTORY = 16 };

struct barriers {
    uint64_t last[BITS], last_for_fragments[BITS], count;
    struct barrier_record records[HISTORY];
};

void barriers_add(struct timeline *timeline, GLbitfield bits, bool by_region)
{
    struct barriers *barriers = timeline->barriers ?: (timeline->barriers = host_alloc(sizeof *barriers));
    timeline_advance(timeline);
    FOR_EACH_BIT (bit, bits & ((1U << BITS) - 1)) {
        barriers->last_for_fragments[bit] = timeline->now.command;
        if (!by_region)
            barriers->last[bit] = timeline->now.command;
    }
    barriers->records[barriers->count++ % HISTORY] = (struct barrier_record){timeline->now, bits, by_region};
}

uint64_t barriers_last(const struct timeline *timeline, GLbitfield bit)
{
    return timeline->barriers ? timeline->barriers->last[__builtin_ctz(bit)] : 0;
}

uint64_t barriers_last_for_fragments(const struct timeline *timeline, GLbitfield bit)
{
    return timeline->barriers ? timeline->barriers->last_for_fragments[__builtin_ctz(bit)] : 0;
}

const struct barrier_record *barriers_at(const struct timeline *timeline, uint64_t age)
{
    const struct barriers *barriers = timeline->barriers;
    return barriers && age < lesser(barriers->count, HISTORY)
               ? &barriers->records[(barriers->count - 1 - age) % HISTORY]
               : NULL;
}

void barriers_forget(struct timeline *timeline)
{
    host_free(timeline->barriers, sizeof *timeline->barriers);
    timeline->barriers = NULL;
}
