#include "tracker/order/timeline.h"

struct timeline *timeline_create(struct group *group)
{
    struct timeline *timeline = host_alloc(sizeof *timeline);
    timeline->group = group;
    timeline->now = (struct moment){.step = 1, .frame = group->frame};
    LL_PREPEND(group->timelines, timeline);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    LL_DELETE(timeline->group->timelines, timeline);
    ARRAY_FREE(timeline->dependencies, timeline->dependency_capacity);
    if (!timeline->kept)
        host_free(timeline, sizeof *timeline);
}

uint64_t timeline_end_step(struct timeline *timeline)
{
    timeline_advance(timeline);
    timeline->now.step++;
    return timeline_cut(timeline);
}

void timeline_swap(struct timeline *timeline)
{
    if (!timeline->swaps)
        timeline->first_swapped = timeline->now.frame;
    timeline->swaps = true;
    timeline->group->frame++;
    for (struct timeline *other = timeline->group->timelines; other; other = other->next)
        other->now.frame += other == timeline || !other->swaps;
}

// NOLINTNEXTLINE(misc-no-recursion): each level uses up one dependency
void timeline_prove(struct timeline *timeline, uint64_t command)
{
    if (command <= timeline->proven)
        return;
    __atomic_store_n(&timeline->proven, command, __ATOMIC_RELAXED);
    timeline->flushed = greater(timeline->flushed, command);
    while (timeline->dependency_count && timeline->dependencies[0].command <= command) {
        struct dependency met = timeline->dependencies[0];
        memmove(timeline->dependencies, timeline->dependencies + 1,
                --timeline->dependency_count * sizeof met);
        timeline_prove(met.other, met.other_command);
    }
}

void timeline_depend(struct timeline *waiter, struct timeline *other, uint64_t other_command)
{
    if (other == waiter || other_command <= other->proven)
        return;
    if (other->group != waiter->group) {
        waiter->kept = true;
        other->foreign_waits[other->foreign_wait_count++ % FOREIGN_WAITS] =
            (struct dependency){waiter->now.command + 1, other_command, waiter};
        return;
    }
    /* Past the limit, an earlier wait on that context stands in. It proves too much, and so accuses no one.
     */
    for (uint32_t i = waiter->dependency_count; i--;) {
        struct dependency *earlier = &waiter->dependencies[i];
        if (earlier->other == other &&
            (earlier->command > waiter->cut || waiter->dependency_count >= MAX_DEPENDENCIES)) {
            earlier->other_command = greater(earlier->other_command, other_command);
            return;
        }
    }
    if (ARRAY_RESERVE(waiter->dependencies, waiter->dependency_capacity, waiter->dependency_count + 1))
        waiter->dependencies[waiter->dependency_count++] =
            (struct dependency){timeline_advance(waiter), other_command, other};
}

// NOLINTNEXTLINE(misc-no-recursion): each level goes back to earlier commands
static uint64_t awaited_by(const struct timeline *waiter, uint64_t command, const struct timeline *other,
                           uint64_t known)
{
    for (uint32_t i = waiter->dependency_count; i--;) {
        const struct dependency *wait = &waiter->dependencies[i];
        if (wait->command <= command && wait->other_command > known)
            known =
                wait->other == other
                    ? wait->other_command
                    : awaited_by(wait->other, lesser(wait->other_command, wait->command - 1), other, known);
    }
    return known;
}

static uint64_t proven_anywhere(const struct timeline *timeline)
{
    uint64_t proven = timeline->proven;
    for (uint32_t i = 0; i < lesser(timeline->foreign_wait_count, FOREIGN_WAITS); i++) {
        const struct dependency *wait = &timeline->foreign_waits[i];
        if (__atomic_load_n(&wait->other->proven, __ATOMIC_RELAXED) >= wait->command)
            proven = greater(proven, wait->other_command);
    }
    return proven;
}

uint64_t timeline_known(const struct timeline *waiter, const struct timeline *other)
{
    return awaited_by(waiter, waiter->now.command, other, proven_anywhere(other));
}

bool timeline_is_proven(const struct timeline *timeline, uint64_t command)
{
    return command <= proven_anywhere(timeline);
}

bool timeline_may_stall(const struct timeline *timeline)
{
    for (uint32_t i = 0; i < timeline->dependency_count; i++)
        if (timeline->dependencies[i].other->flushed < timeline->dependencies[i].other_command)
            return true;
    return false;
}
