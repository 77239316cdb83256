/* Which pages are protected for the uses in flight.
 *
 * Only whole pages of which every byte is in flight are, so a correct program never faults on them. A
 * protected page cannot change, so it is neither copied nor compared until it is opened again. Large ranges
 * are always protected; smaller ones, and runs of small draws, as the group's budget allows. */
#ifndef TRACKER_MEMORY_GUARD_H
#define TRACKER_MEMORY_GUARD_H

#include "tracker/memory/pages.h"

#define ALWAYS_GUARDED KIB(256)

/* Protects a use that was just recorded, if that is worth it. */
void guard_use(struct use *use);
/* Protects a settled GPU write, against loads too where the mapping is readable. False if no page fits. */
bool guard_write(struct use *use);
/* Protects the runs of small draws in the step that is ending. */
void guard_runs(const struct timeline *timeline);
/* Takes a use out of the log, and opens what was protected for it alone. */
void guard_remove(struct use *use);
/* Write-protects part of a read-only mapping, unless the GPU is writing there. */
void guard_read_only(struct buffer *buffer, struct range range);
/* Makes a range writable, and with it all of each use that it was protected for. */
void guard_open(struct buffer *buffer, struct range range);
/* Opens everything as the mapping ends. */
void guard_end(struct buffer *buffer);

static inline bool guard_has_page(const struct buffer *buffer, struct range range)
{
    return !range_empty(pages_inside(buffer->view, range));
}

#endif
