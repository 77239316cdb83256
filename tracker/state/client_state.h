/* Pixel-store state, primitive restart, and glPushClientAttrib's stack. */
#ifndef TRACKER_STATE_CLIENT_STATE_H
#define TRACKER_STATE_CLIENT_STATE_H

#include "tracker/state/context.h"

struct pixel_store {
    uint32_t alignment, row_length, image_height, skip_pixels, skip_rows, skip_images;
    uint32_t block_width, block_height, block_depth, block_size;
};

struct client_state {
    struct pixel_store pack, unpack;
    uint32_t texture; /* of glClientActiveTexture */
    bool restart, fixed_restart;
    GLuint restart_index;
    uint64_t fetched_arrays; /* fixed-function slots that what is enabled needs for certain */
    bool discards;           /* GL_RASTERIZER_DISCARD is certain to be enabled */
    bool lit;                /* lighting was enabled at some time */
    struct pushed_state *pushed;
    uint32_t depth;
};

/* These need no lock. The first is for glEnable and glDisable; the second for calls that may switch anything.
 */
void client_state_switch(struct context *context, GLenum capability, bool enabled);
void client_state_forget_switches(struct context *context);
/* A bit for each array that the fixed pipeline may have no use for. */
uint64_t client_state_doubtful_arrays(const struct context *context);
void client_state_enable(struct context *context, GLenum state, bool enabled);
void client_state_store(struct context *context, GLenum name, GLint value);
void client_state_push(struct context *context, GLbitfield mask);
/* False if nothing was pushed. */
bool client_state_pop(struct context *context);
void client_state_reset(struct context *context, GLbitfield mask);

#endif
