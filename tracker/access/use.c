#include "tracker/access/use.h"

enum { FIRST_PIECES = 4, MAX_PIECES = 256 };

void use_init(struct use *use, const struct access *access)
{
    use->buffer = access->buffer;
    use->origin = access->origin;
    use->range = piece_range(&access->piece);
    use->bytes = access->origin.flags & USE_CLEARED ? 0 : range_size(use->range);
    use->only_piece = access->piece;
    use->pieces = &use->only_piece;
    use->piece_count = 1;
    use->piece_capacity = use->repeats = use->barrier = 0;
    use->hashed = use->indexed = use->protected = false;
    use->trapped = NULL;
    use->prev_indexed = NULL;
    if (access->piece.index_count && access->index_buffer) {
        buffer_hold(&use->index_buffer, access->index_buffer);
        use->index_format = access->index_format;
        use->index_version = access->index_buffer->version;
    }
}

/* Folds a run into the last piece when it is of the same length and at the same distance. */
static ALWAYS_INLINE bool continue_piece(struct use *use, const struct piece *piece, uint64_t end)
{
    if (piece->repeat != 1 || piece->index_count || piece->mask)
        return false;
    struct piece *last = &use->pieces[use->piece_count - 1];
    uint64_t distance = end - use->range.end;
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

ALWAYS_INLINE bool use_append(struct use *use, const struct piece *piece, struct range range)
{
    if (!continue_piece(use, piece, range.end)) {
        if (UNLIKELY(use->piece_count >= use->piece_capacity) && !make_room(use))
            return false;
        use->pieces[use->piece_count++] = *piece;
    }
    use->range.end = range.end;
    use->bytes += range.end - range.begin;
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

void use_release(struct use *use)
{
    for (struct piece *piece = use->pieces; piece < use->pieces + use->piece_count; piece++)
        if (piece->mask)
            host_free(piece->mask, piece_mask_size(piece, use->origin.shape));
    if (use->piece_capacity)
        ARRAY_FREE(use->pieces, use->piece_capacity);
}
