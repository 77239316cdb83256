/* Vertex arrays: generic and fixed-function, bound and direct. */
#include "shim/loader/hook.h"
#include "tracker/command/lifetime.h"
#include "tracker/command/lookup.h"
#include "tracker/state/client_state.h"
#include "tracker/state/vertex_array.h"

#define BOUND (context->vertex_array)
#define NAMED(name) ((struct vertex_array *)names_find(&context->vertex_arrays, name))

static unsigned generic(GLuint index)
{
    return index < GENERIC_ATTRIBUTES ? index : NO_SLOT;
}

static unsigned legacy(const struct context *context, GLenum state)
{
    return vertex_array_legacy_slot(state, context->client->texture);
}

HOOK(void, (glGenVertexArrays, glGenVertexArraysAPPLE, glGenVertexArraysOES, glCreateVertexArrays),
     (GLsizei, count), (GLuint *, arrays))
{
    forward(count, arrays);
    TRACK_LOCAL(vertex_arrays_generate(context, count, arrays));
}

HOOK(void, (glDeleteVertexArrays, glDeleteVertexArraysAPPLE, glDeleteVertexArraysOES), (GLsizei, count),
     (const GLuint *, arrays))
{
    TRACK(vertex_arrays_delete(context, count, arrays));
    forward(count, arrays);
}

HOOK(void, (glBindVertexArray, glBindVertexArrayAPPLE, glBindVertexArrayOES), (GLuint, array))
{
    TRACK_LOCAL(vertex_array_bind(context, array));
    forward(array);
}

/* Each row: the names, the slot's array and number, the call's arguments and then its parameters. */
#define SWITCH(names, array, slot, enabled, arguments, ...)     \
    HOOK(void, names, __VA_ARGS__)                              \
    {                                                           \
        TRACK_LOCAL(vertex_array_enable(array, slot, enabled)); \
        forward arguments;                                      \
    }
#define SWITCHES(enables, disables, array, slot, ...) \
    SWITCH(enables, array, slot, true, __VA_ARGS__) SWITCH(disables, array, slot, false, __VA_ARGS__)

// clang-format off
SWITCHES((glEnableVertexAttribArray, glEnableVertexAttribArrayARB), (glDisableVertexAttribArray, glDisableVertexAttribArrayARB),
         BOUND, generic(index), (index), (GLuint, index))
SWITCHES((glEnableVertexArrayAttrib, glEnableVertexArrayAttribEXT), (glDisableVertexArrayAttrib, glDisableVertexArrayAttribEXT),
         NAMED(array), generic(index), (array, index), (GLuint, array), (GLuint, index))
SWITCHES((glEnableClientStateiEXT, glEnableClientStateIndexedEXT), (glDisableClientStateiEXT, glDisableClientStateIndexedEXT),
         BOUND, vertex_array_legacy_slot(state, unit), (state, unit), (GLenum, state), (GLuint, unit))
SWITCHES((glEnableVertexArrayEXT), (glDisableVertexArrayEXT),
         NAMED(array), legacy(context, state), (array, state), (GLuint, array), (GLenum, state))
// clang-format on

HOOK(void, (glClientActiveTexture, glClientActiveTextureARB), (GLenum, unit))
{
    TRACK_LOCAL(context->client->texture = unit - GL_TEXTURE0);
    forward(unit);
}

static void point(struct context *own, unsigned slot, GLint size, GLenum type, GLsizei stride,
                  const void *pointer)
{
    struct buffer *buffer = bound_buffer(own, TARGET_ARRAY);
    if (vertex_array_has_source(own->vertex_array, slot, buffer))
        vertex_array_pointer(own->vertex_array, slot, buffer, size, type, stride, (uintptr_t)pointer);
    else
        TRACK(vertex_array_pointer(BOUND, slot, buffer, size, type, stride, (uintptr_t)pointer));
}

/* A pointer call has `stride` and `pointer`; the row gives the slot, the components and their type. */
#define POINTER(names, slot, components, component, arguments, ...)                \
    HOOK(void, names, __VA_ARGS__)                                                 \
    {                                                                              \
        TRACK_LOCAL(point(context, slot, components, component, stride, pointer)); \
        forward arguments;                                                         \
    }

/* EXT_direct_state_access: the same with an array, a buffer and an offset. */
#define OFFSET(names, slot, components, component, arguments, ...)                                          \
    HOOK(void, names, (GLuint, array), (GLuint, buffer), __VA_ARGS__, (GLintptr, offset))                   \
    {                                                                                                       \
        struct buffer *source;                                                                              \
        TRACK(if (buffer_to_attach(context, buffer, false, call, &source))                                  \
                  vertex_array_pointer(NAMED(array), slot, source, components, component, stride, offset)); \
        forward(array, buffer, HOOK_OPEN arguments, offset);                                                \
    }

