/* The trap layer's policy: which pages of a mapping are protected, and what a fault on one means.
 *
 * Only whole pages of which every byte is in flight are protected, so a correct program never faults.
 * A protected page cannot change, so it is neither copied nor compared until it is opened again. Large
 * ranges are always protected; smaller ones, and runs of small draws, as the group's credit allows.
 * The fault handler runs all of this but guard_quiet_driver, guard_rearm and guard_tidy. */
#ifndef TRACKER_GUARD_H
#define TRACKER_GUARD_H

#include "tracker/state/buffer.h"

#define ALWAYS_GUARDED KIB(256)

void guard_use(struct use *use);

/* Protects a use that was just recorded, if that is worth it. */
static inline void guard_command(struct use *use)
{
    if (UNLIKELY(use->bytes >= host_page_size))
        guard_use(use);
}

/* Protects a settled GPU write, against loads too where the mapping is readable. False if no page fits. */
bool guard_write(struct use *use);
/* Protects the runs of small draws in the step that is ending. */
void guard_runs(struct context *context);
/* Call once the use has left its tree. */
void guard_disarm(struct use *use);
/* Write-protects part of a read-only mapping, unless the GPU is writing there. */
void guard_read_only(struct buffer *buffer, struct range range);
/* --check-reads: seals the open pages of a write-only mapping until their next access. */
void guard_probe(struct buffer *buffer);
/* Write-protects the pages of `range` whatever else they hold, and goes on comparing them. The mapping's
 * first and last page, which it shares with other memory, only with `edges`. Returns how many it changed. */
unsigned guard_hunt(struct buffer *buffer, struct range range, bool edges, bool dry_run);
/* A software driver's threads touch the pages themselves, and would open them again at no fixed time: let
 * them finish first. May drop the lock. */
void guard_quiet_driver(struct context *context);
/* Arms hunts and probes again after a wait or a swap. May drop the lock. */
void guard_rearm(struct context *context);

bool guard_has_seals(const struct buffer *buffer);
/* Makes a range readable. Returns true if pages of a GPU write were opened for that. */
bool guard_unseal(struct buffer *buffer, struct range range);
/* Makes a range writable. */
void guard_open(struct buffer *buffer, struct range range);
/* Gives back the host's region, of which there are few, if no page is protected. */
void guard_tidy(struct buffer *buffer);
void guard_end(struct buffer *buffer);

/* The first stretch of `range` that needs comparing; it may be only the front of a longer one. */
struct range guard_first_compared(const struct buffer *buffer, struct range range);
/* Whether `range` holds one of the mapping's pages whole. */
bool guard_has_page(const struct buffer *buffer, struct range range);

#endif
