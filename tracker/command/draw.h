/* Draws and dispatches. Each comes before the driver sees the call, and may drop the lock. */
#ifndef TRACKER_COMMAND_DRAW_H
#define TRACKER_COMMAND_DRAW_H

#include "tracker/access/access.h"
#include "tracker/access/plan.h"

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

void draw_direct(struct context *context, GLenum mode, const struct draw *draw, struct call call);
void draw_multi(struct context *context, GLenum mode, const struct multi_draw *multi, struct call call);

/* A draw whose vertex count only the GPU knows. */
void draw_unknown(struct context *context, GLenum mode, struct call call);
/* A command that runs these stages without fetching vertices. */
void draw_shaders(struct context *context, unsigned stages, struct call call);
/* The driver itself fetches from the vertex arrays: lists `reason` if one of them is in a buffer. */
void draw_unfollowed(const struct context *context, enum unchecked reason, struct call call);

/* The steps of a draw, for indirect.c. The first begins the context's command, and returns NULL where there
 * is none. The second adds one of `count` draws, and returns false where nothing is drawn. */
const struct plan *draw_begin(struct context *context, GLenum mode, GLenum index_type, struct call call);
bool draw_add_numbered(struct command *command, const struct plan *plan, GLenum mode, const struct draw *draw,
                       uint32_t number, uint32_t count);
void draw_add_unknown(struct command *command, const struct plan *plan, bool indexed);
/* NULL for a type that is no index type. */
const struct shape *draw_index_shape(GLenum type);
/* Mesh shaders; the second is for indirect.c. */
void draw_mesh(struct context *context, struct call call);
void draw_prepare_mesh(struct command *command);

#endif
