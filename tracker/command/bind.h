/* Calls that bind a buffer, or attach it to another object. A `size` may be WHOLE_BUFFER. */
#ifndef TRACKER_COMMAND_BIND_H
#define TRACKER_COMMAND_BIND_H

#include "tracker/state/texture.h"

void buffer_bind(struct context *context, GLenum target, GLuint name, struct call call);
void buffer_bind_range(struct context *context, GLenum target, GLuint index, GLuint name, int64_t offset,
                       int64_t size, struct call call);
void buffers_bind_ranges(struct context *context, GLenum target, GLuint first, GLsizei count,
                         const GLuint *names, const GLintptr *offsets, const GLsizeiptr *sizes,
                         struct call call);
void feedback_attach(struct context *context, GLuint name, GLuint index, GLuint buffer, int64_t offset,
                     int64_t size, struct call call);
void texture_attach(struct context *context, struct texture *texture, GLenum format, GLuint buffer,
                    int64_t offset, int64_t size, struct call call);

#endif
