#include "tracker/lanes.h"

enum { GAPS = 4, HOLES = 2, STRETCHES = GAPS + HOLES, OPEN_USES = 8, MAX_USE_SPAN = 1 << 24 };

/* The gaps and the open uses are kept newest first; NULL ends the uses. */
struct lanes {
    struct range stretches[STRETCHES];
    struct use *open[OPEN_USES + 1];
    unsigned next_hole;
};

static struct lanes *obtain_lanes(struct buffer *buffer)
{
    if (!buffer->flight->lanes)
        buffer->flight->lanes = host_alloc(sizeof(struct lanes));
    return buffer->flight->lanes;
}

void lanes_free(struct buffer *buffer)
{
    host_free(buffer->flight->lanes, sizeof(struct lanes));
    buffer->flight->lanes = NULL;
}

void lanes_reset(struct buffer *buffer)
{
    if (buffer->flight->lanes)
        memset(buffer->flight->lanes, 0, sizeof(struct lanes));
}

ALWAYS_INLINE struct range *lanes_stretch(const struct buffer *buffer, struct range range)
{
    struct lanes *lanes = buffer->flight->lanes;
    if (UNLIKELY(!lanes))
        return NULL;
#pragma GCC unroll 6
    for (struct range *stretch = lanes->stretches; stretch < lanes->stretches + STRETCHES; stretch++)
        if (LIKELY(range_contains(*stretch, range)))
            return stretch;
    return NULL;
}

static ALWAYS_INLINE void take(struct lanes *lanes, struct range *stretch, struct range range)
{
    uint64_t begin = stretch->begin;
    stretch->begin = range.end;
    if (begin < range.begin)
        lanes->stretches[GAPS + lanes->next_hole++ % HOLES] = (struct range){begin, range.begin};
}

void lanes_occupy(struct buffer *buffer, struct range range)
{
    struct lanes *lanes = buffer->flight->lanes;
    for (size_t i = 0; lanes && i < STRETCHES; i++)
        if (range_overlaps(lanes->stretches[i], range))
            take(lanes, &lanes->stretches[i], range);
}

static OUT_OF_LINE bool search_gap(struct buffer *buffer, struct range range)
{
    struct range gap = {range.begin, buffer->size};
    for (struct use *use = use_tree_first(&buffer->flight->tree, range); use; use = use_tree_next(use, range))
        if ((gap.end = lesser(gap.end, use_next_run(use, range.begin).begin)) < range.end)
            return false;
    const struct use *next = use_tree_from(&buffer->flight->tree, range.end);
    gap.end = next ? lesser(gap.end, next->range.begin) : gap.end;

    /* It replaces what it overlaps, or else a gap that is used up, or else the oldest. */
    struct range *stretches = obtain_lanes(buffer)->stretches;
    size_t replaced = GAPS - 1;
    for (size_t i = STRETCHES; i--;) {
        if (range_overlaps(stretches[i], gap))
            stretches[i].end = gap.begin;
        if (i < GAPS && range_empty(stretches[i]))
            replaced = i;
    }
    memmove(stretches + 1, stretches, replaced * sizeof gap);
    stretches[0] = gap;
    return true;
}

bool lanes_is_free(struct buffer *buffer, struct range range)
{
    return lanes_stretch(buffer, range) || search_gap(buffer, range);
}

void lanes_open(struct use *use)
{
    struct use **open = obtain_lanes(use->buffer)->open;
    memmove((void *)(open + 1), (void *)open, (OPEN_USES - 1) * sizeof(struct use *));
    open[0] = use;
}

void lanes_close(const struct use *use)
{
    struct lanes *lanes = use->buffer->flight->lanes;
    for (size_t i = 0; lanes && lanes->open[i]; i++)
        if (lanes->open[i] == use) {
            memmove((void *)&lanes->open[i], (void *)&lanes->open[i + 1],
                    (OPEN_USES - i) * sizeof(struct use *));
            return;
        }
}

void lanes_close_all(struct buffer *buffer)
{
    if (buffer->flight->lanes)
        memset((void *)buffer->flight->lanes->open, 0, sizeof buffer->flight->lanes->open);
}

static ALWAYS_INLINE struct use *use_to_continue(const struct lanes *lanes, const struct timeline *timeline,
                                                 const struct access *access)
{
    for (struct use *const *open = lanes->open; LIKELY(*open); open++) {
        struct use *use = *open;
        if (LIKELY(access->piece.begin - use->range.end <= MAX_APPEND &&
                   origin_equal(&use->origin, &access->origin) && use->batch == timeline->open_batch &&
                   use_has_indices_of(use, access)))
            return use;
    }
    return NULL;
}

ALWAYS_INLINE struct range lanes_room(const struct use *use, const struct range *stretch)
{
    return (struct range){stretch->begin, lesser(stretch->end, use->range.begin + MAX_USE_SPAN)};
}

ALWAYS_INLINE struct use *lanes_append(struct buffer *buffer, const struct timeline *timeline,
                                       const struct access *access)
{
    struct lanes *lanes = buffer->flight->lanes;
    struct range range = piece_range(&access->piece), *stretch;
    struct use *use;
    if (UNLIKELY(range.end - range.begin > MAX_APPEND || !(stretch = lanes_stretch(buffer, range)) ||
                 !(use = use_to_continue(lanes, timeline, access))))
        return NULL;
    if (UNLIKELY(range.end > lanes_room(use, stretch).end || !use_append(use, &access->piece))) {
        lanes_close(use);
        return NULL;
    }
    use_tree_grew(use);
    take(lanes, stretch, range);
    buffer->flight->bytes += range.end - range.begin;
    return use;
}

struct use *lanes_widen(struct buffer *buffer, const struct timeline *timeline, const struct access *access,
                        const struct stack *stack)
{
    enum { MOST_BRIDGED = 1024 };
    struct range range = piece_range(&access->piece), *stretch = lanes_stretch(buffer, range);
    struct use *use = stretch ? use_to_continue(buffer->flight->lanes, timeline, access) : NULL;
    if (!use || use->range.end < stretch->begin || range.begin - use->range.end > MOST_BRIDGED ||
        range.end - use->range.begin >= MAX_APPEND)
        return NULL;
    if (use->stack != stack || !use_widen(use, range))
        return NULL;
    use_tree_grew(use);
    stretch->begin = range.end;
    buffer->flight->bytes += range_size(range);
    return use;
}
