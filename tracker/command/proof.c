#include "tracker/command/proof.h"
#include "tracker/command/checks.h"
#include "tracker/findings/suspicion.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/hunt.h"
#include "tracker/memory/memory.h"
#include "tracker/memory/probe.h"
#include "tracker/order/barriers.h"
#include "tracker/order/writers.h"

void proof_retire(struct group *group, uint64_t blocked_ns)
{
    for (const struct timeline *timeline = group->timelines; timeline; timeline = timeline->next)
        while (timeline->uses && timeline->uses->moment.command <= timeline->proven) {
            CHECKS(retire, timeline->uses);
            memory_retire(timeline->uses, blocked_ns);
        }
    probe_arm(group);
}

uint64_t context_end_step(struct context *context)
{
    memory_end_step(context);
    suspicions_release(context->group, false);
    return timeline_end_step(context->timeline);
}

void context_flush(struct context *context)
{
    context->timeline->flushed = context->timeline->now.command;
}

void context_swap(struct context *context)
{
    guard_runs(context->timeline);
    context->timeline->flushed = context_end_step(context);
    memory_before_swap(context->timeline);
    timeline_swap(context->timeline);
    budget_earn_frame(context->group, true);
    totals_add(&context->totals->frames);
    hunt_rearm(context);
}

void context_barrier(struct context *context, GLbitfield bits, bool by_region)
{
    if (!by_region)
        CHECKS(barrier, context->timeline, bits);
    barriers_add(context->timeline, bits, by_region);
}

void context_finish(struct context *context, uint64_t blocked_ns)
{
    timeline_prove(context->timeline, context_end_step(context));
    proof_retire(context->group, blocked_ns);
    context->timeline->busy = false;
    budget_earn_frame(context->group, false);
    hunt_rearm(context);
}

void context_presume(struct context *context)
{
    struct timeline *timeline = context->timeline;
    uint64_t end = context_end_step(context);
    memory_compare_since(timeline, timeline->presumed); /* what has changed so far is still an error */
    timeline->flushed = timeline->presumed = end;
}

void context_read_back(struct context *context, struct buffer *buffer, struct range range,
                       uint64_t blocked_ns)
{
    if (!buffer->writers)
        return;
    memory_end_step(context);
    timeline_cut(context->timeline);
    writers_prove(buffer, context->timeline, range);
    proof_retire(context->group, blocked_ns);
}
