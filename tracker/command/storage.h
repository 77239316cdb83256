/* Calls that give a buffer its store. All come before the driver sees the call. */
#ifndef TRACKER_COMMAND_STORAGE_H
#define TRACKER_COMMAND_STORAGE_H

#include "tracker/command/lookup.h"

/* Returns the flags to pass to the driver. */
GLbitfield storage_immutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                             GLbitfield flags, struct call call);
void storage_mutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                     GLenum usage, struct call call);
/* Another API made the store or shares it: the buffer, which may be NULL, is no longer judged. */
void storage_share(struct buffer *buffer);

#endif
