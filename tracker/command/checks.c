#include "tracker/command/checks.h"

struct range checks_changed(struct buffer *buffer, struct range changes)
{
    struct range reported = {0};
    FOR_EACH_CHECK (id, changed)
        reported = range_hull(reported, checks[id]->changed(buffer, changes));
    return reported;
}

void checks_touched(const struct cpu_access *access)
{
    if (!host_ignores(access->view->base + access->offset, access->size))
        CHECKS(touched, access);
}

void checks_release(struct buffer *buffer)
{
    FOR_EACH_CHECK (id, release)
        if (check_state(buffer, id))
            checks[id]->release(check_state(buffer, id));
    host_free((void *)buffer->check_states, CHECK_COUNT * sizeof(void *));
    buffer->check_states = NULL;
}
