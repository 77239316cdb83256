/* Vertex array objects, in core and fixed-function form. */
#ifndef TRACKER_STATE_VERTEX_ARRAY_H
#define TRACKER_STATE_VERTEX_ARRAY_H

#include "tracker/state/buffer.h"
#include "tracker/state/context.h"
#include "tracker/state/shape.h"

/* Generic attributes come first. Each fixed-function array has a slot, and a binding, of its own. */
enum {
    GENERIC_ATTRIBUTES = 32,
    SLOT_POSITION = GENERIC_ATTRIBUTES,
    SLOT_NORMAL,
    SLOT_COLOR,
    SLOT_SECONDARY_COLOR,
    SLOT_FOG,
    SLOT_COLOR_INDEX,
    SLOT_EDGE_FLAG,
    SLOT_TEXTURE,
    TEXTURE_SLOTS = 8,
    SLOTS = SLOT_TEXTURE + TEXTURE_SLOTS,
    NO_SLOT = SLOTS,
};

struct slot {
    struct field format; /* the attribute; its offset is relative to its binding */
    uint32_t binding;
    uint32_t stride, divisor; /* the binding of the same number */
    bool interleaved;         /* with another binding, so that a plan depends on its offset */
    struct buffer *buffer;
    uint64_t offset;
    const struct stack *deletion; /* that took its buffer, until it is given another source */
};

struct vertex_array {
    uint64_t generation; /* grows with each change that a plan depends on */
    struct plan *plans;  /* access/plan.c */
    struct buffer *elements;
    const struct stack *elements_deletion; /* as in a binding */
    struct slot *slots;
    uint64_t enabled;
    uint32_t slot_count;
    GLuint name;
};

/* These need no lock. */
struct vertex_array *vertex_array_obtain(struct context *context, GLuint name);
void vertex_arrays_generate(struct context *context, GLsizei count, const GLuint *names);
void vertex_array_bind(struct context *context, GLuint name);

/* Each of these does nothing for a NULL array or a slot that does not exist, and needs no lock. */
void vertex_array_enable(struct vertex_array *array, unsigned slot, bool enabled);
void vertex_array_format(struct vertex_array *array, unsigned slot, GLint size, GLenum type, GLuint offset);
void vertex_array_route(struct vertex_array *array, unsigned slot, unsigned binding);
void vertex_array_divisor(struct vertex_array *array, unsigned binding, GLuint divisor);
/* The slot of a client state such as GL_COLOR_ARRAY, or NO_SLOT. */
unsigned vertex_array_legacy_slot(GLenum state, unsigned texture);

/* The next two need no lock where this holds. */
static inline bool vertex_array_has_source(const struct vertex_array *array, unsigned binding,
                                           const struct buffer *buffer)
{
    return binding < array->slot_count && array->slots[binding].buffer == buffer;
}

void vertex_array_source(struct vertex_array *array, unsigned binding, struct buffer *buffer, int64_t offset,
                         GLsizei stride);
/* glVertexAttribPointer and its kin. */
void vertex_array_pointer(struct vertex_array *array, unsigned slot, struct buffer *buffer, GLint size,
                          GLenum type, GLsizei stride, uintptr_t offset);
void vertex_array_interleave(struct vertex_array *array, unsigned texture, struct buffer *buffer,
                             GLenum format, GLsizei stride, uintptr_t offset);
void vertex_array_detach(struct vertex_array *array, const struct buffer *buffer);
void vertex_array_copy(struct vertex_array *to, const struct vertex_array *from);
/* Its plans must be gone. */
void vertex_array_free(struct vertex_array *array);

#endif
