/* Draws and dispatches. Each comes before the driver sees the call, and may drop the lock. */
#ifndef TRACKER_DRAW_H
#define TRACKER_DRAW_H

#include "tracker/buffer.h"

struct draw {
    GLint first; /* the base vertex, in an indexed draw */
    GLsizei count, instances;
    GLuint base_instance;
    GLenum index_type; /* 0 without indices */
    uintptr_t indices;
    /* The bound that glDrawRangeElements promises; it serves only where the indices cannot be had. */
    bool bounded;
    GLuint start, end;
};

struct multi_draw {
    GLsizei count;
    const GLint *firsts; /* or base vertices; may be NULL for an indexed draw */
    const GLsizei *counts;
    GLenum index_type;
    const void *const *indices;
};

struct indirect_draw {
    GLenum index_type;
    uintptr_t offset;
    GLsizei count, stride;
    bool counted; /* `count` is only the most, and the parameter buffer has the number */
    int64_t count_offset;
};

void draw_direct(struct context *context, GLenum mode, const struct draw *draw, struct call call);
void draw_multi(struct context *context, GLenum mode, const struct multi_draw *multi, struct call call);
void draw_indirect(struct context *context, GLenum mode, const struct indirect_draw *indirect,
                   struct call call);
/* A draw whose vertex count only the GPU knows. */
void draw_unknown(struct context *context, GLenum mode, struct call call);
/* A command that runs the drawing stages without fetching vertices. */
void draw_shaders(struct context *context, struct call call);
/* The driver itself fetches from the vertex arrays: counts `reason` if one of them is mapped. */
void draw_unfollowed(const struct context *context, enum unchecked reason);
/* `offset` is NULL for a direct dispatch. */
void draw_dispatch(struct context *context, const int64_t *offset, struct call call);

#endif
