/* Commands that read or write the images of textures and framebuffers. A texture may be NULL. */
#ifndef TRACKER_COMMAND_IMAGES_H
#define TRACKER_COMMAND_IMAGES_H

#include "tracker/access/access.h"
#include "tracker/state/framebuffer.h"

/* Each of these adds to a command's list. The first is for what a draw renders to, and needs no list unless
 * `group->follows_textures` is set. */
void images_add_target(struct command *command, struct framebuffer *framebuffer);
struct image_access *images_add(struct command *command, struct texture *texture, struct images images,
                                enum role role, bool writes);

/* These are whole commands, and come before the driver sees them. Either side may be missing. */
struct image_side {
    struct framebuffer *framebuffer;
    struct texture *texture;
    struct images images;
    bool allocates; /* and has no pixels to put there */
    uint8_t
        spared_colors; /* attachments that the command leaves alone, though the framebuffer selects them */
};
struct image_side images_of(struct texture *texture, GLenum target, GLint level, GLint layer, GLsizei layers);
static inline struct image_side images_filled_by(struct image_side side, bool has_pixels)
{
    side.allocates = !has_pixels;
    return side;
}
void images_transfer(struct context *context, struct image_side from, struct image_side to, struct call call);
void images_add_transfer(struct command *command, struct image_side from, struct image_side to);
/* Pixels of these images have reached the CPU. */
void images_read_back(struct context *context, struct image_side from, uint64_t blocked_ns);

#endif
