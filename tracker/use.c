#include "tracker/use.h"
#include "tracker/indices.h"
#include "tracker/state/group.h"

enum { FIRST_PIECES = 4, MAX_PIECES = 256 };

void shape_finish(struct shape *shape)
{
    uint32_t covered = shape->width = 0;
    for (const struct field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        if (field->offset <= covered)
            covered = greater(covered, field->offset + field->size);
        shape->width = greater(shape->width, field->offset + field->size);
    }
    shape->dense = covered >= shape->stride;
}

size_t piece_mask_size(const struct piece *piece, const struct shape *shape)
{
    enum { MOST_ROUNDED = 8192 }; /* a small mask has room to widen */
    size_t size = piece_elements(piece, shape) / 8 + 1;
    return size > MOST_ROUNDED ? size : 2U << (31 - __builtin_clz((size - 1) | 1));
}

struct use *use_create(struct group *group, const struct access *access)
{
    struct use *use = group->spare_uses;
    if (use)
        group->spare_uses = use->next;
    else
        use = host_alloc(sizeof *use);
    use->range = piece_range(&access->piece);
    use->reuses = 0;
    use->origin = access->origin;
    use->only_piece = access->piece;
    use->pieces = use->last_piece = &use->only_piece;
    use->piece_count = 1;
    use->piece_capacity = 0;
    use->bytes = range_size(use->range);
    use->serial = ++group->serial;
    use->index_buffer = NULL;
    use->barrier_step = 0;
    use->stack_end = UINT64_MAX;
    use->needs_barrier = use->confirming = use->armed = use->trapped = false;
    if (access->piece.index_count)
        indices_attach(use, access->index_buffer, access->index_format);
    return use;
}

/* Folds a run into the last piece when it keeps that piece's rhythm. */
static ALWAYS_INLINE bool continue_piece(struct use *use, const struct piece *piece)
{
    if (piece->repeat != 1 || piece->index_count || piece->mask)
        return false;
    struct piece *last = use->last_piece;
    uint64_t distance = piece->begin + piece->length - use->range.end;
    uint64_t numbered = (uint64_t)(piece->first - last->first) * shape_stride(use->origin.shape);
    if (last->length != piece->length || (numbered && numbered != piece->begin - last->begin))
        return false;
    if (LIKELY(last->repeat > 1) ? distance != last->period || last->same_first != !numbered
                                 : last->index_count || last->mask)
        return false;
    last->same_first = !numbered;
    last->period = distance;
    last->repeat++;
    return true;
}

static OUT_OF_LINE bool make_room(struct use *use)
{
    struct piece *pieces = use->piece_capacity ? use->pieces : NULL;
    if (use->piece_count == MAX_PIECES ||
        !ARRAY_RESERVE(pieces, use->piece_capacity, greater(use->piece_count + 1, FIRST_PIECES)) || !pieces)
        return false;
    if (use->piece_count == 1)
        pieces[0] = use->only_piece;
    use->pieces = pieces;
    return true;
}

ALWAYS_INLINE bool use_append(struct use *use, const struct piece *piece)
{
    if (!continue_piece(use, piece)) {
        if (UNLIKELY(use->piece_count >= use->piece_capacity) && !make_room(use))
            return false;
        *(use->last_piece = &use->pieces[use->piece_count++]) = PIECE_COPY(piece);
    }
    use->range.end = piece_range(piece).end;
    use->bytes += use->range.end - piece->begin;
    return true;
}

bool use_widen(struct use *use, struct range range)
{
    struct piece *piece = use->pieces, wider = piece_of((struct range){piece->begin, range.end});
    size_t old_size = piece_mask_size(piece, NULL), size = piece_mask_size(&wider, NULL);
    if (UNLIKELY(!piece->mask || size != old_size)) {
        uint8_t *mask = host_try_alloc(size);
        if (!mask)
            return false;
        if (piece->mask) {
            memcpy(mask, piece->mask, old_size);
        } else {
            memset(mask, UINT8_MAX, piece->length / 8);
            mask[piece->length / 8] = (1U << piece->length % 8) - 1;
        }
        host_free(piece->mask, old_size);
        piece->mask = mask;
    }
    piece->length = wider.length;
    use->range.end = range.end;
    use->bytes += range_size(range);
    return true;
}

void use_free(struct group *group, struct use *use)
{
    if (use->index_buffer)
        indices_detach(use);
    for (struct piece *piece = use->pieces; piece < use->pieces + use->piece_count; piece++)
        if (piece->mask)
            host_free(piece->mask, piece_mask_size(piece, use->origin.shape));
    if (use->piece_capacity)
        ARRAY_FREE(use->pieces, use->piece_capacity);
    use->buffer = NULL;
    use->next = group->spare_uses;
    group->spare_uses = use;
}

void use_free_spares(struct group *group)
{
    while (group->spare_uses) {
        struct use *use = group->spare_uses;
        group->spare_uses = use->next;
        host_free(use, sizeof *use);
    }
}

static struct piece *first_piece_past(const struct use *use, uint64_t offset)
{
    uint32_t low = 0, high = use->piece_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (piece_range(&use->pieces[middle]).end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return use->pieces + low;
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

struct range use_next_run(const struct use *use, uint64_t offset)
{
    return run_at(first_piece_past(use, offset), offset);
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
        *place = (struct place){piece, field, begin, first + element, first, first + last};
        return found;
    }
    return UINT64_MAX;
}

uint64_t use_next_byte(struct use *use, uint64_t offset, struct place *place)
{
    for (struct piece *piece = first_piece_past(use, offset); piece < use->pieces + use->piece_count;
         piece++) {
        if (piece->index_count && !piece->resolved)
            indices_resolve(use, piece);
        while (offset < piece_range(piece).end) {
            struct range run = run_at(piece, offset);
            uint64_t found = run_next_byte(piece, use->origin.shape, run, offset, place);
            if (found != UINT64_MAX)
                return found;
            offset = run.end;
        }
    }
    return UINT64_MAX;
}

struct range use_next_dense(struct use *use, uint64_t offset)
{
    struct range dense = {0};
    if (use->origin.shape && !use->origin.shape->dense)
        return dense;
    for (struct piece *piece = first_piece_past(use, offset); piece < use->pieces + use->piece_count;
         piece++) {
        if (piece->index_count && !piece->resolved)
            indices_resolve(use, piece);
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
