#include "tracker/base/range_set.h"
#include "tracker/base/names.h"

/* The index of the first range that ends past `offset`. */
static uint32_t first_past(const struct range_set *set, uint64_t offset)
{
    uint32_t low = 0, high = set->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (set->ranges[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts `count` ranges in the place of those from `first` up to `end`. */
static void splice(struct range_set *set, uint32_t first, uint32_t end, const struct range *ranges,
                   uint32_t count)
{
    if (!ARRAY_RESERVE(set->ranges, set->capacity, set->count - (end - first) + count))
        count = end - first;
    if (first + count != end)
        memmove(set->ranges + first + count, set->ranges + end, (set->count - end) * sizeof *ranges);
    for (uint32_t i = 0; i < count; i++)
        set->ranges[first + i] = ranges[i];
    set->count += count - (end - first);
}

void range_set_add(struct range_set *set, struct range range)
{
    if (range_empty(range))
        return;
    uint32_t first = range.begin ? first_past(set, range.begin - 1) : 0, end = first;
    while (end < set->count && set->ranges[end].begin <= range.end)
        range = range_hull(range, set->ranges[end++]);
    splice(set, first, end, &range, 1);
}

void range_set_remove(struct range_set *set, struct range range)
{
    uint32_t first = first_past(set, range.begin), end = first, count = 0;
    while (end < set->count && set->ranges[end].begin < range.end)
        end++;
    if (first == end || range_empty(range))
        return;
    struct range rests[2];
    if (set->ranges[first].begin < range.begin)
        rests[count++] = (struct range){set->ranges[first].begin, range.begin};
    if (set->ranges[end - 1].end > range.end)
        rests[count++] = (struct range){range.end, set->ranges[end - 1].end};
    splice(set, first, end, rests, count);
}

struct range range_set_first(const struct range_set *set, struct range range)
{
    uint32_t first = first_past(set, range.begin);
    return first < set->count ? range_clip(set->ranges[first], range) : (struct range){0};
}

void range_set_free(struct range_set *set)
{
    ARRAY_FREE(set->ranges, set->capacity);
    *set = (struct range_set){0};
}
