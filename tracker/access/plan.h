/* What a draw fetches from a vertex array for one set of shader inputs. It is worked out once, and lasts
 * while the attributes lie as they did; only the sources' offsets are read at each draw. */
#ifndef TRACKER_ACCESS_PLAN_H
#define TRACKER_ACCESS_PLAN_H

#include "tracker/state/program.h"

/* Attributes that lie side by side in one buffer. */
struct stream {
    struct buffer *buffer;
    const struct shape *shape;
    uint32_t binding, offset; /* from that binding's own */
    uint32_t stride, divisor;
};

struct plan {
    uint64_t key, generation;
    uint64_t slots; /* that it fetches */
    struct stream *streams;
    uint32_t stream_count, stream_capacity;
    uint64_t orphans;  /* a bit for each attribute whose buffer was deleted under it */
    struct plan *next; /* for another program, or another layout */
};

static inline bool stream_is_per_vertex(const struct stream *stream)
{
    return !stream->divisor && stream->stride;
}

/* For the bound array, and the vertex shader of `program` or else the fixed pipeline. */
const struct plan *plan_obtain(struct context *context, const struct program *program);
/* Of an attribute or a fixed-function array; may be NULL. */
const char *plan_slot_name(const struct program *program, unsigned slot);
void plans_free(struct vertex_array *array);

#endif
