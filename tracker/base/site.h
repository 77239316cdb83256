/* The program's call sites, with counts by which costly work thins out where a site is busy. The caller does
 * any locking. */
#ifndef TRACKER_BASE_SITE_H
#define TRACKER_BASE_SITE_H

#include "tracker/base/host.h"

enum site_count {
    SITE_MAPS,
    SITE_FINISHES,
    SITE_READS,
    SITE_SAMPLES,
    SITE_WATCHES,
    SITE_DOUBTS,
    SITE_FENCES,
    SITE_LIVE_FENCES,
    SITE_COUNTS
};

struct site {
    struct call call;
    const struct stack *top;    /* the site alone, without its callers; NULL for a call with no name */
    const struct stack *sample; /* with the callers of one call, where its user has set that */
    uint64_t counts[SITE_COUNTS];
    UT_hash_handle hh;
};

struct sites {
    struct site *all, *recent[64];
};

struct site *site_get(struct sites *sites, struct call call);
/* True for a site's first `free` events of this kind, and then at each doubling. */
bool site_allows(struct sites *sites, struct call call, enum site_count kind, uint64_t free);
void sites_clear(struct sites *sites);

#endif
