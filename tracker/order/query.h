/* Query objects: a result that reaches the CPU proves the commands up to the query's end. Needs no lock. */
#ifndef TRACKER_ORDER_QUERY_H
#define TRACKER_ORDER_QUERY_H

#include "tracker/state/context.h"

void query_begin(struct context *context, GLenum target, GLuint index, GLuint name);
/* Returns the query that was active, or 0. */
GLuint query_deactivate(struct context *context, GLenum target, GLuint index);
void query_set_end(struct context *context, GLuint name, uint64_t command);
/* What seeing the query's result would newly prove; 0 for nothing. */
uint64_t query_proof(const struct context *context, GLuint name);
void queries_delete(struct context *context, GLsizei count, const GLuint *names);
void queries_free(struct context *context);

#endif
