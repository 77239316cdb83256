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

/* With --thorough, a program that asks for an alignment gets the harshest answer that GL allows, and is held
 * to it from then on. These two need no lock. The first returns whether `query` is such a question. */
bool bind_tell_alignment(struct context *context, GLenum query);
/* Whether the offset breaks that answer. The driver then gets a size of 0, for the same error. `context` may
 * be NULL. */
bool bind_is_refused(const struct context *context, GLenum target, int64_t offset);

#endif
