#include "tracker/findings/suspicion.h"

enum { PATIENCE = 64 }; /* steps */

struct suspicion {
    struct finding *finding;
    const void *subject, *pc;
    uint32_t steps_left;
    bool settled, owned;
    struct suspicion *next;
};

void suspicion_hold(struct group *group, struct finding *finding, const void *subject, const void *pc)
{
    struct suspicion *suspicion = host_alloc(sizeof *suspicion);
    *suspicion =
        (struct suspicion){finding, subject, pc, PATIENCE, .owned = finding->access_kind == ACCESS_CALL};
    LL_PREPEND(group->findings->suspicions, suspicion);
}

bool suspicion_withholds(const struct group *group, const struct finding *finding)
{
    const struct suspicion *suspicion;
    LL_SEARCH_SCALAR(group->findings->suspicions, suspicion, finding, finding);
    return suspicion;
}

void suspicion_settle(struct group *group, enum rule rule, const void *subject, const void *pc)
{
    for (struct suspicion *suspicion = group->findings->suspicions; suspicion; suspicion = suspicion->next)
        suspicion->settled |=
            suspicion->finding->rule == rule && suspicion->subject == subject && suspicion->pc == pc;
}

static void drop(struct group *group, struct suspicion *suspicion)
{
    LL_DELETE(group->findings->suspicions, suspicion);
    if (suspicion->owned)
        host_free(suspicion->finding, sizeof *suspicion->finding);
    host_free(suspicion, sizeof *suspicion);
}

void suspicions_release(struct group *group, bool all)
{
    struct suspicion *suspicion, *next;
    LL_FOREACH_SAFE (group->findings->suspicions, suspicion, next)
        if (!suspicion->settled && (all || !--suspicion->steps_left)) {
            host_report(suspicion->finding);
            drop(group, suspicion);
        }
}

void suspicions_free(struct group *group)
{
    suspicions_release(group, true);
    while (group->findings->suspicions)
        drop(group, group->findings->suspicions);
}
