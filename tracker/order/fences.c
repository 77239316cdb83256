#include "tracker/order/fences.h"

enum { HISTORY = 256 };

struct fences {
    uint64_t count;
    struct fence_record records[HISTORY];
};

static struct fence_record *record_at(const struct timeline *timeline, uint64_t age)
{
    struct fences *fences = timeline->fences;
    return fences && age < lesser(fences->count, HISTORY)
               ? &fences->records[(fences->count - 1 - age) % HISTORY]
               : NULL;
}

const struct fence_record *fences_at(const struct timeline *timeline, uint64_t age)
{
    return record_at(timeline, age);
}

uint64_t fences_covering(const struct timeline *timeline, uint64_t command)
{
    uint64_t low = 0, high = timeline->fences ? lesser(timeline->fences->count, HISTORY) : 0;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (record_at(timeline, middle)->moment.command >= command)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t fences_add(struct timeline *timeline, const struct stack *stack)
{
    struct fences *fences = timeline->fences ?: (timeline->fences = host_alloc(sizeof *fences));
    struct moment moment = timeline->now;
    moment.command = timeline_end_step(timeline);
    fences->records[fences->count % HISTORY] =
        (struct fence_record){moment, stack, fences->count + 1, .idle = !timeline->busy};
    fences->count++;
    return moment.command;
}

void fences_note_wait(struct timeline *timeline, uint64_t command, const struct stack *stack,
                      enum cause failure)
{
    struct fence_record *fence = record_at(timeline, fences_covering(timeline, command) - 1);
    struct fence_record *latest = record_at(timeline, 0);
    if (latest && !latest->next_wait)
        latest->next_wait = timeline->now.command;
    timeline->busy = false;
    if (!fence || fence->moment.command != command)
        return;
    fence->wait_stack = stack;
    fence->waited = timeline->now;
    fence->failure = failure;
}

void fences_forget(struct timeline *timeline)
{
    host_free(timeline->fences, sizeof *timeline->fences);
    timeline->fences = NULL;
}

bool fences_cover(const struct timeline *timeline, uint64_t command)
{
    const struct fence_record *last = record_at(timeline, 0);
    return last && last->moment.command >= command;
}

static uint32_t swaps_between(const struct timeline *timeline, struct moment from, struct moment to)
{
    uint32_t begin = greater(from.frame, timeline->first_swapped);
    return timeline->swaps && to.frame > begin ? to.frame - begin : 0;
}

uint32_t fences_swaps_since(const struct timeline *timeline, struct moment moment)
{
    return swaps_between(timeline, moment, timeline->now);
}

bool fences_left_to_swaps(const struct timeline *timeline, struct moment moment)
{
    if (fences_swaps_since(timeline, moment) < UNFENCED_FRAMES)
        return false;
    uint64_t covering = fences_covering(timeline, moment.command);
    return !covering ||
           (covering < HISTORY &&
            swaps_between(timeline, moment, record_at(timeline, covering - 1)->moment) >= UNFENCED_FRAMES);
}
