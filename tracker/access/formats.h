/* The sizes of pixels and texels. Pure functions. */
#ifndef TRACKER_ACCESS_FORMATS_H
#define TRACKER_ACCESS_FORMATS_H

#include "tracker/base/base.h"

/* 0 for a format or type that is not known. */
unsigned format_pixel_bits(GLenum format, GLenum type);
/* The bytes in a texel of a format that buffers can be cleared to, or read as; 0 for any other. */
unsigned format_texel_size(GLenum format);

#endif
