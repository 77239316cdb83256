#include "tracker/access/piece.h"

size_t piece_mask_size(const struct piece *piece, const struct shape *shape)
{
    enum { MOST_ROUNDED = 8192 }; /* a small mask has room to widen */
    size_t size = piece_elements(piece, shape) / 8 + 1;
    return size > MOST_ROUNDED ? size : 2U << (31 - __builtin_clz((size - 1) | 1));
}

uint32_t footprint_search(struct footprint footprint, uint64_t offset)
{
    uint32_t low = 0, high = footprint.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (piece_range(&footprint.pieces[middle]).end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The run of a piece that holds `offset`, or else the next one; `offset` is before the piece's end. */
static struct range run_at(const struct piece *piece, uint64_t offset)
{
    uint64_t begin = piece->begin;
    if (piece->repeat > 1 && offset > begin) {
        begin += (offset - begin) / piece->period * piece->period;
        if (offset >= begin + piece->length)
            begin += piece->period;
    }
    return (struct range){begin, begin + piece->length};
}

struct range footprint_next_run(struct footprint footprint, uint64_t offset)
{
    return run_at(&footprint.pieces[footprint_search(footprint, offset)], offset);
}

/* The field that holds the first used byte at or after `inside` of an element. */
static const struct field *field_from(const struct shape *shape, uint64_t inside)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->field_count; field++)
        if (inside < (uint64_t)field->offset + field->size)
            return field;
    return NULL;
}

static uint64_t run_next_byte(const struct piece *piece, const struct shape *shape, struct range run,
                              uint64_t offset, struct place *place)
{
    uint64_t stride = shape_stride(shape), last = piece_elements(piece, shape) - 1;
    /* Where elements overlap, an earlier one may still hold the byte. */
    uint64_t overhang = shape && shape->width > stride ? shape->width - stride : 0;
    uint64_t inside = greater(offset, run.begin + overhang) - run.begin - overhang;
    for (uint64_t element = lesser(inside / stride, last); element <= last; element++) {
        if (piece->mask && !(piece->mask[element / 8] >> element % 8 & 1))
            continue;
        uint64_t begin = run.begin + element * stride, found = greater(offset, begin);
        const struct field *field = shape ? field_from(shape, found - begin) : NULL;
        if (field)
            found = greater(found, begin + field->offset);
        if ((shape && !field) || found >= run.end)
            continue;
        uint64_t first = piece->first + (piece->same_first ? 0 : (run.begin - piece->begin) / stride);
        *place = (struct place){field, begin, first + element, first, first + last};
        return found;
    }
    return UINT64_MAX;
}

uint64_t footprint_next_byte(struct footprint footprint, uint64_t offset, struct place *place)
{
    for (uint32_t i = footprint_search(footprint, offset); i < footprint.count; i++)
        while (offset < piece_range(&footprint.pieces[i]).end) {
            struct range run = run_at(&footprint.pieces[i], offset);
            uint64_t found = run_next_byte(&footprint.pieces[i], footprint.shape, run, offset, place);
            if (found != UINT64_MAX)
                return found;
            offset = run.end;
        }
    return UINT64_MAX;
}

struct range footprint_next_dense(struct footprint footprint, uint64_t offset)
{
    struct range dense = {0};
    if (footprint.shape && !footprint.shape->dense)
        return dense;
    for (uint32_t i = footprint_search(footprint, offset); i < footprint.count; i++) {
        const struct piece *piece = &footprint.pieces[i];
        bool solid = piece_is_solid(piece);
        struct range part = solid ? piece_range(piece) : run_at(piece, offset);
        if (piece->mask && range_empty(dense))
            continue;
        if (piece->mask || (!range_empty(dense) && part.begin != dense.end))
            break;
        dense = range_hull(dense, (struct range){greater(part.begin, offset), part.end});
        if (!solid)
            break;
    }
    return dense;
}
