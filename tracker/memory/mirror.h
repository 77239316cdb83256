/* The copy of mapped bytes that shows what the CPU has changed. Each function passes over whatever
 * cannot be or need not be compared: bytes outside the mapping's windows, and protected pages. */
#ifndef TRACKER_MEMORY_MIRROR_H
#define TRACKER_MEMORY_MIRROR_H

#include "tracker/memory/view.h"

/* False when memory ran out. */
bool mirror_create(struct buffer *buffer);
void mirror_free(struct buffer *buffer);

void mirror_refresh(struct buffer *buffer, struct range range);

/* The same for bytes that no use holds, in a mapping with no baseline. Such bytes lie on no guarded page. */
static inline void mirror_take_free(struct buffer *buffer, struct range range)
{
    const struct view *view = buffer->view;
    if (LIKELY(range_contains(view->windows[0], range)))
        memcpy(buffer->monitor->mirror + range.begin, view->base + range.begin, range.end - range.begin);
    else
        mirror_refresh(buffer, range);
}
/* The same, but it leaves the mirror's memory untouched wherever both sides are still zero. */
void mirror_take_baseline(struct buffer *buffer, struct range range);

/* Both sides are seldom in the cache. Call this for bytes that are about to be compared, and for those that a
 * stream will need next: they can arrive while the driver has the command. */
static inline void mirror_prefetch(const struct buffer *buffer, uint64_t offset, uint64_t size)
{
    enum { LINE = 64, MOST = 4096 };
    for (uint64_t end = lesser(offset + lesser(size, MOST), buffer->view->range.end); offset < end;
         offset += LINE) {
        __builtin_prefetch(buffer->monitor->mirror + offset, 1);
        __builtin_prefetch(buffer->view->base + offset, 1);
    }
}

/* The first changed byte, or UINT64_MAX. */
uint64_t mirror_first_change(const struct buffer *buffer, struct range range);
/* The first run of a piece that has changed, or an empty range. The bytes between runs do not count. */
struct range mirror_changed_run(const struct buffer *buffer, const struct piece *piece);
/* From the first changed byte to the last. */
struct range mirror_changes(const struct buffer *buffer, struct range range);
/* The last changed byte, or UINT64_MAX. */
uint64_t mirror_last_change(const struct buffer *buffer, struct range range);
/* Refreshes, and sets a bit for each changed byte, counting from `origin`. Returns true when all have
 * changed. */
bool mirror_take_changes(struct buffer *buffer, struct range range, uint8_t *mask, uint64_t origin);
/* From the first byte of the mirror that is not zero to the last. */
struct range mirror_nonzero(const struct buffer *buffer, struct range range);

#endif
