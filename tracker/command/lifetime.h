/* Makes and ends contexts, share groups and buffers, with what each folder keeps for them. */
#ifndef TRACKER_COMMAND_LIFETIME_H
#define TRACKER_COMMAND_LIFETIME_H

#include "tracker/state/buffer.h"
#include "tracker/state/context.h"

/* These two take the lock themselves. `group` is NULL for a context that shares with none; the last context
 * of a group takes the group with it. */
struct context *context_create(struct group *group);
void context_destroy(struct context *context);

/* Drops a reference, and with the last one all objects. The lock stays held. */
void group_release(struct group *group);
/* Compares everything still in flight. */
void group_compare(struct group *group);
/* The same, and reports what is only known at the end. */
void group_conclude(struct group *group);

void buffers_delete(struct context *context, GLsizei count, const GLuint *names, struct call call);
/* `table` is the group's textures or its renderbuffers. */
void textures_delete(struct context *context, struct names *table, GLsizei count, const GLuint *names);
void vertex_arrays_delete(struct context *context, GLsizei count, const GLuint *names);

#endif
