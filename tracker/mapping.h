/* Maps, flushes and unmaps: their rules, and what is watched while each lasts. */
#ifndef TRACKER_MAPPING_H
#define TRACKER_MAPPING_H

#include "tracker/state/buffer.h"

static inline bool mapping_needs_flush(const struct mapping *mapping)
{
    const GLbitfield writes = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT;
    return (mapping->access & (writes | GL_MAP_COHERENT_BIT)) == writes;
}

struct map_request {
    struct call call;
    struct buffer_key key;
    int64_t offset, length; /* length may be WHOLE_BUFFER */
    GLbitfield access;
    bool valid;
    bool must_fail; /* only the READ bit that glsan added to the storage would let it succeed */
};

/* The bits that glMapBuffer's enum stands for; none for a bad one. */
GLbitfield mapping_access_bits(GLenum access);
/* Before the driver sees the call. */
void mapping_validate(struct context *context, struct map_request *request);
/* After it has returned `pointer`. Returns what the program gets. May drop the lock. */
void *mapping_begin(struct context *context, const struct map_request *request, void *pointer);
/* AMD_pinned_memory: the program's own memory is the store. */
void mapping_pin(struct context *context, struct buffer *buffer, const void *memory, struct call call);

/* These come before the driver sees the call. */
void mapping_flush(struct context *context, struct buffer_key key, int64_t offset, int64_t length,
                   struct call call);
void mapping_unmap(struct context *context, struct buffer_key key, struct call call);

/* Compares what is in flight in `range`. */
void mapping_compare(struct buffer *buffer, struct range range);
/* The last comparison, at a point where the memory may be gone already. */
void mapping_conclude(struct buffer *buffer);
/* Lets go of the memory, if there is a mapping. */
void mapping_end(struct buffer *buffer);

#endif
