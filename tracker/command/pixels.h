/* Pixel transfers through pack and unpack buffers. Each comes before the driver sees the call. */
#ifndef TRACKER_COMMAND_PIXELS_H
#define TRACKER_COMMAND_PIXELS_H

#include "tracker/command/images.h"

struct pixels {
    bool pack;
    unsigned dimensions; /* 3 where the image height and skipped images apply */
    GLsizei width, height, depth;
    GLenum format, type;
    const void *offset;
    int64_t compressed_size; /* of the whole image, tightly packed */
};

#define STIPPLE \
    .dimensions = 2, .width = 32, .height = 32, .depth = 1, .format = GL_COLOR_INDEX, .type = GL_BITMAP

static inline struct buffer *pixels_buffer(const struct context *context, bool pack)
{
    return bound_buffer(context, pack ? TARGET_PACK : TARGET_UNPACK);
}

void pixels_transfer(struct context *context, const struct pixels *pixels, struct call call);
/* The format and type are not used. */
void pixels_compressed(struct context *context, const struct pixels *pixels, struct call call);
/* `size` bytes, whatever the pixel-store state. */
void pixels_plain(struct context *context, bool pack, const void *offset, int64_t size, struct call call);
/* The extent is not known, but it is at most `bound` bytes. */
void pixels_unknown(struct context *context, bool pack, const void *offset, uint64_t bound, struct call call);

#endif
