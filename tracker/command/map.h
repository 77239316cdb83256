/* Maps, flushes and unmaps. */
#ifndef TRACKER_COMMAND_MAP_H
#define TRACKER_COMMAND_MAP_H

#include "tracker/command/lookup.h"

struct map_request {
    struct call call;
    struct buffer_key key;
    int64_t offset, length; /* length may be WHOLE_BUFFER */
    GLbitfield access;
    bool valid;
    bool must_fail; /* only the READ bit that glsan added to the storage would let it succeed */
};

/* The bits that glMapBuffer's enum stands for; none for a bad one. */
GLbitfield map_access_bits(GLenum access);
/* Before the driver sees the call. */
void map_validate(struct context *context, struct map_request *request);
/* After it has returned `pointer`. Returns what the program gets. May drop the lock. */
void *map_begin(struct context *context, const struct map_request *request, void *pointer);
/* The pointer that the program holds in place of the driver's, or NULL. */
void *map_own_pointer(const struct buffer *buffer);
/* For TRACK_STAND_IN: passes on what the program has written in place of the driver's memory, and with `ends`
 * for the last time. Returns what map_own_pointer does. */
void *map_rescue(struct group *group, GLuint name, bool ends);

/* These come before the driver sees the call. */
void map_flush(struct context *context, struct buffer_key key, int64_t offset, int64_t length,
               struct call call);
void map_end(struct context *context, struct buffer_key key, struct call call);

#endif
