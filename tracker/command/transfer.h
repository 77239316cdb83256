/* Calls that work on a range of a buffer. All but the second come before the driver sees the call. */
#ifndef TRACKER_COMMAND_TRANSFER_H
#define TRACKER_COMMAND_TRANSFER_H

#include "tracker/command/lookup.h"

/* Returns whether the call is valid. */
bool transfer_download(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                       struct call call);
void transfer_downloaded(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                         uint64_t blocked_ns);
void transfer_upload(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                     const void *data, struct call call);
void transfer_copy(struct context *context, struct buffer_key from, struct buffer_key to, int64_t from_offset,
                   int64_t to_offset, int64_t size, struct call call);
/* For these two, `size` may be WHOLE_BUFFER. */
void transfer_clear(struct context *context, struct buffer_key key, GLenum format, int64_t offset,
                    int64_t size, struct call call);
void transfer_invalidate(struct context *context, GLuint name, int64_t offset, int64_t size,
                         struct call call);
/* A query's result goes into a buffer, which may be NULL. */
void transfer_query(struct context *context, struct buffer *buffer, GLenum what, int64_t offset,
                    unsigned size, struct call call);

#endif
