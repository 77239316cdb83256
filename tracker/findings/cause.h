/* Mistakes that the fences alone do not tell apart. */
#ifndef TRACKER_FINDINGS_CAUSE_H
#define TRACKER_FINDINGS_CAUSE_H

#include "tracker/access/use.h"
#include "tracker/order/fences.h"

/* A closer cause for a write into the bytes `range` of a use, or else that of `why`. A witness has only one
 * byte.
 */
enum cause cause_refine(struct explanation why, const struct use *use, struct range range,
                        const struct witness *witness);
/* What to do about a call's bad range; NULL for the rule's own advice. */
const char *cause_range_advice(const char *call);

#endif
