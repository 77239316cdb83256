#include "tracker/timeline.h"
#include "tracker/compare.h"
#include "tracker/flight.h"
#include "tracker/guard.h"
#include "tracker/state/group.h"

struct timeline *timeline_create(struct group *group)
{
    struct timeline *timeline = host_alloc(sizeof *timeline);
    timeline->group = group;
    timeline->step = 1;
    timeline->frame = group->frame;
    LL_PREPEND(group->timelines, timeline);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    LL_DELETE(timeline->group->timelines, timeline);
    host_free(timeline->fences, FENCE_HISTORY * sizeof *timeline->fences);
    ARRAY_FREE(timeline->dependencies, timeline->dependency_capacity);
    if (!timeline->kept)
        host_free(timeline, sizeof *timeline);
}

static struct batch *earlier_batch(const struct timeline *timeline, const struct batch *batch)
{
    return batch == timeline->batches ? NULL : batch->prev;
}

static struct batch *newest_batch(const struct timeline *timeline)
{
    return timeline->batches ? timeline->batches->prev : NULL;
}

void timeline_add(struct timeline *timeline, struct moment moment, struct use *use)
{
    struct batch *batch = newest_batch(timeline);
    while (batch && batch->moment.step > moment.step)
        batch = earlier_batch(timeline, batch);
    if (!batch || batch->moment.step != moment.step) {
        struct batch *before = batch;
        batch = host_alloc(sizeof *batch);
        batch->moment = moment;
        batch->timeline = timeline;
        DL_APPEND_ELEM(timeline->batches, before, batch);
        if (moment.step == timeline->step)
            timeline->open_batch = batch;
    }
    DL_APPEND(batch->uses, use);
    use->batch = batch;
}

