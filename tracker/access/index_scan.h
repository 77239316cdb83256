/* Loops over index data. Pure functions. */
#ifndef TRACKER_ACCESS_INDEX_SCAN_H
#define TRACKER_ACCESS_INDEX_SCAN_H

#include "tracker/base/base.h"

#define NO_RESTART UINT64_MAX

struct index_format {
    uint64_t size;    /* bytes for each index */
    uint64_t restart; /* the index that restarts the primitive */
};

static inline bool index_format_equal(struct index_format a, struct index_format b)
{
    return a.size == b.size && a.restart == b.restart;
}

/* min > max when every index restarts the primitive. */
struct index_bounds {
    uint32_t min, max;
};

uint32_t index_at(const uint8_t *indices, size_t i, uint32_t size);
struct index_bounds index_scan(const void *indices, uint32_t count, struct index_format format);
/* Sets the bit of each named vertex, counting from `min`, among the first `span`. Returns whether all are. */
bool index_mark(const void *indices, uint32_t count, struct index_format format, uint32_t min, uint64_t span,
                uint8_t *mask);

#endif
