/* The rest of the state that decides which bytes a command uses, and the labels that findings quote. */
#include "shim/driver/driver.h"
#include "shim/loader/hook.h"
#include "tracker/command/bind.h"
#include "tracker/command/draw.h"
#include "tracker/state/client_state.h"
#include "tracker/state/debug_group.h"
#include "tracker/state/program.h"

static inline void set_capability(GLenum capability, bool enabled)
{
    if (UNLIKELY(capability == GL_PRIMITIVE_RESTART))
        TRACK_LOCAL(if (context_executes(context)) context->client->restart = enabled);
    else if (UNLIKELY(capability == GL_PRIMITIVE_RESTART_FIXED_INDEX))
        TRACK_LOCAL(if (context_executes(context)) context->client->fixed_restart = enabled);
    else if (UNLIKELY(capability == GL_VERTEX_PROGRAM_ARB))
        TRACK_LOCAL(if (context_executes(context)) context->assembly_vertex_program = enabled);
    else if (UNLIKELY(capability == GL_RASTERIZER_DISCARD))
        TRACK_LOCAL(if (context_executes(context)) context->client->discards = enabled);
    else if (capability == GL_LIGHTING || capability == GL_TEXTURE_2D)
        TRACK_LOCAL(client_state_switch(context, capability, enabled));
    else if (capability >= GL_VERTEX_ARRAY && capability <= GL_EDGE_FLAG_ARRAY)
        TRACK_LOCAL(client_state_enable(context, capability, enabled)); /* either call switches these */
}

HOOK(void, (glEnable), (GLenum, capability))
{
    set_capability(capability, true);
    forward(capability);
}

HOOK(void, (glDisable), (GLenum, capability))
{
    set_capability(capability, false);
    forward(capability);
}

HOOK(void, (glEnableClientState), (GLenum, state))
{
    TRACK_LOCAL(client_state_enable(context, state, true));
    forward(state);
}

HOOK(void, (glDisableClientState), (GLenum, state))
{
    TRACK_LOCAL(client_state_enable(context, state, false));
    forward(state);
}

HOOK(void, (glPrimitiveRestartIndex, glPrimitiveRestartIndexNV), (GLuint, index))
{
    TRACK_LOCAL(context->client->restart_index = index);
    forward(index);
}

HOOK(void, (glPixelStorei), (GLenum, name), (GLint, value))
{
    TRACK_LOCAL(client_state_store(context, name, value));
    forward(name, value);
}

HOOK(void, (glPixelStoref), (GLenum, name), (GLfloat, value))
{
    if (value >= 0 && value < (GLfloat)INT32_MAX)
        TRACK_LOCAL(client_state_store(context, name, (GLint)(value * 2 + 1) / 2));
    forward(name, value);
}

HOOK(void, (glPushClientAttrib), (GLbitfield, mask))
{
    TRACK(client_state_push(context, mask));
    forward(mask);
}

HOOK(void, (glPopClientAttrib))
{
    TRACK(client_state_pop(context));
    forward();
}

HOOK(void, (glClientAttribDefaultEXT), (GLbitfield, mask))
{
    TRACK(client_state_reset(context, mask));
    forward(mask);
}

HOOK(void, (glPushClientAttribDefaultEXT), (GLbitfield, mask))
{
    TRACK(client_state_push(context, mask); client_state_reset(context, mask));
    forward(mask);
}

HOOK(void, (glPopAttrib))
{
    TRACK_LOCAL(client_state_forget_switches(context));
    forward();
}

#define GET_ALIGNED(names, type)                                                                            \
    HOOK(void, names, (GLenum, what), (type *, value))                                                      \
    {                                                                                                       \
        forward(what, value);                                                                               \
        if (UNLIKELY(host_checks.thorough) && bind_tell_alignment(current_context(), what) && *value > 0 && \
            *value < PORTABLE_ALIGNMENT)                                                                    \
            *value = PORTABLE_ALIGNMENT;                                                                    \
    }

GET_ALIGNED((glGetIntegerv), GLint)
GET_ALIGNED((glGetInteger64v, glGetInteger64vAPPLE, glGetInteger64vEXT), GLint64)

HOOK(void, (glNewList), (GLuint, list), (GLenum, mode))
{
    if (list && (mode == GL_COMPILE || mode == GL_COMPILE_AND_EXECUTE))
        TRACK_LOCAL(context->compiling_list = !context->traits.core;
                    context->list_executes = mode == GL_COMPILE_AND_EXECUTE);
    forward(list, mode);
}

HOOK(void, (glEndList))
{
    TRACK_LOCAL(context->compiling_list = false);
    forward();
}

/* What a list holds is not followed. If any list has drawn, this one is taken to, with the program that is
 * current before it and with the one after. */
static void run_list(struct context *context, struct call call)
{
    client_state_forget_switches(context);
    if (context->lists_draw && !context->in_primitive)
        draw_shaders(context, DRAW_STAGES, call);
}

static void follow_list(struct call call)
{
    const struct context *current = current_context();
    if (!current || !current->lists_set_program || current->in_primitive)
        return;
    GLint program = 0;
    current->driver->GetIntegerv(GL_CURRENT_PROGRAM, &program);
    TRACK(const struct program *before = context->program; program_use(context, program);
          if (context->program != before) run_list(context, call));
    if (current->afterwork)
        hook_after_command(call);
}

HOOK(void, (glCallList), (GLuint, list))
{
    COMMAND((list), run_list(context, call));
    follow_list(call);
}

HOOK(void, (glCallLists), (GLsizei, count), (GLenum, type), (const void *, lists))
{
    COMMAND((count, type, lists), run_list(context, call));
    follow_list(call);
}

static size_t text_limit(GLsizei length)
{
    return length < 0 ? SIZE_MAX : (size_t)length;
}

HOOK(void, (glObjectLabel, glObjectLabelKHR), (GLenum, kind), (GLuint, name), (GLsizei, length),
     (const GLchar *, label))
{
    if (kind == GL_BUFFER)
        TRACK(buffer_set_label(buffer_named(context->group, name), label, text_limit(length)));
    forward(kind, name, length, label);
}

HOOK(void, (glLabelObjectEXT), (GLenum, kind), (GLuint, name), (GLsizei, length), (const GLchar *, label))
{
    if (kind == GL_BUFFER_OBJECT_EXT && length >= 0)
        TRACK(
            buffer_set_label(buffer_named(context->group, name), label, length ? (size_t)length : SIZE_MAX));
    forward(kind, name, length, label);
}

HOOK(void, (glPushDebugGroup, glPushDebugGroupKHR), (GLenum, source), (GLuint, id), (GLsizei, length),
     (const GLchar *, name))
{
    if (source == GL_DEBUG_SOURCE_APPLICATION || source == GL_DEBUG_SOURCE_THIRD_PARTY)
        TRACK(debug_group_push(context, name ? name : "", text_limit(length)));
    forward(source, id, length, name);
}

HOOK(void, (glPopDebugGroup, glPopDebugGroupKHR))
{
    TRACK_LOCAL(debug_group_pop(context));
    forward();
}
