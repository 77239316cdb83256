#include "tracker/sync.h"
#include "tracker/finding.h"
#include "tracker/guard.h"
#include <stdio.h>

enum { LEAKED_AT_EXIT = 256, LEAKED_WHILE_RUNNING = 1 << 16, SLOW_TIMEOUT_NS = 100 * 1000 * 1000 };

static void report_leak(struct group *group, const struct site *site)
{
    char detail[sizeof((struct finding *)0)->detail];
    snprintf(detail, sizeof detail, "%llu of the %llu fences made here were not deleted",
             (unsigned long long)site->counts[SITE_LIVE_FENCES],
             (unsigned long long)site->counts[SITE_FENCES]);
    finding_at_site(group, RULE_FENCE_LEAK, site, detail);
}

void sync_report_leaks(struct group *group)
{
    for (const struct site *site = group->sites; site; site = site->hh.next) {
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

static struct sync *replace_sync(struct names *table, uintptr_t handle)
{
    sync_delete(table, handle);
    return names_obtain(table, handle, sizeof(struct sync));
}

void sync_fence(struct context *context, struct names *table, uintptr_t handle, struct call call)
{
    struct group *group = context->group;
    guard_runs(context);
    struct sync *sync = replace_sync(table, handle);
    *sync = (struct sync){context->timeline, context_end_step(context), site_get(group, call), false};
    timeline_note_fence(context->timeline, sync->step, site_stack(group, call, group->hunts));
    group->fences++;
    group_earn_traps(group, false);
    totals_add(&context->totals->fences);
    sync->site->counts[SITE_FENCES]++;
    if (++sync->site->counts[SITE_LIVE_FENCES] == LEAKED_WHILE_RUNNING)
        report_leak(group, sync->site);
    guard_rearm(context);
}

void sync_import(struct context *context, uintptr_t handle)
{
    replace_sync(&context->group->syncs, handle);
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
    wait->step = sync->step;
    bool own = context && context->timeline == timeline;
    if (own && wait->flushes)
        timeline->flushed = greater(timeline->flushed, sync->step);
    if (sync->step <= timeline->proven)
        return;
    if (context && wait->timeout_ns && sync->step > timeline->flushed)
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
    if (wait->step <= timeline->proven || timeline->lost)
        return;
    if (signalled)
        timeline_prove(timeline, wait->step, blocked_ns);
    timeline_note_wait(timeline, wait->step, site_stack(timeline->group, wait->call, false),
                       signalled ? CAUSE_NONE : CAUSE_TIMED_OUT);
    if (context && signalled)
        guard_rearm(context);
}

void sync_server_wait(struct context *context, const struct sync *sync, struct call call)
{
    struct timeline *timeline = sync ? sync->timeline : NULL;
    if (!timeline || sync->step <= timeline->proven)
        return;
    if (timeline->group == context->group)
        timeline_depend(context->timeline, timeline, sync->step);
    else
        timeline_lend(timeline, sync->step, context->timeline);
    timeline_note_wait(timeline, sync->step, site_stack(timeline->group, call, false), CAUSE_SERVER_WAIT);
}
