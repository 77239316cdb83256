/* GL cannot say whether a shader writes a storage block, but the source can. */
#ifndef TRACKER_GLSL_H
#define TRACKER_GLSL_H

#include <stdbool.h>
#include <stddef.h>

/* Calls `found` for each "buffer NAME". A block counts as read-only only where the qualifier is spelled
 * out in its own declaration, with no preprocessor line in between. */
void glsl_storage_blocks(const char *source, void (*found)(const char *name, size_t length, bool readonly, void *data), void *data);

#endif
