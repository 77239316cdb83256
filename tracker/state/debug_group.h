/* The path of glPushDebugGroup names, which findings quote. */
#ifndef TRACKER_STATE_DEBUG_GROUP_H
#define TRACKER_STATE_DEBUG_GROUP_H

#include "tracker/state/context.h"

enum { MAX_DEBUG_DEPTH = 64 };

struct debug_groups {
    const char *path; /* interned, or NULL */
    const char *parents[MAX_DEBUG_DEPTH];
    uint32_t depth;
};

static inline const char *debug_group_path(const struct context *context)
{
    return context->debug_groups->path;
}

void debug_group_push(struct context *context, const char *name, size_t length);
/* Needs no lock. */
void debug_group_pop(struct context *context);

#endif