void timeline_remove(struct use *use)
{
    struct batch *batch = use->batch;
    DL_DELETE(batch->uses, use);
    if (!batch->uses) {
        if (batch->timeline->open_batch == batch)
            batch->timeline->open_batch = NULL;
        DL_DELETE(batch->timeline->batches, batch);
        host_free(batch, sizeof *batch);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each level uses up one dependency
void timeline_prove(struct timeline *timeline, uint64_t step, uint64_t blocked_ns)
{
    if (step <= timeline->proven)
        return;
    timeline->blocked_ns = blocked_ns;
    while (timeline->batches && timeline->batches->moment.step <= step)
        flight_retire(timeline->batches->uses, step);
    __atomic_store_n(&timeline->proven, step, __ATOMIC_RELAXED);
    timeline->flushed = greater(timeline->flushed, step);

    while (timeline->dependency_count && timeline->dependencies[0].step <= step) {
        struct dependency met = timeline->dependencies[0];
        memmove(timeline->dependencies, timeline->dependencies + 1,
                --timeline->dependency_count * sizeof met);
        timeline_prove(met.other, met.other_step, 0);
    }
}

void timeline_depend(struct timeline *timeline, struct timeline *other, uint64_t other_step)
{
    if (other == timeline || other_step <= other->proven)
        return;
    /* Past the limit, an earlier wait on that context stands in. It proves too much, and so accuses no one.
     */
    for (uint32_t i = timeline->dependency_count; i--;) {
        struct dependency *earlier = &timeline->dependencies[i];
        if (earlier->other == other &&
            (earlier->step == timeline->step || timeline->dependency_count >= MAX_DEPENDENCIES)) {
            earlier->other_step = greater(earlier->other_step, other_step);
            return;
        }
    }
    if (ARRAY_RESERVE(timeline->dependencies, timeline->dependency_capacity, timeline->dependency_count + 1))
        timeline->dependencies[timeline->dependency_count++] =
            (struct dependency){timeline->step, other_step, other};
}

void timeline_lend(struct timeline *timeline, uint64_t step, struct timeline *waiter)
{
    for (struct batch *batch = timeline->batches; batch && batch->moment.step <= step; batch = batch->next)
        for (struct use *use = batch->uses; use; use = use->next)
            guard_open(use->buffer, use->range);
    waiter->kept = true;
    timeline->loans[timeline->loan_count++ % LOANS] = (struct dependency){step, waiter->step, waiter};
}

bool timeline_proven_elsewhere(const struct timeline *timeline, uint64_t step)
{
    for (const struct dependency *loan = timeline->loans;
         loan < timeline->loans + lesser(timeline->loan_count, LOANS); loan++)
        if (step <= loan->step && __atomic_load_n(&loan->other->proven, __ATOMIC_RELAXED) >= loan->other_step)
            return true;
    return false;
}

bool timeline_site_proven(const struct timeline *timeline, uint64_t step, const void *pc)
{
    for (size_t i = 0; i < PROVEN_SITES; i++)
        if (timeline->proven_sites[i].pc == pc && timeline->proven_sites[i].step >= step)
            return true;
    return false;
}

void timeline_prove_site(struct timeline *timeline, uint64_t step, const void *pc)
{
    timeline->proven_sites[timeline->proven_site_count++ % PROVEN_SITES] = (struct proven_site){pc, step};
    timeline->blocked_ns = 0;
    for (struct batch *batch = timeline->batches, *later; batch && batch->moment.step <= step;
         batch = later) {
        later = batch->next;
        for (struct use *use = batch->uses, *next; use; use = next) {
            next = use->next;
            if (use->origin.call.pc == pc && !(use->origin.flags & USE_WRITES))
                flight_retire(use, step);
        }
    }
}

bool timeline_may_stall(const struct timeline *timeline)
{
    for (uint32_t i = 0; i < timeline->dependency_count; i++)
        if (timeline->dependencies[i].other->flushed < timeline->dependencies[i].other_step)
            return true;
    return false;
}

void timeline_barrier(struct timeline *timeline)
{
    for (struct batch *batch = newest_batch(timeline); batch && timeline->awaiting_barrier;
         batch = earlier_batch(timeline, batch)) {
        struct use *use;
        DL_FOREACH (batch->uses, use)
            if (use->needs_barrier && !use->barrier_step)
                use->barrier_step = timeline->step;
    }
    timeline->awaiting_barrier = 0;
}

/* First compares the unfenced uses that the new frame would turn from errors into warnings. */
static void count_frame(struct timeline *timeline)
{
    const struct fence_record *fence = timeline_fence(timeline, 0);
    for (struct batch *batch = newest_batch(timeline); batch; batch = earlier_batch(timeline, batch)) {
        uint32_t age = timeline->frame - batch->moment.frame;
        if (age >= UNFENCED_FRAMES || (fence && fence->moment.step >= batch->moment.step))
            break;
        if (age == UNFENCED_FRAMES - 1)
            for (struct use *use = batch->uses; use; use = use->next)
                compare_use(use);
    }
    timeline->frame++;
}

void timeline_swap(struct timeline *timeline)
{
    timeline->swaps = true;
    timeline->group->frame++;
    for (struct timeline *other = timeline->group->timelines; other; other = other->next)
        if (other == timeline || !other->swaps)
            count_frame(other);
}

static struct fence_record *fence_at(const struct timeline *timeline, uint64_t age)
{
    if (age >= lesser(timeline->fence_count, FENCE_HISTORY))
        return NULL;
    return &timeline->fences[(timeline->fence_count - 1 - age) % FENCE_HISTORY];
}

const struct fence_record *timeline_fence(const struct timeline *timeline, uint64_t age)
{
    return fence_at(timeline, age);
}

/* How many of the remembered fences cover a step. */
static uint64_t covering_fences(const struct timeline *timeline, uint64_t step)
{
    uint64_t low = 0, high = lesser(timeline->fence_count, FENCE_HISTORY);
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (fence_at(timeline, middle)->moment.step >= step)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void timeline_note_fence(struct timeline *timeline, uint64_t step, const struct stack *stack)
{
    if (!timeline->fences)
        timeline->fences = host_alloc(FENCE_HISTORY * sizeof *timeline->fences);
    timeline->fences[timeline->fence_count++ % FENCE_HISTORY] =
        (struct fence_record){.moment = {step, timeline->frame}, .stack = stack, .idle = !timeline->busy};
}

void timeline_note_wait(struct timeline *timeline, uint64_t step, const struct stack *stack,
                        enum cause failure)
{
    struct fence_record *fence = fence_at(timeline, covering_fences(timeline, step) - 1);
    timeline->busy = false;
    if (!fence || fence->moment.step != step)
        return;
    fence->wait_stack = stack;
    fence->waited = timeline_now(timeline);
    fence->failure = failure;
    if (failure == CAUSE_NONE)
        timeline->last_proof = *fence;
}

const struct stack *timeline_fence_stack(const struct timeline *timeline, struct moment moment)
{
    uint64_t covering = covering_fences(timeline, moment.step);
    return covering ? fence_at(timeline, covering - 1)->stack : NULL;
}

bool timeline_unfenced(const struct timeline *timeline, struct moment moment)
{
    if (timeline->frame - moment.frame < UNFENCED_FRAMES)
        return false;
    uint64_t covering = covering_fences(timeline, moment.step);
    if (covering == FENCE_HISTORY)
        return false;
    return !covering || fence_at(timeline, covering - 1)->moment.frame - moment.frame >= UNFENCED_FRAMES;
}

static void blame_wait(struct finding *finding, enum cause cause, const struct fence_record *fence)
{
    finding->cause = cause;
    finding->stacks[STACK_WAIT] = *fence->wait_stack;
    finding->stacks[STACK_WAITED_FENCE] = *fence->stack;
}

void timeline_explain(const struct timeline *timeline, struct moment moment, struct finding *finding)
{
    uint64_t covering = covering_fences(timeline, moment.step);
    finding->cause = covering ? CAUSE_NEVER_WAITED : CAUSE_NO_FENCE;
    if (covering)
        finding->stacks[STACK_FENCE] = *fence_at(timeline, covering - 1)->stack;
    for (uint64_t age = covering; age--;) {
        const struct fence_record *fence = fence_at(timeline, age);
        if (fence->failure != CAUSE_NONE) {
            blame_wait(finding, fence->failure, fence);
            return;
        }
    }
    const struct fence_record *proof = &timeline->last_proof;
    if (!proof->wait_stack || proof->waited.step < moment.step || proof->moment.step >= moment.step)
        return;
    /* A fence that directly precedes the command was meant for it, unless it closed other work. */
    bool adjacent = proof->moment.step + 1 == moment.step && proof->moment.frame == moment.frame;
    if (adjacent && (proof->idle || !covering))
        blame_wait(finding, CAUSE_FENCE_BEFORE_COMMAND, proof);
    else if (covering)
        blame_wait(finding, CAUSE_OLDER_FENCE, proof);
}
