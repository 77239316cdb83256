/* Transform feedback objects. */
#ifndef TRACKER_STATE_FEEDBACK_H
#define TRACKER_STATE_FEEDBACK_H

#include "tracker/state/bindings.h"

enum { MAX_FEEDBACK_BUFFERS = 4 };

struct feedback {
    struct binding bindings[MAX_FEEDBACK_BUFFERS];
    bool active, paused;
};

/* These two need no lock. */
struct feedback *feedback_obtain(struct context *context, GLuint name);
void feedback_bind(struct context *context, GLuint name);

/* Unbinds one buffer, or all for NULL. */
void feedback_detach(struct feedback *feedback, const struct buffer *buffer);
void feedbacks_delete(struct context *context, GLsizei count, const GLuint *names);
void feedback_free(void *feedback, void *unused);

#endif
