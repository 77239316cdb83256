/* Fences of every kind and queries, and the waits and polls on them. */
#ifndef TRACKER_COMMAND_SYNC_H
#define TRACKER_COMMAND_SYNC_H

#include "tracker/state/context.h"

struct sync {
    struct timeline *timeline; /* NULL for one that another API signals */
    uint64_t command;
    struct site *site;
    bool delayed; /* --slow-gpu has had its turn */
};

/* Call once the driver has made the fence. `table` is the group's or the context's table of its kind. */
void sync_fence(struct context *context, struct names *table, uintptr_t handle, struct call call);
/* Adds a fence that no timeline signals. */
struct sync *sync_replace(struct names *table, uintptr_t handle);
/* Returns false if there is no such fence. */
bool sync_delete(struct names *table, uintptr_t handle);
void sync_free(void *sync, void *unused);
/* Finds a GLsync, or reports invalid-sync. */
struct sync *sync_find(struct context *context, uintptr_t handle, struct call call);
void sync_report_leaks(struct group *group);

/* A client wait or a poll. The fence may be deleted while it lasts. */
struct wait {
    struct call call;
    uint64_t timeout_ns; /* 0 for a poll */
    bool flushes;
    struct timeline *timeline;
    uint64_t command;
    bool pretend_pending; /* the program is to be told "not yet" */
};

/* `context` is the waiting thread's if it is in the fence's group, or else NULL. `sync` may be NULL. */
void sync_wait_begin(struct context *context, struct sync *sync, struct wait *wait);
/* With what the program is told. May drop the lock. */
void sync_wait_end(struct context *context, const struct wait *wait, bool signalled, uint64_t blocked_ns);
/* The lock that is held is that of the fence's group, which for an EGL fence need not be the context's. */
void sync_server_wait(struct context *context, const struct sync *sync, struct call call);

void sync_query_end(struct context *context, GLuint name);
void sync_query_observed(struct context *context, GLuint name);

#endif
