/* Transform feedback objects. */
#ifndef TRACKER_STATE_FEEDBACK_H
#define TRACKER_STATE_FEEDBACK_H

#include "tracker/state/bindings.h"
#include "tracker/state/program.h"

struct feedback {
    struct binding bindings[MAX_FEEDBACK_BUFFERS];
    bool active, paused;
    uint64_t vertices; /* at most so many were captured since it began */
};

/* For a draw whose vertices cannot be counted; what comes of patches is not known either. */
enum { UNKNOWN_MODE = GL_PATCHES };

/* These three need no lock. */
struct feedback *feedback_obtain(struct context *context, GLuint name);
void feedback_bind(struct context *context, GLuint name);
void feedback_begin(struct feedback *feedback);

static inline bool feedback_captures(const struct feedback *feedback)
{
    return UNLIKELY(feedback->active) && !feedback->paused;
}

/* For each draw that is captured. */
void feedback_count(struct feedback *feedback, GLenum mode, uint32_t count, uint32_t instances);
/* How far into one of its bindings the capture can have come; UINT64_MAX where that is not known. */
uint64_t feedback_reach(const struct context *context, unsigned binding);

/* Unbinds one buffer, or all for NULL. */
void feedback_detach(struct feedback *feedback, const struct buffer *buffer);
void feedbacks_delete(struct context *context, GLsizei count, const GLuint *names);
void feedback_free(void *feedback, void *unused);

#endif
