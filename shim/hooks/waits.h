/* Times the calls that block. The times only go into the streaming figures; no verdict depends on them. */
#ifndef SHIM_HOOKS_WAITS_H
#define SHIM_HOOKS_WAITS_H

#include "shim/loader/hook.h"
#include "tracker/base/clock.h"
#include "tracker/command/proof.h"
#include "tracker/command/sync.h"

/* A start of 0 stands for a call that does not block. */
static inline uint64_t waits_since(uint64_t start)
{
    return start ? clock_ns() - start : 0;
}

#endif
