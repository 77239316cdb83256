/* Draws and dispatches. Each row gives the names, what the tracker is told, the arguments after the mode,
 * and their parameters. */
#include "shim/loader/hook.h"
#include "tracker/command/draw.h"
#include "tracker/command/indirect.h"
#include "tracker/state/feedback.h"

#define DRAW_AS(kind, function, names, description, arguments, ...)                    \
    HOOK(void, names, (GLenum, mode), __VA_ARGS__)                                     \
    {                                                                                  \
        COMMAND((mode, HOOK_OPEN arguments),                                           \
                function(context, mode, &(struct kind){HOOK_OPEN description}, call)); \
    }
#define DRAW(...) DRAW_AS(draw, draw_direct, __VA_ARGS__)
#define MULTI(...) DRAW_AS(multi_draw, draw_multi, __VA_ARGS__)
#define INDIRECT(...) DRAW_AS(indirect_draw, indirect_draw, __VA_ARGS__)

#define ARRAYS (GLint, first), (GLsizei, count)
#define ELEMENTS (GLsizei, count), (GLenum, type), (const void *, indices)
#define ELEMENT_LISTS \
    (const GLsizei *, counts), (GLenum, type), (const void *const *, indices), (GLsizei, count)
/* A type of 0 must not pass for a draw without indices. */
#define INDEX_TYPE .index_type = (type ? type : GL_INVALID_ENUM)
#define OF_ARRAYS .first = first, .count = count
#define OF_ELEMENTS .count = count, INDEX_TYPE, .indices = (uintptr_t)indices
#define OF_RANGE .instances = 1, .bounded = true, .start = start, .end = end
#define OF_COMMANDS .offset = (uintptr_t)commands, .count = count, .stride = stride

// clang-format off
DRAW((glDrawArrays, glDrawArraysEXT), (OF_ARRAYS, .instances = 1), (first, count), ARRAYS)
DRAW((glDrawArraysInstanced, glDrawArraysInstancedARB, glDrawArraysInstancedEXT, glDrawArraysInstancedANGLE, glDrawArraysInstancedNV),
     (OF_ARRAYS, .instances = instances), (first, count, instances), ARRAYS, (GLsizei, instances))
DRAW((glDrawArraysInstancedBaseInstance, glDrawArraysInstancedBaseInstanceEXT),
     (OF_ARRAYS, .instances = instances, .base_instance = base_instance), (first, count, instances, base_instance),
     ARRAYS, (GLsizei, instances), (GLuint, base_instance))

DRAW((glDrawElements), (OF_ELEMENTS, .instances = 1), (count, type, indices), ELEMENTS)
DRAW((glDrawElementsBaseVertex, glDrawElementsBaseVertexEXT, glDrawElementsBaseVertexOES),
     (OF_ELEMENTS, .instances = 1, .first = base), (count, type, indices, base), ELEMENTS, (GLint, base))
DRAW((glDrawElementsInstanced, glDrawElementsInstancedARB, glDrawElementsInstancedEXT, glDrawElementsInstancedANGLE, glDrawElementsInstancedNV),
     (OF_ELEMENTS, .instances = instances), (count, type, indices, instances), ELEMENTS, (GLsizei, instances))
DRAW((glDrawElementsInstancedBaseVertex, glDrawElementsInstancedBaseVertexEXT, glDrawElementsInstancedBaseVertexOES),
     (OF_ELEMENTS, .instances = instances, .first = base), (count, type, indices, instances, base),
     ELEMENTS, (GLsizei, instances), (GLint, base))
DRAW((glDrawElementsInstancedBaseInstance, glDrawElementsInstancedBaseInstanceEXT),
     (OF_ELEMENTS, .instances = instances, .base_instance = base_instance), (count, type, indices, instances, base_instance),
     ELEMENTS, (GLsizei, instances), (GLuint, base_instance))
DRAW((glDrawElementsInstancedBaseVertexBaseInstance, glDrawElementsInstancedBaseVertexBaseInstanceEXT),
     (OF_ELEMENTS, .instances = instances, .first = base, .base_instance = base_instance),
     (count, type, indices, instances, base, base_instance), ELEMENTS, (GLsizei, instances), (GLint, base), (GLuint, base_instance))
DRAW((glDrawRangeElements, glDrawRangeElementsEXT),
     (OF_ELEMENTS, OF_RANGE), (start, end, count, type, indices), (GLuint, start), (GLuint, end), ELEMENTS)
