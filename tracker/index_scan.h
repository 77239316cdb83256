/* Loops over index data. Pure functions. */
#ifndef TRACKER_INDEX_SCAN_H
#define TRACKER_INDEX_SCAN_H

#include "tracker/use.h"

/* min > max when every index restarts the primitive. */
struct index_bounds {
    uint32_t min, max;
};

struct index_bounds index_scan(const void *indices, uint32_t count, struct index_format format);
/* Sets the bit of each named vertex, counting from `min`, among the first `span`. Returns whether all are. */
bool index_mark(const void *indices, uint32_t count, struct index_format format, uint32_t min, uint64_t span,
                uint8_t *mask);

#endif
