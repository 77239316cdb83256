#include "tracker/access/changes.h"

/* The index of the first change that ends past `offset`. */
static uint32_t first_past(const struct author *author, uint64_t offset)
{
    uint32_t low = 0, high = author->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (author->changes[middle].range.end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void append(struct author *list, struct change change, struct range part)
{
    change.range = part;
    if (!range_empty(part) && ARRAY_RESERVE(list->changes, list->capacity, list->count + 1))
        list->changes[list->count++] = change;
}

/* The next stretch that a piece writes; with `whole_elements`, gaps inside and between elements are part of
 * it. */
static struct range next_stretch(struct footprint footprint, uint64_t offset, bool whole_elements)
{
    const struct piece *piece = footprint.pieces;
    struct range all = piece_range(piece);
    if (offset >= all.end)
        return (struct range){0};
    if (!footprint.shape)
        return footprint_next_dense(footprint, offset);
    if (!whole_elements) {
        struct place place;
        offset = footprint_next_byte(footprint, offset, &place);
        return (struct range){
            offset, offset < all.end ? place.element_begin + place.field->offset + place.field->size : 0};
    }
    uint64_t stride = footprint.shape->stride, count = piece_elements(piece, footprint.shape),
             first = (offset - all.begin + stride - 1) / stride, end;
    while (piece->mask && first < count && !(piece->mask[first / 8] >> first % 8 & 1))
        first++;
    for (end = piece->mask ? first : count; end < count && piece->mask[end / 8] >> end % 8 & 1;)
        end++;
    return (struct range){all.begin + first * stride, all.begin + end * stride};
}

/* Lays a footprint over the author's changes in one pass. Without a `change` it erases them. */
static void paint(struct author *author, struct footprint footprint, const struct change *change)
{
    struct author fresh = {0};
    uint64_t done = 0;
    uint32_t first = first_past(author, footprint.pieces->begin), end = first;
    bool whole_elements =
        footprint.shape && footprint.pieces->repeat == 1 && (footprint.shape->dense || author->key.shape);
    for (struct range stretch; !range_empty(
             stretch = next_stretch(footprint, greater(done, footprint.pieces->begin), whole_elements));
         done = stretch.end) {
        for (; end < author->count && author->changes[end].range.begin < stretch.end; end++) {
            struct change old = author->changes[end];
            append(&fresh, old, range_clip(old.range, (struct range){done, stretch.begin}));
            if (old.range.end > stretch.end)
                break;
        }
        if (change)
            append(&fresh, *change, stretch);
    }
    if (end < author->count && author->changes[end].range.begin < done) {
        append(&fresh, author->changes[end], (struct range){done, author->changes[end].range.end});
        end++;
    }
    uint32_t count = author->count - (end - first) + fresh.count;
    if (count && ARRAY_RESERVE(author->changes, author->capacity, count)) {
        if (count != author->count)
            memmove(author->changes + first + fresh.count, author->changes + end,
                    (author->count - end) * sizeof *change);
        for (uint32_t i = 0; i < fresh.count; i++)
            author->changes[first + i] = fresh.changes[i];
    } else {
        count = 0;
    }
    author->count = count;
    ARRAY_FREE(fresh.changes, fresh.capacity);
}

void changes_add(struct changes *changes, struct command *command, const struct item *item)
{
    const struct shape *shape = item->shape;
    bool gaps = shape && !shape->dense && item->piece->repeat == 1 && item->piece->length > shape->width;
    struct author_key key = {
        command->timeline, command_stack(command), command->call.name,
        item->expression,  gaps ? shape : NULL,    gaps ? item->piece->begin % shape->stride : 0,
        item->role,        item->stages,           item_is_only_atomic(item),
        item->likely};
    struct author **link = &changes->authors, *author;
    while ((author = *link) && memcmp(&author->key, &key, sizeof key) != 0)
        link = &author->next;
    if (author)
        *link = author->next;
    else
        author = host_alloc(sizeof *author);
    author->key = key;
    author->latest = command->timeline->now.command;
    LL_PREPEND(changes->authors, author);
    paint(author, (struct footprint){shape, item->piece, 1},
          &(struct change){{0},
                           author->latest,
                           command->timeline->now.frame,
                           command_program(command),
                           item->knowledge == WATCHED});
}

static void drop(struct author **link)
{
    struct author *author = *link;
    *link = author->next;
    ARRAY_FREE(author->changes, author->capacity);
    host_free(author, sizeof *author);
}

void changes_remove(struct changes *changes, struct range range)
{
    struct piece piece = piece_of(range);
    for (struct author **link = &changes->authors; *link;) {
        paint(*link, (struct footprint){NULL, &piece, 1}, NULL);
        if ((*link)->count)
            link = &(*link)->next;
        else
            drop(link);
    }
}

/* The first byte of `range` that both use, or UINT64_MAX. */
static uint64_t first_common(struct footprint a, struct footprint b, struct range range)
{
    struct place place;
    /* Two patterns that have not met within a common period never will. */
    if (!b.pieces->mask && b.pieces->repeat == 1)
        range.end =
            lesser(range.end, range.begin + 2 * (uint64_t)shape_stride(a.shape) * shape_stride(b.shape) +
                                  (b.shape ? b.shape->width : 0));
    for (uint64_t at = range.begin; (at = footprint_next_byte(a, at, &place)) < range.end;) {
        uint64_t other = footprint_next_byte(b, at, &place);
        if (other == at)
            return at;
        at = other;
    }
    return UINT64_MAX;
}

const struct change *changes_find(const struct author *author, uint64_t after, const struct item *item,
                                  struct range *common)
{
    const struct shape *shape = author->key.shape;
    struct range range = piece_range(item->piece);
    for (uint32_t i = first_past(author, range.begin);
         i < author->count && author->changes[i].range.begin < range.end; i++) {
        const struct change *change = &author->changes[i];
        if (change->command <= after)
            continue;
        uint64_t begin =
            change->range.begin - (shape ? (change->range.begin - author->key.phase) % shape->stride : 0);
        struct piece piece = piece_of((struct range){begin, change->range.end + (shape ? shape->width : 0)});
        *common = range_clip(change->range, range);
        common->begin = first_common((struct footprint){shape, &piece, 1},
                                     (struct footprint){item->shape, item->piece, 1}, *common);
        if (common->begin < common->end)
            return change;
    }
    return NULL;
}

void changes_free(void *changes)
{
    while (((struct changes *)changes)->authors)
        drop(&((struct changes *)changes)->authors);
    host_free(changes, sizeof(struct changes));
}
