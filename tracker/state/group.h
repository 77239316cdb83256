/* A share group: the objects that its contexts have in common, and the lock over them. Unless a header
 * says otherwise, every tracker function needs the lock of the group that it touches. */
#ifndef TRACKER_STATE_GROUP_H
#define TRACKER_STATE_GROUP_H

#include "tracker/base/lock.h"
#include "tracker/base/names.h"

/* What is counted for each call site, so that costly checks can thin out where a site is busy. */
enum site_count {
    SITE_STACKS,
    SITE_APPENDS,
    SITE_MAPS,
    SITE_FINISHES,
    SITE_READS,
    SITE_FENCES,
    SITE_LIVE_FENCES,
    SITE_COUNTS
};

struct site {
    struct call call;
    const struct stack *top, *first_whole;
    uint64_t counts[SITE_COUNTS];
    UT_hash_handle hh;
};

/* A range whose command has completed, kept to draw a buffer's past in a report. */
struct retired_use {
    uint64_t buffer_id;
    struct event event;
};

/* Pages that are kept a memory area of their own (seams.h). */
struct seam {
    const struct buffer *buffer;
    uint8_t *pages;
    size_t size;
};

struct group {
    struct lock lock;
    uint32_t frame; /* swaps so far */
    uint32_t references;
    uint32_t locked_count; /* buffers that are mapped without PERSISTENT */
    bool hidden_proofs;    /* completion may be learned through an API that is not seen */
    bool partial;          /* it has objects that were made out of sight */
    bool client_barrier;
    uint64_t serial; /* orders uses and tells objects apart */
    uint64_t fences;

    /* Budgets. They are earned by events, never by time, so that a run repeats. */
    uint64_t trap_credit, byte_credit;
    uint64_t waiting_run, paid_run; /* each stands for a buffer and a call site */
    uint32_t armed_uses, stream_records, probe_rounds, small_paged;
    uint64_t history_bytes, early_index_bytes;

    struct names buffers, textures, cube_maps, programs, syncs, egl_syncs;
    struct buffer *mapped; /* buffers with a mapping */
    struct hunt *hunts;
    struct bounce *bounces; /* in quarantine, oldest first */
    uint32_t bounce_count;
    struct timeline *timelines;
    struct use *spare_uses, **twins;
    struct site *sites, *recent_sites[64];
    struct interned *interned;
    uint32_t interned_paths;
    struct known_finding *findings, *recent_finding;
    struct retired_use retired[256];
    uint32_t retired_count, seam_count;
    struct seam seams[128];
    struct group *next_spare;
};

/* Needs no lock. A group's memory is reused but never freed: a fault handler may be waiting on its lock. */
struct group *group_create(void);
/* Drops a reference, and with the last one all objects. The lock stays held. */
void group_release(struct group *group);
/* Compares everything still in flight and reports what is only known at the end. */
void group_conclude(struct group *group);
/* Called as each step of a timeline ends. */
void group_earn_bytes(struct group *group);
/* Called at a swap, and at a fence or a finish. */
void group_earn_traps(struct group *group, bool swap);
bool group_has_traps(const struct group *group, uint64_t traps);
bool group_spend_traps(struct group *group, uint64_t traps);
bool group_spend_bytes(struct group *group, uint64_t bytes);

struct site *site_get(struct group *group, struct call call);
/* The whole stack for a site's first calls or when `wanted`; else the site alone, with no stack walk. */
const struct stack *site_stack(struct group *group, struct call call, bool wanted);
/* True for a site's first `free` events of this kind, and then at each doubling. */
bool site_allows(struct group *group, struct call call, enum site_count kind, uint64_t free);

/* One copy of equal bytes, which lasts as long as the group; at most HOST_SMALL / 2 of them. */
const void *group_intern(struct group *group, const void *bytes, size_t size);
const void *group_find_interned(const struct group *group, const void *bytes, size_t size);
const char *group_intern_text(struct group *group, const char *text);

#endif
