#include "tracker/state/feedback.h"

struct feedback *feedback_obtain(struct context *context, GLuint name)
{
    return names_obtain(&context->feedbacks, name, sizeof(struct feedback));
}

void feedback_bind(struct context *context, GLuint name)
{
    if (!context->feedback || !context->feedback->active || context->feedback->paused)
        context->feedback = feedback_obtain(context, name);
}

void feedback_detach(struct feedback *feedback, const struct buffer *buffer)
{
    for (size_t i = 0; i < MAX_FEEDBACK_BUFFERS; i++)
        if (!buffer || feedback->bindings[i].buffer == buffer)
            buffer_refer(&feedback->bindings[i].buffer, NULL);
}

void feedback_free(void *feedback, void *unused)
{
    (void)unused;
    feedback_detach(feedback, NULL);
    host_free(feedback, sizeof(struct feedback));
}

void feedbacks_delete(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        struct feedback *feedback = names[i] ? names_find(&context->feedbacks, names[i]) : NULL;
        if (!feedback || feedback->active)
            continue;
        if (feedback == context->feedback)
            feedback_bind(context, 0);
        feedback_free(names_take(&context->feedbacks, names[i]), NULL);
    }
}
