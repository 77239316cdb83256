/* Queries: a result that reaches the CPU proves the commands up to the query's end. */
#ifndef TRACKER_QUERY_H
#define TRACKER_QUERY_H

#include "tracker/state/buffer.h"

void query_begin(struct context *context, GLenum target, GLuint index, GLuint name);
void query_end(struct context *context, GLenum target, GLuint index);
void query_counter(struct context *context, GLuint name);
/* Whether the query has ended, and seeing its result would prove something new. Needs no lock. */
bool query_is_pending(const struct context *context, GLuint name);
void query_observed(struct context *context, GLuint name);
/* The result goes into a buffer. Comes before the driver sees the call. */
void query_store(struct context *context, struct buffer *buffer, GLenum what, int64_t offset, unsigned size,
                 struct call call);
void queries_delete(struct context *context, GLsizei count, const GLuint *names);
void queries_free(struct context *context);

#endif
