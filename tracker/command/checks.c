#include "tracker/command/checks.h"

static const struct check *const checks[CHECK_COUNT] = {
#define CHECK(name) &name##_check,
#include "tracker/checks/list.def"
#undef CHECK
};

/* Unrolled, each call has a known target, which the linker can inline. */
#define FOR_EACH_CHECK(id, event) \
    _Pragma("GCC unroll 32") for (size_t id = 0; id < CHECK_COUNT; id++) if (checks[id]->event)

bool checks_outside(struct command *command, struct access *access)
{
    bool at_fault = false;
    FOR_EACH_CHECK (id, outside)
        at_fault |= checks[id]->outside(command, access);
    return at_fault;
}

__attribute__((flatten)) void checks_access(struct command *command, struct access *access)
{
    FOR_EACH_CHECK (id, access)
        checks[id]->access(command, access);
}

void checks_retire(struct use *use)
{
    FOR_EACH_CHECK (id, retire)
        checks[id]->retire(use);
}

void checks_barrier(struct timeline *timeline, GLbitfield bits)
{
    FOR_EACH_CHECK (id, barrier)
        checks[id]->barrier(timeline, bits);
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
    if (host_ignores(access->view->base + access->offset, access->size))
        return;
    FOR_EACH_CHECK (id, touched)
        checks[id]->touched(access);
}

void checks_unmap(struct buffer *buffer)
{
    FOR_EACH_CHECK (id, unmap)
        checks[id]->unmap(buffer);
}

void checks_publish(struct buffer *buffer, struct range range)
{
    FOR_EACH_CHECK (id, publish)
        checks[id]->publish(buffer, range);
}

void checks_discard(struct command *command, struct buffer *buffer, struct range range)
{
    FOR_EACH_CHECK (id, discard)
        checks[id]->discard(command, buffer, range);
}

void checks_release(struct buffer *buffer)
{
    FOR_EACH_CHECK (id, release)
        if (check_state(buffer, id))
            checks[id]->release(check_state(buffer, id));
    host_free((void *)buffer->check_states, CHECK_COUNT * sizeof(void *));
    buffer->check_states = NULL;
}
