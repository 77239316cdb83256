#include "tracker/state/vertex_array.h"

#define BIT(slot) (UINT64_C(1) << (slot))
#ifndef GL_HALF_FLOAT_OES
#define GL_HALF_FLOAT_OES 0x8D61
#endif

struct vertex_array *vertex_array_obtain(struct context *context, GLuint name)
{
    struct vertex_array *array = names_obtain(&context->vertex_arrays, name, sizeof *array);
    array->name = name;
    return array;
}

void vertex_arrays_generate(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++)
        vertex_array_obtain(context, names[i]);
}

static OUT_OF_LINE bool add_slots(struct vertex_array *array, unsigned slot)
{
    uint32_t old_count = array->slot_count;
    if (slot >= SLOTS || !ARRAY_RESERVE(array->slots, array->slot_count, slot + 1))
        return false;
    for (uint32_t i = old_count; i < array->slot_count; i++)
        array->slots[i] = (struct slot){
            .format = {.size = 16, .type = GL_FLOAT, .components = 4}, .binding = i, .stride = 16};
    return true;
}

/* The slot, which the caller is about to change. */
static ALWAYS_INLINE struct slot *edit_slot(struct vertex_array *array, unsigned slot)
{
    if (!array || (UNLIKELY(slot >= lesser(array->slot_count, SLOTS)) && !add_slots(array, slot)))
        return NULL;
    array->generation++;
    return &array->slots[slot];
}

void vertex_array_enable(struct vertex_array *array, unsigned slot, bool enabled)
{
    if (array && slot < SLOTS && (array->enabled >> slot & 1) != enabled && edit_slot(array, slot))
        array->enabled ^= BIT(slot);
}

/* False for a format that GL refuses. */
static ALWAYS_INLINE bool make_format(struct field *format, GLint size, GLenum type)
{
    unsigned components = size == GL_BGRA ? 4 : size, bytes;
    switch (type) {
    case GL_BYTE:
    case GL_UNSIGNED_BYTE:
        bytes = 1;
        break;
    case GL_HALF_FLOAT_OES:
    case GL_HALF_FLOAT:
    case GL_SHORT:
    case GL_UNSIGNED_SHORT:
        bytes = 2;
        break;
    case GL_INT_2_10_10_10_REV:
    case GL_UNSIGNED_INT_2_10_10_10_REV:
    case GL_UNSIGNED_INT_10F_11F_11F_REV:
        components = components - 3 <= 1;
        bytes = 4;
        break;
    case GL_INT:
    case GL_UNSIGNED_INT:
    case GL_FLOAT:
    case GL_FIXED:
        bytes = 4;
        break;
    case GL_DOUBLE:
    case GL_INT64_ARB:
    case GL_UNSIGNED_INT64_ARB:
        bytes = 8;
        break;
    default:
        return false;
    }
    *format = (struct field){.size = components * bytes,
                             .type = type == GL_HALF_FLOAT_OES ? GL_HALF_FLOAT : type,
                             .components = components};
    return components - 1 < 4;
}

void vertex_array_format(struct vertex_array *array, unsigned slot, GLint size, GLenum type, GLuint offset)
{
    struct field format;
    struct slot *edited =
        slot < GENERIC_ATTRIBUTES && make_format(&format, size, type) ? edit_slot(array, slot) : NULL;
    if (edited) {
        edited->format = format;
        edited->format.offset = offset;
    }
}

void vertex_array_route(struct vertex_array *array, unsigned slot, unsigned binding)
{
    if (slot < GENERIC_ATTRIBUTES && binding < GENERIC_ATTRIBUTES && edit_slot(array, binding) &&
        edit_slot(array, slot))
        array->slots[slot].binding = binding;
}

void vertex_array_divisor(struct vertex_array *array, unsigned binding, GLuint divisor)
{
    if (binding < GENERIC_ATTRIBUTES && edit_slot(array, binding))
        array->slots[binding].divisor = divisor;
}

ALWAYS_INLINE void vertex_array_source(struct vertex_array *array, unsigned binding, struct buffer *buffer,
                                       int64_t offset, GLsizei stride)
{
    struct slot *slot = array && binding < lesser(array->slot_count, SLOTS) ? &array->slots[binding] : NULL;
    bool keeps_plans = slot && slot->buffer == buffer && (buffer || !slot->deletion) &&
                       slot->stride == (uint32_t)stride &&
                       (slot->offset == (uint64_t)offset || !slot->interleaved);
    if (stride < 0 || (!keeps_plans && !(slot = edit_slot(array, binding))))
        return;
    if (slot->buffer != buffer)
        buffer_refer(&slot->buffer, buffer);
    slot->offset = offset;
    slot->stride = stride;
    slot->deletion = NULL;
}

