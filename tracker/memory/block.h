/* Pages of glsan's own that a view's pointer leads to: a stand-in, or the storage of a software driver.
 *
 *     | guard zone | margin | the mapped bytes | margin | guard zone |
 *
 * Guard zones are read-only. Margins fill up the pages, and are compared. Nobody else owns either, so a stray
 * store harms nothing, and tells whose pointer it went through. A block keeps its view after the unmap. */
#ifndef TRACKER_MEMORY_BLOCK_H
#define TRACKER_MEMORY_BLOCK_H

#include "tracker/memory/view.h"

enum { BREACH_BYTES = 64, MAP_ALIGNMENT = 64 /* GL_MIN_MAP_BUFFER_ALIGNMENT */ };

struct block {
    uint8_t *pages; /* between the guard zones */
    size_t size;
    struct range inner, open;   /* the mapped bytes, and those with the margins; both count from `pages` */
    enum protection protection; /* of `open` */
    bool guarded;               /* all the rest has the protection `outside` */
    enum protection outside;
    struct view *view;
    struct region *region;
    uint8_t *margins; /* what they should hold, where that is not the canary */
    /* An access that proved nothing has opened the block here; these bytes were there before. */
    uint8_t *breach, unbreached[BREACH_BYTES];
    struct block *prev, *next;
};

/* `pages` has host_guard_size bytes before it and after its `size`, which stay the caller's to free. */
struct block *block_create(struct group *group, uint8_t *pages, size_t size, fault_handler *handler);
/* The usual handler; `block` is a struct block. */
bool block_on_fault(void *block, uint8_t *address, const struct witness *witness);
/* Lets go of its view too. */
void block_free(struct block *block);
/* Lets the block's view at the bytes `inner`, on the pages `open`. The margins get the canary, or with `keep`
 * are to stay what they are. */
void block_expose(struct block *block, struct range inner, struct range open, bool keep);
/* Makes both ranges larger. The new pages must have been filled through an alias, which the first does. */
void block_fill(const struct block *block, struct range inner, struct range open, uint8_t *alias);
void block_widen(struct block *block, struct range inner, struct range open);
void block_protect(struct block *block, enum protection protection);
/* Reports the stores that have missed the mapped bytes and did not trap. */
void block_check(struct block *block);
/* Reports the bytes that differ from `expected`, or for NULL from the canary. Returns whether any do. */
bool block_check_bytes(const struct block *block, const uint8_t *bytes, const uint8_t *expected, size_t size);
/* Tells AddressSanitizer what the program may not touch now. block_check and block_expose undo it. */
void block_poison(const struct block *block);

static inline struct range block_pages_of(struct range bytes)
{
    return (struct range){bytes.begin & ~(uint64_t)(host_page_size - 1), whole_pages(bytes.end)};
}

/* A stand-in has a copy of its pages behind the second guard zone. */
static inline uint8_t *block_pristine(const struct block *block, const uint8_t *bytes)
{
    return (uint8_t *)bytes + block->size + host_guard_size;
}

/* Whether the process has the memory areas to spare for another. */
static inline bool block_is_affordable(void)
{
    enum { FEWEST_SPARE_AREAS = 16 };
    return host_spare_areas() >= FEWEST_SPARE_AREAS;
}

#endif
