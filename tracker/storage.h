/* Calls that give a buffer its store, or work on a range of it. All come before the driver sees the call. */
#ifndef TRACKER_STORAGE_H
#define TRACKER_STORAGE_H

#include "tracker/state/buffer.h"

/* The storage flags of a buffer from glBufferData. */
enum { MUTABLE_FLAGS = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_DYNAMIC_STORAGE_BIT };

/* Returns the flags to pass to the driver. */
GLbitfield storage_immutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                             GLbitfield flags, struct call call);
void storage_mutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                     GLenum usage, struct call call);
/* Another API made the store or shares it: the buffer, which may be NULL, is no longer judged. */
void storage_share(struct buffer *buffer);
/* After storage_immutable: whether the driver should be given whole pages, so that all can be protected. */
bool storage_wants_pages(const struct context *context, struct buffer *buffer);
/* The driver took these whole pages for the store. They are zero past its end. */
void storage_has_pages(struct buffer *buffer, const void *pages, size_t size);
void storage_release(struct buffer *buffer);

void storage_upload(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                    const void *data, struct call call);
/* Returns whether the call is valid. */
bool storage_download(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                      struct call call);
void storage_copy(struct context *context, struct buffer_key from, struct buffer_key to, int64_t from_offset,
                  int64_t to_offset, int64_t size, struct call call);
/* For these two, `size` may be WHOLE_BUFFER. */
void storage_clear(struct context *context, struct buffer_key key, GLenum format, int64_t offset,
                   int64_t size, struct call call);
void storage_invalidate(struct context *context, GLuint name, int64_t offset, int64_t size, struct call call);

/* These report and return false when a command may not use the buffer or the range. */
bool storage_check_range(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                         struct call call);
bool storage_check_unlocked(struct context *context, struct buffer *buffer, struct call call);
/* Checks and records one plain range. Returns whether it is valid. */
bool storage_transfer(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                      struct origin origin);

#endif
