/* Hands each event to the checks in checks/list.def. */
#ifndef TRACKER_COMMAND_CHECKS_H
#define TRACKER_COMMAND_CHECKS_H

#include "tracker/checks/check.h"

static const struct check *const checks[CHECK_COUNT] = {
#define CHECK(name) &name##_check,
#include "tracker/checks/list.def"
#undef CHECK
};

/* Unrolled, each call has a known target. */
#define FOR_EACH_CHECK(id, event) \
    _Pragma("GCC unroll 32") for (size_t id = 0; id < CHECK_COUNT; id++) if (checks[id]->event)
#define CHECKS(event, ...)                  \
    do {                                    \
        FOR_EACH_CHECK (id, event)          \
            checks[id]->event(__VA_ARGS__); \
    } while (0)

/* For the events that change a buffer. */
#define CHECKS_OF(buffer, ...)     \
    do {                           \
        (buffer)->routine = false; \
        CHECKS(__VA_ARGS__);       \
    } while (0)

void checks_access(struct command *command, struct access *access);

/* The observer of the CPU's accesses. */
struct range checks_changed(struct buffer *buffer, struct range changes);
void checks_touched(const struct cpu_access *access);
void checks_widened(struct buffer *buffer, struct range range, uint8_t *base);
void checks_release(void **states);

#endif
