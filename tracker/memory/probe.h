/* Traps on pages that a correct program touches too. Each access there is judged by its own bytes, and an
 * innocent one is stepped over, so the page stays protected.
 *
 *     | result, ready | result, pending | ...     a load of the first faults and goes on; of the second, is
 * early
 *
 * Such a page counts as open for comparing. Whoever opens it, the tracker or the driver, leaves a note in the
 * view, and it is protected again before the program goes on. Readbacks always get this; uses in flight and
 * the margins of blocks with --thorough, or where there is a suspicion. */
#ifndef TRACKER_MEMORY_PROBE_H
#define TRACKER_MEMORY_PROBE_H

#include "tracker/memory/pages.h"

/* Protects what was noted by view_probe_later. */
void probe_arm(struct group *group);
/* Whether every page of these mapped bytes can be protected. */
bool probe_covers(const struct view *view, struct range bytes);
/* An innocent access has met such a page. Returns false if the page must be opened for it. */
bool probe_step_over(struct view *view, uint64_t page, const struct witness *witness);

/* Whether an access to such a page can be made with no more ado. */
bool probe_is_innocent(const struct view *view, int64_t offset, uint32_t size, enum access_kind kind);
/* A fault in the use of the view's pointer lacks its line, or has just got it. */
void probe_suspect(struct view *view, bool suspects);
/* Whether a command gets the chance of the next function. */
bool probe_may_sample(struct command *command);
/* The bytes of a use were not seen to change, so look for stores that change nothing. */
void probe_sample(const struct use *use);
/* --check-reads: seals the pages of a write-only mapping for their next few accesses. */
void probe_reads(struct buffer *buffer);

/* Whether stores next to the buffer's maps, and after them, are to be caught in the act. */
static inline bool probe_names_pointers(const struct buffer *buffer)
{
    return host_checks.thorough || buffer->monitor->suspicion;
}

#endif