#define SIZED (GLint, size), (GLenum, type), (GLsizei, stride)
#define TYPED (GLenum, type), (GLsizei, stride)
#define AT (const void *, pointer)
#define COUNTED (GLsizei, count), AT
#define TEXTURE_SLOT legacy(context, GL_TEXTURE_COORD_ARRAY)
#define UNIT_SLOT vertex_array_legacy_slot(GL_TEXTURE_COORD_ARRAY, unit - GL_TEXTURE0)

// clang-format off
POINTER((glVertexAttribPointer, glVertexAttribPointerARB), generic(index), size, type, (index, size, type, normalized, stride, pointer),
        (GLuint, index), (GLint, size), (GLenum, type), (GLboolean, normalized), (GLsizei, stride), AT)
POINTER((glVertexAttribIPointer, glVertexAttribIPointerEXT, glVertexAttribLPointer, glVertexAttribLPointerEXT, glVertexAttribPointerNV),
        generic(index), size, type, (index, size, type, stride, pointer), (GLuint, index), SIZED, AT)
POINTER((glVertexPointer), SLOT_POSITION, size, type, (size, type, stride, pointer), SIZED, AT)
POINTER((glNormalPointer), SLOT_NORMAL, 3, type, (type, stride, pointer), TYPED, AT)
POINTER((glColorPointer), SLOT_COLOR, size, type, (size, type, stride, pointer), SIZED, AT)
POINTER((glSecondaryColorPointer, glSecondaryColorPointerEXT), SLOT_SECONDARY_COLOR, size, type, (size, type, stride, pointer), SIZED, AT)
POINTER((glFogCoordPointer, glFogCoordPointerEXT), SLOT_FOG, 1, type, (type, stride, pointer), TYPED, AT)
POINTER((glIndexPointer), SLOT_COLOR_INDEX, 1, type, (type, stride, pointer), TYPED, AT)
POINTER((glEdgeFlagPointer), SLOT_EDGE_FLAG, 1, GL_UNSIGNED_BYTE, (stride, pointer), (GLsizei, stride), AT)
POINTER((glTexCoordPointer), TEXTURE_SLOT, size, type, (size, type, stride, pointer), SIZED, AT)
POINTER((glMultiTexCoordPointerEXT), UNIT_SLOT, size, type, (unit, size, type, stride, pointer), (GLenum, unit), SIZED, AT)
POINTER((glVertexPointerEXT), SLOT_POSITION, size, type, (size, type, stride, count, pointer), SIZED, COUNTED)
POINTER((glNormalPointerEXT), SLOT_NORMAL, 3, type, (type, stride, count, pointer), TYPED, COUNTED)
POINTER((glColorPointerEXT), SLOT_COLOR, size, type, (size, type, stride, count, pointer), SIZED, COUNTED)
POINTER((glIndexPointerEXT), SLOT_COLOR_INDEX, 1, type, (type, stride, count, pointer), TYPED, COUNTED)
POINTER((glEdgeFlagPointerEXT), SLOT_EDGE_FLAG, 1, GL_UNSIGNED_BYTE, (stride, count, pointer), (GLsizei, stride), COUNTED)
POINTER((glTexCoordPointerEXT), TEXTURE_SLOT, size, type, (size, type, stride, count, pointer), SIZED, COUNTED)

OFFSET((glVertexArrayVertexAttribOffsetEXT), generic(index), size, type, (index, size, type, normalized, stride),
       (GLuint, index), (GLint, size), (GLenum, type), (GLboolean, normalized), (GLsizei, stride))
OFFSET((glVertexArrayVertexAttribIOffsetEXT, glVertexArrayVertexAttribLOffsetEXT), generic(index), size, type,
       (index, size, type, stride), (GLuint, index), SIZED)
OFFSET((glVertexArrayVertexOffsetEXT), SLOT_POSITION, size, type, (size, type, stride), SIZED)
OFFSET((glVertexArrayNormalOffsetEXT), SLOT_NORMAL, 3, type, (type, stride), TYPED)
OFFSET((glVertexArrayColorOffsetEXT), SLOT_COLOR, size, type, (size, type, stride), SIZED)
OFFSET((glVertexArraySecondaryColorOffsetEXT), SLOT_SECONDARY_COLOR, size, type, (size, type, stride), SIZED)
OFFSET((glVertexArrayFogCoordOffsetEXT), SLOT_FOG, 1, type, (type, stride), TYPED)
OFFSET((glVertexArrayIndexOffsetEXT), SLOT_COLOR_INDEX, 1, type, (type, stride), TYPED)
OFFSET((glVertexArrayEdgeFlagOffsetEXT), SLOT_EDGE_FLAG, 1, GL_UNSIGNED_BYTE, (stride), (GLsizei, stride))
OFFSET((glVertexArrayTexCoordOffsetEXT), TEXTURE_SLOT, size, type, (size, type, stride), SIZED)
OFFSET((glVertexArrayMultiTexCoordOffsetEXT), UNIT_SLOT, size, type, (unit, size, type, stride), (GLenum, unit), SIZED)
// clang-format on