void vertex_array_pointer(struct vertex_array *array, unsigned slot, struct buffer *buffer, GLint size,
                          GLenum type, GLsizei stride, uintptr_t offset)
{
    struct field format;
    if (stride < 0 || !make_format(&format, size, type))
        return;
    const struct slot *old = array && slot < lesser(array->slot_count, SLOTS) ? &array->slots[slot] : NULL;
    bool keeps_plans = old && old->binding == slot && old->format.type == format.type &&
                       old->format.size == format.size && !old->format.offset;
    if (!keeps_plans && !edit_slot(array, slot))
        return;
    array->slots[slot].format = format;
    array->slots[slot].binding = slot;
    vertex_array_source(array, slot, buffer, (int64_t)offset, stride ? stride : (GLsizei)format.size);
}

unsigned vertex_array_legacy_slot(GLenum state, unsigned texture)
{
    static const GLenum states[] = {GL_VERTEX_ARRAY,          GL_NORMAL_ARRAY,    GL_COLOR_ARRAY,
                                    GL_SECONDARY_COLOR_ARRAY, GL_FOG_COORD_ARRAY, GL_INDEX_ARRAY,
                                    GL_EDGE_FLAG_ARRAY};
    for (unsigned i = 0; i < COUNT_OF(states); i++)
        if (states[i] == state)
            return SLOT_POSITION + i;
    if (state - GL_TEXTURE0 < TEXTURE_SLOTS) /* as EXT_direct_state_access names them */
        return SLOT_TEXTURE + state - GL_TEXTURE0;
    return state == GL_TEXTURE_COORD_ARRAY && texture < TEXTURE_SLOTS ? SLOT_TEXTURE + texture : NO_SLOT;
}

void vertex_array_interleave(struct vertex_array *array, unsigned texture, struct buffer *buffer,
                             GLenum format, GLsizei stride, uintptr_t offset)
{
    enum { PARTS = 4, BYTE_COLOR = 1 };
    /* Floats in the texture coordinate, colour, normal and position, from GL_V2F on. */
    static const uint8_t layouts[][PARTS] = {
        {0, 0, 0, 2}, {0, 0, 0, 3}, {0, BYTE_COLOR, 0, 2}, {0, BYTE_COLOR, 0, 3}, {0, 3, 0, 3},
        {0, 0, 3, 3}, {0, 4, 3, 3}, {2, 0, 0, 3},          {4, 0, 0, 4},          {2, BYTE_COLOR, 0, 3},
        {2, 3, 0, 3}, {2, 0, 3, 3}, {2, 4, 3, 3},          {4, 4, 3, 4},
    };
    if (format - GL_V2F >= COUNT_OF(layouts) || stride < 0)
        return;
    const uint8_t *floats = layouts[format - GL_V2F];
    const unsigned slots[PARTS] = {vertex_array_legacy_slot(GL_TEXTURE_COORD_ARRAY, texture), SLOT_COLOR,
                                   SLOT_NORMAL, SLOT_POSITION};
    stride = stride ? stride : 4 * (floats[0] + floats[1] + floats[2] + floats[3]);
    for (unsigned slot = SLOT_SECONDARY_COLOR; slot < SLOT_TEXTURE; slot++)
        vertex_array_enable(array, slot, false);
    for (size_t i = 0; i < PARTS; offset += (size_t)4 * floats[i++]) {
        bool bytes = floats[i] == BYTE_COLOR;
        vertex_array_enable(array, slots[i], floats[i]);
        vertex_array_pointer(array, slots[i], buffer, bytes ? 4 : floats[i],
                             bytes ? GL_UNSIGNED_BYTE : GL_FLOAT, stride, offset);
    }
}

void vertex_array_detach(struct vertex_array *array, const struct buffer *buffer)
{
    if (array->elements == buffer) {
        buffer_refer(&array->elements, NULL);
        array->elements_deletion = buffer->deletion;
    }
    for (uint32_t i = 0; i < array->slot_count; i++)
        if (array->slots[i].buffer == buffer) {
            buffer_refer(&edit_slot(array, i)->buffer, NULL);
            array->slots[i].deletion = buffer->deletion;
        }
}

static void release_slots(struct vertex_array *array)
{
    for (uint32_t i = 0; i < array->slot_count; i++)
        buffer_refer(&array->slots[i].buffer, NULL);
    ARRAY_FREE(array->slots, array->slot_count);
    array->slots = NULL;
    array->slot_count = 0;
    array->generation++;
}

void vertex_array_copy(struct vertex_array *to, const struct vertex_array *from)
{
    release_slots(to);
    to->enabled = from->enabled;
    buffer_refer(&to->elements, from->elements);
    for (uint32_t i = lesser(from->slot_count, SLOTS); i--;) {
        struct slot *slot = edit_slot(to, i);
        *slot = from->slots[i];
        slot->buffer = NULL;
        buffer_refer(&slot->buffer, from->slots[i].buffer);
    }
}

void vertex_array_free(struct vertex_array *array)
{
    release_slots(array);
    buffer_refer(&array->elements, NULL);
    host_free(array, sizeof *array);
}

void vertex_array_bind(struct context *context, GLuint name)
{
    struct vertex_array *array = names_find(&context->vertex_arrays, name);
    if (array)
        context->vertex_array = array;
    else if (context->group->partial)
        context->vertex_array = vertex_array_obtain(context, name);
}
