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

void feedback_begin(struct feedback *feedback)
{
    if (feedback->active)
        return;
    feedback->vertices = 0;
    for (size_t i = 0; i < MAX_FEEDBACK_BUFFERS; i++)
        feedback->active |= feedback->bindings[i].buffer != NULL;
}

/* More than any buffer holds, and small enough to be multiplied by a stride. */
#define COUNTLESS (UINT64_C(1) << 40)

/* Strips and loops are captured as separate primitives, and quads as triangles. A restart only makes fewer.
 */
static uint64_t captured_vertices(GLenum mode, uint64_t count)
{
    switch (mode) {
    case GL_POINTS:
        return count;
    case GL_LINES:
        return count / 2 * 2;
    case GL_LINE_STRIP:
        return (greater(count, 1) - 1) * 2;
    case GL_LINE_LOOP:
        return count * 2;
    case GL_TRIANGLES:
        return count / 3 * 3;
    case GL_QUADS:
        return count / 4 * 6;
    case GL_TRIANGLE_STRIP:
    case GL_TRIANGLE_FAN:
    case GL_QUAD_STRIP:
    case GL_POLYGON:
        return (greater(count, 2) - 2) * 3;
    default:
        return COUNTLESS;
    }
}

void feedback_count(struct feedback *feedback, GLenum mode, uint32_t count, uint32_t instances)
{
    uint64_t each = captured_vertices(mode, count);
    feedback->vertices += lesser(each, COUNTLESS / instances + 1) * instances;
    feedback->vertices = lesser(feedback->vertices, COUNTLESS);
}

/* NULL unless the vertex shader is known to be the last stage before the capture. */
static const struct program *captured_program(const struct context *context)
{
    if (context->program || !context->pipeline)
        return context->program;
    struct program *const *programs = context->pipeline->stages;
    FOR_EACH_BIT (stage, PRIMITIVE_STAGES)
        if (programs[stage] && programs[stage]->stages >> stage & 1)
            return NULL;
    return programs[0];
}

uint64_t feedback_reach(const struct context *context, unsigned binding)
{
    const struct program *program = captured_program(context);
    return program && program->has_feedback_strides
               ? context->feedback->vertices * program->feedback_strides[binding]
               : UINT64_MAX;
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