DRAW((glDrawRangeElementsBaseVertex, glDrawRangeElementsBaseVertexEXT, glDrawRangeElementsBaseVertexOES),
     (OF_ELEMENTS, OF_RANGE, .first = base), (start, end, count, type, indices, base), (GLuint, start), (GLuint, end), ELEMENTS, (GLint, base))

MULTI((glMultiDrawArrays, glMultiDrawArraysEXT), (.count = count, .firsts = firsts, .counts = counts), (firsts, counts, count),
      (const GLint *, firsts), (const GLsizei *, counts), (GLsizei, count))
MULTI((glMultiDrawElements, glMultiDrawElementsEXT), (.count = count, .counts = counts, INDEX_TYPE, .indices = indices),
      (counts, type, indices, count), ELEMENT_LISTS)
MULTI((glMultiDrawElementsBaseVertex, glMultiDrawElementsBaseVertexEXT),
      (.count = count, .counts = counts, INDEX_TYPE, .indices = indices, .firsts = bases),
      (counts, type, indices, count, bases), ELEMENT_LISTS, (const GLint *, bases))

INDIRECT((glDrawArraysIndirect), (.offset = (uintptr_t)command, .count = 1), (command), (const void *, command))
INDIRECT((glDrawElementsIndirect), (INDEX_TYPE, .offset = (uintptr_t)command, .count = 1), (type, command), (GLenum, type), (const void *, command))
INDIRECT((glMultiDrawArraysIndirect, glMultiDrawArraysIndirectAMD, glMultiDrawArraysIndirectEXT), (OF_COMMANDS),
         (commands, count, stride), (const void *, commands), (GLsizei, count), (GLsizei, stride))
INDIRECT((glMultiDrawElementsIndirect, glMultiDrawElementsIndirectAMD, glMultiDrawElementsIndirectEXT), (OF_COMMANDS, INDEX_TYPE),
         (type, commands, count, stride), (GLenum, type), (const void *, commands), (GLsizei, count), (GLsizei, stride))
INDIRECT((glMultiDrawArraysIndirectCount, glMultiDrawArraysIndirectCountARB), (OF_COMMANDS, .counted = true, .count_offset = at),
         (commands, at, count, stride), (const void *, commands), (GLintptr, at), (GLsizei, count), (GLsizei, stride))
INDIRECT((glMultiDrawElementsIndirectCount, glMultiDrawElementsIndirectCountARB), (OF_COMMANDS, INDEX_TYPE, .counted = true, .count_offset = at),
         (type, commands, at, count, stride), (GLenum, type), (const void *, commands), (GLintptr, at), (GLsizei, count), (GLsizei, stride))
// clang-format on

HOOK(void, (glMultiModeDrawArraysIBM), (const GLenum *, modes), (const GLint *, firsts),
     (const GLsizei *, counts), (GLsizei, count), (GLint, stride))
{
    COMMAND((modes, firsts, counts, count, stride),
            draw_multi(context, UNKNOWN_MODE,
                       &(struct multi_draw){.count = count, .firsts = firsts, .counts = counts}, call));
}

HOOK(void, (glMultiModeDrawElementsIBM), (const GLenum *, modes), ELEMENT_LISTS, (GLint, stride))
{
    COMMAND((modes, counts, type, indices, count, stride),
            draw_multi(context, UNKNOWN_MODE,
                       &(struct multi_draw){.count = count, .counts = counts, INDEX_TYPE, .indices = indices},
                       call));
}

HOOK(void, (glDrawTransformFeedback, glDrawTransformFeedbackEXT, glDrawTransformFeedbackNV), (GLenum, mode),
     (GLuint, feedback))
{
    COMMAND((mode, feedback), draw_unknown(context, mode, call));
}

HOOK(void,
     (glDrawTransformFeedbackStream, glDrawTransformFeedbackInstanced, glDrawTransformFeedbackInstancedEXT),
     (GLenum, mode), (GLuint, feedback), (GLuint, number))
{
    COMMAND((mode, feedback, number), draw_unknown(context, mode, call));
}

HOOK(void, (glDrawTransformFeedbackStreamInstanced), (GLenum, mode), (GLuint, feedback), (GLuint, stream),
     (GLsizei, instances))
{
    COMMAND((mode, feedback, stream, instances), draw_unknown(context, mode, call));
}