HOOK(void, (glInterleavedArrays), (GLenum, format), (GLsizei, stride), (const void *, pointer))
{
    TRACK(vertex_array_interleave(BOUND, context->client->texture, bound_buffer(context, TARGET_ARRAY),
                                  format, stride, (uintptr_t)pointer));
    forward(format, stride, pointer);
}

/* Hooks a call on the bound array and its direct twin; `statement` sees the array as `edited`. */
#define BOTH_FORMS(bound_names, direct_names, statement, arguments, ...) \
    HOOK(void, bound_names, __VA_ARGS__)                                 \
    {                                                                    \
        TRACK(struct vertex_array *edited = BOUND; statement);           \
        forward arguments;                                               \
    }                                                                    \
    HOOK(void, direct_names, (GLuint, array), __VA_ARGS__)               \
    {                                                                    \
        TRACK(struct vertex_array *edited = NAMED(array); statement);    \
        forward(array, HOOK_OPEN arguments);                             \
    }

static void set_divisor(struct vertex_array *array, GLuint index, GLuint divisor)
{
    vertex_array_route(array, index, index);
    vertex_array_divisor(array, index, divisor);
}

static void set_source(struct context *context, struct vertex_array *array, GLuint binding, GLuint name,
                       GLintptr offset, GLsizei stride, bool must_exist, struct call call)
{
    struct buffer *buffer;
    if (offset >= 0 && buffer_to_attach(context, name, must_exist, call, &buffer))
        vertex_array_source(array, generic(binding), buffer, offset, stride);
}

static void set_sources(struct context *context, struct vertex_array *array, GLuint first, GLsizei count,
                        const GLuint *names, const GLintptr *offsets, const GLsizei *strides,
                        struct call call)
{
    enum { DEFAULT_STRIDE = 16 };
    if (count < 0 || (uint64_t)first + count > GENERIC_ATTRIBUTES || (names && !(offsets && strides)))
        return;
    for (GLsizei i = 0; i < count; i++)
        set_source(context, array, first + i, names ? names[i] : 0, names ? offsets[i] : 0,
                   names ? strides[i] : DEFAULT_STRIDE, true, call);
}

// clang-format off
BOTH_FORMS((glVertexAttribFormat), (glVertexArrayAttribFormat, glVertexArrayVertexAttribFormatEXT),
           vertex_array_format(edited, index, size, type, offset), (index, size, type, normalized, offset),
           (GLuint, index), (GLint, size), (GLenum, type), (GLboolean, normalized), (GLuint, offset))
BOTH_FORMS((glVertexAttribIFormat, glVertexAttribLFormat),
           (glVertexArrayAttribIFormat, glVertexArrayAttribLFormat, glVertexArrayVertexAttribIFormatEXT, glVertexArrayVertexAttribLFormatEXT),
           vertex_array_format(edited, index, size, type, offset), (index, size, type, offset),
           (GLuint, index), (GLint, size), (GLenum, type), (GLuint, offset))
BOTH_FORMS((glVertexAttribBinding), (glVertexArrayAttribBinding, glVertexArrayVertexAttribBindingEXT),
           vertex_array_route(edited, index, binding), (index, binding), (GLuint, index), (GLuint, binding))
BOTH_FORMS((glVertexBindingDivisor), (glVertexArrayBindingDivisor, glVertexArrayVertexBindingDivisorEXT),
           vertex_array_divisor(edited, binding, divisor), (binding, divisor), (GLuint, binding), (GLuint, divisor))
BOTH_FORMS((glVertexAttribDivisor, glVertexAttribDivisorARB, glVertexAttribDivisorEXT, glVertexAttribDivisorANGLE, glVertexAttribDivisorNV),
           (glVertexArrayVertexAttribDivisorEXT),
           set_divisor(edited, index, divisor), (index, divisor), (GLuint, index), (GLuint, divisor))
BOTH_FORMS((glBindVertexBuffer), (glVertexArrayVertexBuffer, glVertexArrayBindVertexBufferEXT),
           set_source(context, edited, binding, buffer, offset, stride, false, call), (binding, buffer, offset, stride),
           (GLuint, binding), (GLuint, buffer), (GLintptr, offset), (GLsizei, stride))
BOTH_FORMS((glBindVertexBuffers), (glVertexArrayVertexBuffers),
           set_sources(context, edited, first, count, buffers, offsets, strides, call), (first, count, buffers, offsets, strides),
           (GLuint, first), (GLsizei, count), (const GLuint *, buffers), (const GLintptr *, offsets), (const GLsizei *, strides))
// clang-format on

HOOK(void, (glVertexArrayElementBuffer), (GLuint, array), (GLuint, buffer))
{
    struct buffer *elements;
    TRACK(if (NAMED(array) && buffer_to_attach(context, buffer, true, call, &elements))
              buffer_refer(&NAMED(array)->elements, elements));
    forward(array, buffer);
}
