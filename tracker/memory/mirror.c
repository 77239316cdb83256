#include "tracker/memory/mirror.h"
#include "tracker/memory/change_mask.h"
#include "tracker/memory/pages.h"

enum { BLOCK = 4096 };
static const uint8_t zeros[BLOCK];

bool mirror_create(struct buffer *buffer)
{
    if (!buffer->monitor->mirror)
        buffer->monitor->mirror = host_try_alloc(buffer->size);
    return buffer->monitor->mirror;
}

void mirror_free(struct buffer *buffer)
{
    if (!buffer->monitor->mirror)
        return;
    host_free(buffer->monitor->mirror, buffer->size);
    buffer->monitor->mirror = NULL;
}

/* Takes the first stretch that is compared off the front of `rest`. */
static inline bool next_part(const struct buffer *buffer, struct range *rest, struct range *part)
{
    struct view *view = buffer->view;
    for (unsigned i = 0; view && i < view->window_count; i++) {
        *part = range_clip(*rest, view->windows[i]);
        if (UNLIKELY(view->pages) && !range_empty(*part))
            *part = pages_first_compared(view, *part);
        if (!range_empty(*part)) {
            rest->begin = part->end;
            return true;
        }
    }
    return false;
}

void mirror_refresh(struct buffer *buffer, struct range range)
{
    for (struct range part; next_part(buffer, &range, &part);)
        memcpy(buffer->monitor->mirror + part.begin, buffer->view->base + part.begin, range_size(part));
}

void mirror_take_baseline(struct buffer *buffer, struct range range)
{
    for (struct range part; next_part(buffer, &range, &part);)
        for (uint64_t at = part.begin; at < part.end; at += BLOCK) {
            size_t size = lesser(BLOCK, part.end - at);
            /* In this order, a fresh page of the mirror faults once and not for a load as well. */
            if (memcmp(buffer->view->base + at, zeros, size) != 0 ||
                memcmp(buffer->monitor->mirror + at, zeros, size) != 0)
                memcpy(buffer->monitor->mirror + at, buffer->view->base + at, size);
        }
}

/* How many bytes are equal at the front, or at the back. */
static size_t equal_prefix(const uint8_t *a, const uint8_t *b, size_t size)
{
    size_t count = 0;
    while (size - count > BLOCK && !memcmp(a + count, b + count, BLOCK))
        count += BLOCK;
    if (size - count <= BLOCK && !memcmp(a + count, b + count, size - count))
        return size;
    while (size - count >= 8 && load_word(a + count) == load_word(b + count))
        count += 8;
    while (count < size && a[count] == b[count])
        count++;
    return count;
}

static size_t equal_suffix(const uint8_t *a, const uint8_t *b, size_t size)
{
    size_t left = size;
    while (left >= BLOCK && !memcmp(a + left - BLOCK, b + left - BLOCK, BLOCK))
        left -= BLOCK;
    while (left >= 8 && load_word(a + left - 8) == load_word(b + left - 8))
        left -= 8;
    while (left && a[left - 1] == b[left - 1])
        left--;
    return size - left;
}

uint64_t mirror_first_change(const struct buffer *buffer, struct range range)
{
    for (struct range part; next_part(buffer, &range, &part);) {
        uint64_t at = part.begin + equal_prefix(buffer->monitor->mirror + part.begin,
                                                buffer->view->base + part.begin, range_size(part));
        if (at < part.end)
            return at;
    }
    return UINT64_MAX;
}

struct range mirror_changed_run(const struct buffer *buffer, const struct piece *piece)
{
    const uint8_t *old = buffer->monitor->mirror, *new = buffer->view->base;
    struct range rest = piece_range(piece), part = {0}, run = {piece->begin, piece->begin + piece->length};
    for (uint32_t left = piece->repeat; left--; run.begin += piece->period, run.end += piece->period) {
        if (UNLIKELY(run.begin >= part.end) && !next_part(buffer, &rest, &part))
            break;
        if (LIKELY(range_contains(part, run)) ? memcmp(old + run.begin, new + run.begin, piece->length) != 0
                                              : mirror_first_change(buffer, run) != UINT64_MAX)
            return run;
    }
    return (struct range){0};
}

uint64_t mirror_last_change(const struct buffer *buffer, struct range range)
{
    uint64_t last = UINT64_MAX;
    for (struct range part; next_part(buffer, &range, &part);) {
        uint64_t end = part.end - equal_suffix(buffer->monitor->mirror + part.begin,
                                               buffer->view->base + part.begin, range_size(part));
        if (end > part.begin)
            last = end - 1;
    }
    return last;
}

struct range mirror_changes(const struct buffer *buffer, struct range range)
{
    uint64_t first = mirror_first_change(buffer, range);
    if (LIKELY(first == UINT64_MAX))
        return (struct range){0};
    return (struct range){first, mirror_last_change(buffer, (struct range){first, range.end}) + 1};
}

bool mirror_take_changes(struct buffer *buffer, struct range range, uint8_t *mask, uint64_t origin)
{
    uint8_t *old = buffer->monitor->mirror + origin;
    const uint8_t *new = buffer->view->base + origin;
    uint64_t size = range_size(range), compared = 0;
    bool all = true;
    for (struct range part; next_part(buffer, &range, &part); compared += range_size(part))
        all &= change_mask_take(old, new, (struct range){part.begin - origin, part.end - origin}, mask);
    return all && compared == size;
}

struct range mirror_nonzero(const struct buffer *buffer, struct range range)
{
    const uint8_t *mirror = buffer->monitor->mirror;
    size_t size, equal;
    do {
        size = lesser(BLOCK, range_size(range));
        range.begin += equal = equal_prefix(mirror + range.begin, zeros, size);
    } while (size && equal == size);
    do {
        size = lesser(BLOCK, range_size(range));
        range.end -= equal = equal_suffix(mirror + range.end - size, zeros, size);
    } while (size && equal == size);
    return range;
}
