#include "tracker/order/timeline.h"
#include "tracker/state/gap.h"

struct timeline *timeline_create(struct group *group)
{
    struct timeline *timeline = host_alloc(sizeof *timeline);
    timeline->group = group;
    timeline->holds = 1;
    timeline->now = (struct moment){.step = 1, .frame = group->frame};
    LL_PREPEND(group->timelines, timeline);
    return timeline;
}

struct timeline *timeline_expire(struct group *group)
{
    struct timeline *oldest = NULL;
    unsigned count = 0;
    for (struct timeline *timeline = group->timelines; timeline; timeline = timeline->next) {
        count += timeline->abandoned;
        if (timeline->abandoned && (!oldest || timeline->now.command < oldest->now.command))
            oldest = timeline;
    }
    if (!oldest || count < MAX_ABANDONED)
        return NULL;
    timeline_prove(oldest, oldest->now.command);
    return oldest;
}

static void release(struct timeline *timeline)
{
    if (!__atomic_sub_fetch(&timeline->holds, 1, __ATOMIC_ACQ_REL))
        host_free(timeline, sizeof *timeline);
}

static void forget_foreign_waits(struct timeline *timeline)
{
    while (timeline->foreign_waits.count)
        release(timeline->foreign_waits.items[--timeline->foreign_waits.count].other);
}

struct timeline *timeline_reuse(struct timeline *timeline)
{
    timeline->now.frame = timeline->group->frame;
    forget_foreign_waits(timeline);
    timeline->output = timeline->polled_at = 0;
    timeline->swaps = timeline->busy = timeline->abandoned = timeline->lost = false;
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    LL_DELETE(timeline->group->timelines, timeline);
    forget_foreign_waits(timeline);
    ARRAY_FREE(timeline->waits.items, timeline->waits.capacity);
    ARRAY_FREE(timeline->foreign_waits.items, timeline->foreign_waits.capacity);
    release(timeline);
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

static struct dependency take_out(struct dependencies *list, uint32_t index)
{
    struct dependency taken = list->items[index];
    memmove(list->items + index, list->items + index + 1, (--list->count - index) * sizeof taken);
    return taken;
}

// NOLINTNEXTLINE(misc-no-recursion): each level uses up one dependency
void timeline_prove(struct timeline *timeline, uint64_t command)
{
    if (command <= timeline->proven)
        return;
    __atomic_store_n(&timeline->proven, command, __ATOMIC_RELAXED);
    timeline->flushed = greater(timeline->flushed, command);
    while (timeline->waits.count && timeline->waits.items->command <= command) {
        struct dependency met = take_out(&timeline->waits, 0);
        timeline_prove(met.other, met.other_command);
    }
}

/* Makes room by the oldest wait like `wait`. Unless it is moot, it stands in for the next one too: that
 * proves too much, and so accuses no one. Returns whether one has gone. */
static bool shorten(struct dependencies *list, const struct dependency *wait, const struct timeline *awaited)
{
    uint32_t first = 0, next;
    while (first < list->count && list->items[first].other != wait->other)
        first++;
    for (next = first + 1; next < list->count && list->items[next].other != wait->other;)
        next++;
    if (next >= list->count)
        return false;
    struct dependency *oldest = &list->items[first];
    uint64_t later = list->items[next].other_command;
    if (oldest->other_command <= awaited->proven) {
        take_out(list, first);
        return true;
    }
    if (awaited->uses)
        gap_note(awaited->group, UNCHECKED_OVERFLOW, NULL, NO_CALL);
    oldest->other_command = greater(oldest->other_command, later);
    take_out(list, next);
    return true;
}

void timeline_depend(struct timeline *waiter, struct timeline *other, uint64_t other_command)
{
    if (other == waiter || other_command <= other->proven)
        return;
    bool foreign = other->group != waiter->group;
    struct dependencies *list = foreign ? &other->foreign_waits : &waiter->waits;
    struct dependency wait = {waiter->now.command + 1, other_command, foreign ? waiter : other};
    for (uint32_t i = list->count; i--;) {
        struct dependency *earlier = &list->items[i];
        if (earlier->other == wait.other &&
            earlier->command > waiter->cut) { /* no proof can tell them apart */
            earlier->other_command = greater(earlier->other_command, other_command);
            return;
        }
    }
    bool replaces = list->count >= MAX_DEPENDENCIES && shorten(list, &wait, other);
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return;
    list->items[list->count++] = wait;
    if (foreign)
        __atomic_add_fetch(&waiter->holds, !replaces, __ATOMIC_RELAXED);
    else
        list->items[list->count - 1].command = timeline_advance(waiter);
}

// NOLINTNEXTLINE(misc-no-recursion): each level goes back to earlier commands
static uint64_t awaited_by(const struct timeline *waiter, uint64_t command, const struct timeline *other,
                           uint64_t known)
{
    for (uint32_t i = waiter->waits.count; i--;) {
        const struct dependency *wait = &waiter->waits.items[i];
        if (wait->command <= command && wait->other_command > known)
            known =
                wait->other == other
                    ? wait->other_command
                    : awaited_by(wait->other, lesser(wait->other_command, wait->command - 1), other, known);
    }
    return known;
}

uint64_t timeline_proven_elsewhere(const struct timeline *timeline)
{
    uint64_t proven = 0;
    for (uint32_t i = 0; i < timeline->foreign_waits.count; i++) {
        const struct dependency *wait = &timeline->foreign_waits.items[i];
        if (__atomic_load_n(&wait->other->proven, __ATOMIC_RELAXED) >= wait->command)
            proven = greater(proven, wait->other_command);
    }
    return proven;
}

uint64_t timeline_known(const struct timeline *waiter, const struct timeline *other)
{
    return awaited_by(waiter, waiter->now.command, other,
                      greater(other->proven, timeline_proven_elsewhere(other)));
}

bool timeline_is_proven(const struct timeline *timeline, uint64_t command)
{
    return command <= greater(timeline->proven, timeline_proven_elsewhere(timeline));
}

bool timeline_may_stall(const struct timeline *timeline)
{
    for (uint32_t i = 0; i < timeline->waits.count; i++)
        if (timeline->waits.items[i].other->flushed < timeline->waits.items[i].other_command)
            return true;
    return false;
}
