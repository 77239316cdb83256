#include "tracker/overlap.h"
#include "tracker/compare.h"
#include "tracker/finding.h"
#include "tracker/flight.h"
#include "tracker/lanes.h"
#include "tracker/mirror.h"

/* This many overlapping uses keep their footprint, so that their next issue finds them. */
enum { UNTRIMMED = 2 };

static bool is_plain(const struct use *use)
{
    return use->piece_count == 1 && use->pieces->repeat == 1 && !use->pieces->mask &&
           !use->pieces->index_count;
}

/* Whether `use` holds all the bytes of `old` at least as long and as firmly, so that `old` can go. */
static bool supersedes(const struct use *use, const struct use *old)
{
    const struct shape *shape = use->origin.shape;
    if (old->batch->timeline != use->batch->timeline || old->armed || old->needs_barrier || !is_plain(use) ||
        old->origin.flags != use->origin.flags || !range_contains(use->range, old->range))
        return false;
    return !shape || shape->dense ||
           (old->origin.shape == shape && old->piece_count == 1 && old->pieces->repeat == 1 &&
            (old->range.begin - use->range.begin) % shape->stride == 0);
}

/* Folds the uses under the first byte of `use` into one that is only likely, which bounds a buffer's state.
 */
static void blur(struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct timeline *timeline = use->batch->timeline;
    struct range hull = {0};
    struct use newest = {0};
    FOR_EACH_USE (old, &buffer->flight->tree, ((struct range){use->range.begin, use->range.begin + 1})) {
        if (old == use || old->batch->timeline != timeline || use_is_shadow(old))
            continue;
        compare_use(old);
        if (old->origin.role < ROLE_STORAGE && !(old->origin.flags & USE_WHOLE)) {
            hull = range_hull(hull, old->range);
            if (old->serial > newest.serial) {
                newest = *old;
                newest.compared = old->batch->moment;
            }
        }
        flight_remove(old);
    }
    host_unchecked(UNCHECKED_OVERFLOW);
    if (range_empty(hull))
        return;
    compare_range(buffer, hull);
    struct access access = {.origin = newest.origin, .piece = piece_of(hull)};
    access.origin.shape = NULL;
    access.origin.flags = USE_INFERRED;
    flight_insert(timeline, newest.compared, buffer, &access, newest.stack);
}

/* Cuts the end that `use` covers off an older use by the same command. */
static bool trim(const struct use *use, struct use *old)
{
    const struct shape *shape = use->origin.shape;
    uint32_t stride = shape_stride(shape);
    if (!is_plain(use) || !is_plain(old) || old->armed || !origin_equal(&use->origin, &old->origin) ||
        use->origin.flags || old->batch->timeline != use->batch->timeline ||
        (shape && shape->width != stride) || old->range.begin >= use->range.begin ||
        old->range.end > use->range.end || (use->range.begin - old->range.begin) % stride)
        return false;
    struct flight *flight = old->buffer->flight;
    use_tree_remove(&flight->tree, old);
    flight->bytes -= old->range.end - use->range.begin;
    old->bytes = old->pieces->length = use->range.begin - old->range.begin;
    old->range.end = use->range.begin;
    use_tree_insert(&flight->tree, old);
    return true;
}

void overlap_thin_out(struct use *use)
{
    unsigned depth = 0, overlaps = 0;
    FOR_EACH_USE (old, &use->buffer->flight->tree, use->range) {
        if (old == use)
            continue;
        if (supersedes(use, old))
            flight_remove(old);
        else if (++overlaps <= UNTRIMMED || !trim(use, old))
            depth += old->range.begin <= use->range.begin && !use_is_shadow(old);
    }
    if (depth > MAX_DEPTH)
        blur(use);
}

OUT_OF_LINE bool overlap_make_way(struct buffer *buffer, struct range range)
{
    FOR_EACH_USE (use, &buffer->flight->tree, range) {
        if (use->origin.flags || !finding_is_common(use, compare_rule(use, use->compared, ACCESS_STORE)))
            continue;
        if (use->piece_count == 1 && use->pieces->repeat == 1)
            compare_use(use);
        else if (mirror_first_change(buffer, range) != UINT64_MAX)
            finding_race(use, compare_rule(use, use->compared, ACCESS_STORE), range, NULL);
        flight_remove(use);
    }
    return lanes_is_free(buffer, range);
}
