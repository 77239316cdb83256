/* What GL cannot say about an interface block, or says wrongly, but the source can. */
#ifndef TRACKER_STATE_GLSL_H
#define TRACKER_STATE_GLSL_H

#include <stdbool.h>
#include <stddef.h>

struct declared_block {
    const char *name; /* not NUL-terminated */
    size_t length;
    /* The qualifier is spelled out in its own declaration, with no preprocessor line in between. */
    bool readonly;
    /* One of its names occurs outside the declaration, or that cannot be ruled out. */
    bool mentioned;
    /* It is an array of blocks that something other than a number selects from, or may be. */
    bool selected;
};

/* Calls `found` for each "buffer NAME" and each "uniform NAME {". */
void glsl_blocks(const char *source, void (*found)(struct declared_block block, void *data), void *data);

#endif
