/* Vertex array objects, in core and fixed-function form, and the streams that a draw reads from one. */
#ifndef TRACKER_STATE_VERTEX_ARRAY_H
#define TRACKER_STATE_VERTEX_ARRAY_H

#include "tracker/state/buffer.h"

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
    struct buffer *buffer;
    uint64_t offset;
};

/* Attributes that lie side by side in one buffer. */
struct stream {
    struct buffer *buffer;
    const struct shape *shape;
    uint64_t offset;
    uint32_t stride, width, divisor;
};

static inline bool stream_is_per_vertex(const struct stream *stream)
{
    return !stream->divisor && stream->stride;
}

/* The streams for one set of shader inputs. */
struct plan {
    uint64_t key; /* 0 after any change of the array */
    struct stream *streams;
    uint32_t stream_count, stream_capacity;
};

struct vertex_array {
    struct plan plan;
    struct buffer *elements;
    uint64_t enabled;
    struct slot *slots;
    struct plan *old_plans; /* for the programs of other passes */
    uint32_t slot_count;
    GLuint name;
};

/* These need no lock. */
struct vertex_array *vertex_array_obtain(struct context *context, GLuint name);
void vertex_arrays_generate(struct context *context, GLsizei count, const GLuint *names);

void vertex_array_bind(struct context *context, GLuint name);

/* The same for an array that is found without a call. False if there is more to do. */
static inline bool vertex_array_switch(struct context *context, GLuint name)
{
    struct vertex_array *array = names_find_dense(&context->vertex_arrays, name);
    if (LIKELY(array))
        context->vertex_array = array;
    return array;
}

/* Each of these does nothing for a NULL array or a slot that does not exist, and needs no lock. */
void vertex_array_enable(struct vertex_array *array, unsigned slot, bool enabled);
void vertex_array_format(struct vertex_array *array, unsigned slot, GLint size, GLenum type, GLuint offset);
void vertex_array_route(struct vertex_array *array, unsigned slot, unsigned binding);
void vertex_array_divisor(struct vertex_array *array, unsigned binding, GLuint divisor);
/* The slot of a client state such as GL_COLOR_ARRAY, or NO_SLOT. */
unsigned vertex_array_legacy_slot(GLenum state, unsigned texture);

void vertex_array_source(struct vertex_array *array, unsigned binding, struct buffer *buffer, int64_t offset,
                         GLsizei stride);
/* glVertexAttribPointer and its kin. */
void vertex_array_pointer(struct vertex_array *array, unsigned slot, struct buffer *buffer, GLint size,
                          GLenum type, GLsizei stride, uintptr_t offset);
void vertex_array_interleave(struct context *context, GLenum format, GLsizei stride, uintptr_t offset);
void vertex_array_detach(struct vertex_array *array, const struct buffer *buffer);
void vertex_array_copy(struct vertex_array *to, const struct vertex_array *from);
void vertex_arrays_delete(struct context *context, GLsizei count, const GLuint *names);
void vertex_array_free(void *array, void *unused);

/* Works out the streams for the vertex shader of `program`, or for the fixed pipeline where that is NULL. */
void vertex_array_plan(struct context *context, const struct program *program, uint64_t key);

#endif
