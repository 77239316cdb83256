#include "tracker/command/sync.h"
#include "tracker/base/clock.h"
#include "tracker/command/proof.h"
#include "tracker/findings/describe.h"
#include "tracker/findings/finding.h"
#include "tracker/findings/suspicion.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/hunt.h"
#include "tracker/memory/memory.h"
#include "tracker/order/fences.h"
#include "tracker/order/query.h"

enum { LEAKED_AT_EXIT = 256, LEAKED_WHILE_RUNNING = 1 << 16, SLOW_TIMEOUT_NS = 100 * 1000 * 1000 };

static void report_leak(struct group *group, const struct site *site)
{
    struct finding_key key = finding_key(RULE_FENCE_LEAK, site->sample, NULL);
    const struct known_finding *known = finding_obtain(group, key);
    struct finding *finding = !known->count ? finding_begin_earlier(group, site->call, key) : NULL;
    if (!finding)
        return;
    SAY(finding->detail, "%llu of the %llu fences made here were not deleted",
        (unsigned long long)site->counts[SITE_LIVE_FENCES], (unsigned long long)site->counts[SITE_FENCES]);
    finding_set_stack(finding, STACK_FENCE, site->sample);
    finding_end(finding);
}

void sync_report_leaks(struct group *group)
{
    for (const struct site *site = group->sites.all; site; site = site->hh.next) {
        uint64_t live = site->counts[SITE_LIVE_FENCES];
        if (live >= LEAKED_AT_EXIT && live > site->counts[SITE_FENCES] / 16)
            report_leak(group, site);
    }
}

void sync_free(void *object, void *unused)
{
    (void)unused;
    struct sync *sync = object;
    if (sync->site)
        sync->site->counts[SITE_LIVE_FENCES]--;
    host_free(sync, sizeof *sync);
}

bool sync_delete(struct names *table, uintptr_t handle)
{
    struct sync *sync = names_take(table, handle);
    if (sync)
        sync_free(sync, NULL);
    return sync;
}

struct sync *sync_replace(struct names *table, uintptr_t handle)
{
    sync_delete(table, handle);
    return names_obtain(table, handle, sizeof(struct sync));
}

void sync_fence(struct context *context, struct names *table, uintptr_t handle, struct call call)
{
    struct group *group = context->group;
    const struct stack *stack = host_callers(call.pc);
    guard_runs(context->timeline);
    memory_end_step(context);
    suspicions_release(group, false);
    struct sync *sync = sync_replace(table, handle);
    *sync = (struct sync){context->timeline, fences_add(context->timeline, stack),
                          site_get(&group->sites, call), false};
    sync->site->sample = sync->site->sample ?: stack;
    group->fences++;
    budget_earn_frame(group, false);
    totals_add(&context->totals->fences);
    sync->site->counts[SITE_FENCES]++;
    if (++sync->site->counts[SITE_LIVE_FENCES] == LEAKED_WHILE_RUNNING)
        report_leak(group, sync->site);
    hunt_rearm(context);
}

struct sync *sync_find(struct context *context, uintptr_t handle, struct call call)
{
    struct sync *sync = names_find(&context->group->syncs, handle);
    if (!sync && !context->group->partial)
        finding_invalid(context, RULE_INVALID_SYNC, call, NULL,
                        handle ? "the handle is not a live sync object: it was deleted, or belongs to "
                                 "contexts that do not share with this one"
                               : "the handle is null, so there is no fence to wait on or to ask about");
    return sync;
}

void sync_wait_begin(struct context *context, struct sync *sync, struct wait *wait)
{
    struct timeline *timeline = wait->timeline = sync ? sync->timeline : NULL;
    if (!timeline)
        return;
    wait->command = sync->command;
    bool own = context && context->timeline == timeline;
    if (own && wait->flushes)
        timeline->flushed = greater(timeline->flushed, sync->command);
    if (sync->command <= timeline->proven)
        return;
    if (context && wait->timeout_ns && sync->command > timeline->flushed)
        finding_invalid(
            context, RULE_WAIT_WITHOUT_FLUSH, wait->call, NULL,
            own ? "the fence was never flushed, so the wait may never succeed; pass SYNC_FLUSH_COMMANDS_BIT "
                  "or call glFlush first"
                : "the fence belongs to another context, which has not flushed it; call glFlush there, since "
                  "SYNC_FLUSH_COMMANDS_BIT works only in the fence's own context");
    wait->pretend_pending = host_checks.slow_gpu && !sync->delayed && wait->timeout_ns <= SLOW_TIMEOUT_NS;
    sync->delayed |= wait->pretend_pending;
}

void sync_wait_end(struct context *context, const struct wait *wait, bool signalled, uint64_t blocked_ns)
{
    struct timeline *timeline = wait->timeline;
    if (!timeline)
        return;
    if (context)
        totals_add(&context->totals->waits);
    if (wait->command <= timeline->proven || timeline->lost)
        return;
    /* Polling with nothing else to do is waiting too. */
    if (timeline->polled_at == timeline->now.command) {
        blocked_ns = clock_ns() - timeline->polled_ns;
    } else if (!signalled) {
        timeline->polled_at = timeline->now.command;
        timeline->polled_ns = clock_ns() - blocked_ns;
    }
    fences_note_wait(timeline, wait->command, host_callers(wait->call.pc),
                     signalled ? CAUSE_NONE : CAUSE_TIMED_OUT);
    if (signalled) {
        timeline->polled_at = 0;
        timeline_prove(timeline, wait->command);
        proof_retire(timeline->group, blocked_ns);
    }
    if (context && signalled)
        hunt_rearm(context);
}

void sync_server_wait(struct context *context, const struct sync *sync, struct call call)
{
    struct timeline *timeline = sync ? sync->timeline : NULL;
    if (!timeline || sync->command <= timeline->proven)
        return;
    /* Another group's proofs retire nothing here, so nothing would open these pages in time. */
    for (struct use *use = timeline->uses;
         timeline->group != context->group && use && use->moment.command <= sync->command; use = use->later)
        guard_open(use->buffer, use->range);
    timeline_depend(context->timeline, timeline, sync->command);
    fences_note_wait(timeline, sync->command, host_callers(call.pc), CAUSE_SERVER_WAIT);
}

void sync_query_end(struct context *context, GLuint name)
{
    if (name)
        query_set_end(context, name, context_end_step(context));
}

void sync_query_observed(struct context *context, GLuint name)
{
    timeline_prove(context->timeline, query_proof(context, name));
    proof_retire(context->group, 0);
}
