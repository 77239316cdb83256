/* Footprints: exactly which bytes of a buffer something uses. Pure functions. */
#ifndef TRACKER_ACCESS_PIECE_H
#define TRACKER_ACCESS_PIECE_H

#include "tracker/state/shape.h"

/* `repeat` runs of `length` bytes, `period` apart; each run is a row of elements. */
struct piece {
    uint64_t begin, length;
    uint32_t period, repeat;
    uint32_t first; /* the number of the first element, such as a vertex */
    /* An indexed draw uses only some elements. They are worked out into `mask`, one bit each, when that
     * matters or before the indices are lost (memory/contents.h). No mask means all of them. */
    uint32_t index_count;
    uint64_t index_offset;
    uint8_t *mask;
    bool resolved;
    bool same_first; /* each run numbers its elements from `first` again */
};

/* Pieces in order, disjoint, and resolved wherever they are asked about. */
struct footprint {
    const struct shape *shape; /* NULL where an element is a byte */
    const struct piece *pieces;
    uint32_t count;
};

/* Where a byte lies in a footprint. */
struct place {
    const struct field *field; /* NULL without a shape */
    uint64_t element_begin;
    uint64_t element, first, last; /* numbers of this element and of its run's ends */
};

static inline struct range piece_range(const struct piece *piece)
{
    return (struct range){piece->begin,
                          piece->begin + (uint64_t)piece->period * (piece->repeat - 1) + piece->length};
}

static inline bool piece_is_solid(const struct piece *piece)
{
    return piece->repeat == 1 || piece->period == piece->length;
}

static inline struct piece piece_of(struct range range)
{
    return (struct piece){.begin = range.begin, .length = range_size(range), .repeat = 1};
}

/* The last element may be shorter than the stride, or longer where elements overlap. */
static inline uint64_t piece_elements(const struct piece *piece, const struct shape *shape)
{
    return shape ? (piece->length - lesser(shape->width, piece->length)) / shape->stride + 1 : piece->length;
}

/* Turns the piece of element 0 into that of `count` elements from `first`. */
static ALWAYS_INLINE void piece_select(struct piece *piece, uint32_t stride, int64_t first, uint64_t count)
{
    if (LIKELY((uint64_t)first <= INT32_MAX && count - 1 <= INT32_MAX)) { /* too small to wrap round */
        piece->begin += (uint64_t)first * stride;
        piece->length += (count - 1) * stride;
    } else {
        /* A negative base vertex is legal where the source's offset makes up for it. */
        uint64_t back = first < 0 ? offset_add(0, -(uint64_t)first, stride) : UINT64_MAX;
        piece->begin = back <= piece->begin ? piece->begin - back : offset_add(piece->begin, first, stride);
        piece->length = count ? offset_add(piece->length, count - 1, stride) : 0;
    }
    piece->first = first;
}

size_t piece_mask_size(const struct piece *piece, const struct shape *shape);

/* The first piece that ends past `offset`. */
uint32_t footprint_search(struct footprint footprint, uint64_t offset);
/* The first byte at or after `offset` that is really used, or UINT64_MAX; `place` describes it. */
uint64_t footprint_next_byte(struct footprint footprint, uint64_t offset, struct place *place);
/* The first run that ends past `offset`, which must be before the footprint's end. */
struct range footprint_next_run(struct footprint footprint, uint64_t offset);
/* The first stretch at or after `offset` of which every byte is used; empty when there is none. */
struct range footprint_next_dense(struct footprint footprint, uint64_t offset);

static inline bool footprint_has(struct footprint footprint, uint64_t offset)
{
    struct place place;
    return footprint_next_byte(footprint, offset, &place) == offset;
}

#endif
