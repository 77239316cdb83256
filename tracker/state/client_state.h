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
    struct pushed_state *pushed;
    uint32_t depth;
};

/* These two need no lock. */
void client_state_enable(struct context *context, GLenum state, bool enabled);
void client_state_store(struct context *context, GLenum name, GLint value);
void client_state_push(struct context *context, GLbitfield mask);
/* False if nothing was pushed. */
bool client_state_pop(struct context *context);
void client_state_reset(struct context *context, GLbitfield mask);

#endif
