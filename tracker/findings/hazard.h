/* A command that uses what an earlier one wrote, and is not ordered after it. */
#ifndef TRACKER_FINDINGS_HAZARD_H
#define TRACKER_FINDINGS_HAZARD_H

#include "tracker/access/changes.h"
#include "tracker/findings/finding.h"

struct hazard {
    const struct author *author; /* NULL where there is none */
    const struct change *change;
    const void *identity; /* tells its finding from others about the same use */
    struct range common;
};

/* Looks among one author's changes after command `after`. */
bool hazard_find(struct hazard *hazard, const struct author *author, uint64_t after, const struct item *item);
/* As finding_begin, with both commands and what they have in common filled in, and an event for each.
 * `detail` then names the bytes or the image: "level 2 of texture 5". */
struct finding *hazard_begin(struct command *command, enum rule rule, const struct item *item,
                             const struct hazard *hazard);

#endif