/* Immediate mode runs the shaders too. Nothing else may be called between glBegin and glEnd. */
HOOK(void, (glBegin), (GLenum, mode))
{
    TRACK(draw_shaders(context, DRAW_STAGES, call); context->in_primitive = true);
    forward(mode);
}

HOOK(void, (glArrayElement, glArrayElementEXT), (GLint, index))
{
    TRACK(draw_unfollowed(context, context->compiling_list ? UNCHECKED_DISPLAY_LIST : UNCHECKED_UNKNOWN_RANGE,
                          call));
    forward(index);
}

HOOK(void, (glEnd))
{
    forward();
    TRACK_LOCAL(context->in_primitive = false; if (context->afterwork) hook_after_command(call));
}

/* These fetch no vertices from a buffer, but run the shaders. */
#define SHADE(names, arguments, ...)                                  \
    HOOK(void, names, __VA_ARGS__)                                    \
    {                                                                 \
        COMMAND(arguments, draw_shaders(context, DRAW_STAGES, call)); \
    }
#define FOUR(type) (a, b, c, d), (type, a), (type, b), (type, c), (type, d)
#define SHADE_WITH(names, ...) SHADE(names, __VA_ARGS__)

// clang-format off
SHADE_WITH((glRectf), FOUR(GLfloat))
SHADE_WITH((glRectd), FOUR(GLdouble))
SHADE_WITH((glRecti), FOUR(GLint))
SHADE_WITH((glRects), FOUR(GLshort))
SHADE((glRectfv, glRectdv, glRectiv, glRectsv), (from, to), (const void *, from), (const void *, to))
SHADE((glEvalMesh1), (mode, a, b), (GLenum, mode), (GLint, a), (GLint, b))
SHADE((glEvalMesh2), (mode, a, b, c, d), (GLenum, mode), (GLint, a), (GLint, b), (GLint, c), (GLint, d))
SHADE((glCopyPixels), (x, y, width, height, kind), (GLint, x), (GLint, y), (GLsizei, width), (GLsizei, height), (GLenum, kind))
// clang-format on

#define MESH(names, arguments, ...)                   \
    HOOK(void, names, __VA_ARGS__)                    \
    {                                                 \
        COMMAND(arguments, draw_mesh(context, call)); \
    }
#define MESH_INDIRECT(name, description, arguments, ...)                     \
    MESH_INDIRECT_AS(MESH_NV, name##NV, description, arguments, __VA_ARGS__) \
    MESH_INDIRECT_AS(MESH_EXT, name##EXT, description, arguments, __VA_ARGS__)
#define MESH_INDIRECT_AS(kind, name, description, arguments, ...)                                   \
    HOOK(void, (name), (GLintptr, commands)__VA_OPT__(, ) __VA_ARGS__)                              \
    {                                                                                               \
        COMMAND(arguments,                                                                          \
                indirect_draw(context, GL_POINTS,                                                   \
                              &(struct indirect_draw){HOOK_OPEN description, .mesh = kind}, call)); \
    }
// clang-format off
MESH((glDrawMeshTasksNV), (first, count), (GLuint, first), (GLuint, count))
MESH((glDrawMeshTasksEXT), (x, y, z), (GLuint, x), (GLuint, y), (GLuint, z))
MESH_INDIRECT(glDrawMeshTasksIndirect, (.offset = commands, .count = 1), (commands))
MESH_INDIRECT(glMultiDrawMeshTasksIndirect, (OF_COMMANDS), (commands, count, stride), (GLsizei, count),
              (GLsizei, stride))
MESH_INDIRECT(glMultiDrawMeshTasksIndirectCount, (OF_COMMANDS, .counted = true, .count_offset = at),
              (commands, at, count, stride), (GLintptr, at), (GLsizei, count), (GLsizei, stride))
// clang-format on

HOOK(void, (glDispatchCompute), (GLuint, x), (GLuint, y), (GLuint, z))
{
    COMMAND((x, y, z), if (x && y && z) draw_shaders(context, GL_COMPUTE_SHADER_BIT, call));
}

HOOK(void, (glDispatchComputeGroupSizeARB), (GLuint, x), (GLuint, y), (GLuint, z), (GLuint, width),
     (GLuint, height), (GLuint, depth))
{
    COMMAND((x, y, z, width, height, depth),
            if (x && y && z) draw_shaders(context, GL_COMPUTE_SHADER_BIT, call));
}

HOOK(void, (glDispatchComputeIndirect), (GLintptr, offset))
{
    COMMAND((offset), indirect_dispatch(context, offset, call));
}
