/* Draws and dispatches. Each comes before the driver sees the call, and may drop the lock. */
#ifndef TRACKER_DRAW_H
#define TRACKER_DRAW_H

#include "tracker/state/buffer.h"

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

/* Call it first thing after lock_enter. */
void draw_direct(struct context *context, GLenum mode, const struct draw *draw, struct call call);
void draw_multi(struct context *context, GLenum mode, const struct multi_draw *multi, struct call call);

/* A draw whose vertex count only the GPU knows. */
void draw_unknown(struct context *context, GLenum mode, struct call call);
/* A command that runs the drawing stages without fetching vertices. */
void draw_shaders(struct context *context, struct call call);
/* The driver itself fetches from the vertex arrays: counts `reason` if one of them is mapped. */
void draw_unfollowed(const struct context *context, enum unchecked reason);
void draw_run_shaders(struct context *context, unsigned stages, struct call call);

/* The steps of a draw, for indirect.c. The first two return false when the command uses nothing. */
bool draw_prepare(struct context *context, GLenum mode, GLenum index_type, struct call call);
bool draw_record(struct context *context, const struct draw *draw, struct call call);
void draw_record_unknown(struct context *context, bool indexed, struct call call);
bool draw_reads_flight(const struct vertex_array *array);
/* NULL for a type that is no index type. */
const struct shape *draw_index_shape(GLenum type);

#endif
