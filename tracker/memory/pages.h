/* The protection of each page of a view. Ranges of pages count from the view's first. The fault handler may
 * call all of this. */
#ifndef TRACKER_MEMORY_PAGES_H
#define TRACKER_MEMORY_PAGES_H

#include "tracker/memory/view.h"

/* In order of strength. HUNTED and PROBED pages are compared like open ones; the latter are opened for that.
 * From GUARDED on a page cannot change unseen, so it is neither copied nor compared. */
enum page_state { PAGE_OPEN, PAGE_HUNTED, PAGE_PROBED, PAGE_GUARDED, PAGE_SEALED, PAGE_STATES };
enum { ANY_STATE = (1 << PAGE_STATES) - 1 };
/* Memory areas that are left for the stand-ins of short maps. */
enum { RESERVED_AREAS = 1024 };

/* The pages that hold any of these mapped bytes, and those that hold nothing else. */
struct range pages_touching(const struct view *view, struct range bytes);
struct range pages_inside(const struct view *view, struct range bytes);
struct range pages_at(const struct view *view, const void *address, size_t size);
struct range pages_all(const struct view *view);
/* The mapped bytes on them. */
struct range pages_bytes(const struct view *view, struct range pages);

/* Hardware drivers pack small buffers into one page. Such a page can be protected for a readback all the
 * same; whichever view opens it tells the others. */
void pages_share(struct view *view);
void pages_unshare(struct view *view);
/* The view that holds an address on such a page, and has protected it; or else the one that is given. */
struct view *pages_owner(struct view *view, const uint8_t *address);

enum page_state pages_state(const struct view *view, uint64_t page);
/* How many pages have that state. */
size_t pages_count(const struct view *view, enum page_state state);
bool pages_forbid(const struct view *view, uint64_t page, enum access_kind kind);
/* The first stretch of `bytes` that needs comparing; it may be only the front of a longer one. */
struct range pages_first_compared(struct view *view, struct range bytes);

/* Raises the weaker of these pages to `state`. Returns how many of them have it or a stronger one. */
uint64_t pages_raise(struct view *view, struct range pages, enum page_state state);
/* Opens those whose state is in the bit set `states`. */
void pages_open(struct view *view, struct range pages, unsigned states);
/* Where this is the same at two times, and not 0, no command has written to the buffer in between. */
uint64_t pages_stillness(const struct view *view);
/* Opens one page for the instruction that faulted on it, if the host can step; and closes it afterwards. */
bool pages_step(struct view *view, uint64_t page);
void pages_end_step(struct view *view, uint64_t page);
/* Opens one page while the tracker is interrupted; the rest is done when that next looks. */
void pages_force_open(struct view *view, uint64_t page);
/* Makes bytes readable. Returns true if pages of a GPU write were opened for that. */
bool pages_unseal(struct view *view, struct range bytes);
/* Opens all, and forgets them. */
void pages_free(struct view *view);

#endif
