/* Times the calls that block. The times only go into the streaming figures; no verdict depends on them. */
#ifndef SHIM_WAITS_H
#define SHIM_WAITS_H

#include "shim/hook.h"
#include "tracker/sync.h"
#include <time.h>

static inline uint64_t waits_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A start of 0 stands for a call that does not block. */
static inline uint64_t waits_since(uint64_t start)
{
    return start ? waits_clock() - start : 0;
}

/* A call has returned that shows all of this context's commands complete. */
static inline void waits_finished(uint64_t start)
{
    TRACK(context_finish(context, waits_since(start)));
}

#endif
