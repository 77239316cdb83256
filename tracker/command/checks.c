#include "tracker/command/checks.h"

static OUT_OF_LINE void show_access(struct command *command, struct access *access)
{
    bool matters = access->origin.flags & ACCESS_WRITES;
    FOR_EACH_CHECK (id, access)
        matters |= checks[id]->access(command, access);
    access->buffer->routine = !matters;
}

ALWAYS_INLINE void checks_access(struct command *command, struct access *access)
{
    if (!access->buffer->routine || access->origin.flags & ACCESS_WRITES || !access_is_aligned(access))
        show_access(command, access);
}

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

void checks_widened(struct buffer *buffer, struct range range, uint8_t *base)
{
    CHECKS(widened, buffer, range, base);
}

void checks_release(void **states)
{
    FOR_EACH_CHECK (id, release)
        if (states && states[id])
            checks[id]->release(states[id]);
    host_free((void *)states, CHECK_COUNT * sizeof(void *));
}
