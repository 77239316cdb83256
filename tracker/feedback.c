#include "tracker/feedback.h"
#include "tracker/state/buffer.h"

struct feedback *feedback_obtain(struct context *context, GLuint name)
{
    return names_obtain(&context->feedbacks, name, sizeof(struct feedback));
}

void feedback_bind(struct context *context, GLuint name)
{
    if (!context->feedback || !context->feedback->active || context->feedback->paused)
        context->feedback = feedback_obtain(context, name);
}

struct binding *feedback_binding(struct feedback *feedback, GLuint index)
{
    return index < MAX_FEEDBACK_BUFFERS && !feedback->active ? &feedback->bindings[index] : NULL;
}

void feedback_attach(struct context *context, GLuint name, GLuint index, GLuint buffer_name, int64_t offset,
                     int64_t size, struct call call)
{
    struct binding *binding = feedback_binding(feedback_obtain(context, name), index);
    struct buffer *buffer;
    if (binding && buffer_to_attach(context, buffer_name, true, call, &buffer) && offset >= 0 && size > 0)
        binding_set(binding, buffer, offset, size);
}

void feedback_free(void *object, void *unused)
{
    (void)unused;
    struct feedback *feedback = object;
    for (size_t i = 0; i < MAX_FEEDBACK_BUFFERS; i++)
        buffer_refer(&feedback->bindings[i].buffer, NULL);
    host_free(feedback, sizeof *feedback);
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
