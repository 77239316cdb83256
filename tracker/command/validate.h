/* GL's own rules for calls on a buffer. Each reports and returns false where a call breaks one. */
#ifndef TRACKER_COMMAND_VALIDATE_H
#define TRACKER_COMMAND_VALIDATE_H

#include "tracker/state/buffer.h"
#include "tracker/state/context.h"

bool validate_immutable_storage(struct context *context, struct buffer *buffer, int64_t size,
                                GLbitfield flags, struct call call);
bool validate_mutable_storage(struct context *context, struct buffer *buffer, int64_t size, GLenum usage,
                              struct call call);
bool validate_range(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                    struct call call);
/* A command may not use a buffer that is mapped without PERSISTENT. */
bool validate_unmapped(struct context *context, struct buffer *buffer, struct call call);
/* A valid range, for the calls that are barred only from the mapped part. */
bool validate_part(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                   struct call call);
bool validate_upload(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                     struct call call);
bool validate_copy(struct context *context, struct buffer *source, struct buffer *target, int64_t from,
                   int64_t to, int64_t size, struct call call);
bool validate_clear(struct context *context, struct buffer *buffer, unsigned texel, int64_t offset,
                    int64_t size, struct call call);
bool validate_map(struct context *context, struct buffer *buffer, int64_t offset, int64_t length,
                  GLbitfield access, struct call call);
bool validate_flush(struct context *context, struct buffer *buffer, int64_t offset, int64_t length,
                    struct call call);
bool validate_unmap(struct context *context, struct buffer *buffer, struct call call);

/* What is wrong with these access flags on any buffer, or NULL. It reports nothing. */
const char *validate_access_flags(GLbitfield access);

#endif
