/* Transform feedback objects. */
#ifndef TRACKER_FEEDBACK_H
#define TRACKER_FEEDBACK_H

#include "tracker/state/context.h"

/* These three need no lock. */
struct feedback *feedback_obtain(struct context *context, GLuint name);
void feedback_bind(struct context *context, GLuint name);
/* NULL when the binding cannot be changed. */
struct binding *feedback_binding(struct feedback *feedback, GLuint index);

void feedback_attach(struct context *context, GLuint name, GLuint index, GLuint buffer, int64_t offset,
                     int64_t size, struct call call);
void feedbacks_delete(struct context *context, GLsizei count, const GLuint *names);
void feedback_free(void *feedback, void *unused);

#endif
