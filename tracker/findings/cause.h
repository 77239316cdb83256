/* Which mistake lies behind a race or a bad range. */
#ifndef TRACKER_FINDINGS_CAUSE_H
#define TRACKER_FINDINGS_CAUSE_H

#include "tracker/access/use.h"
#include "tracker/order/fences.h"

/* Why a command is not proven, as the fences and waits tell it. Either fence may be NULL. */
struct explanation {
    enum cause cause;
    const struct fence_record *needed, *waited;
};
struct explanation cause_explain(const struct timeline *timeline, struct moment moment);

/* A closer cause for a write into the bytes `range` of a use, or CAUSE_NONE. A witness has only one byte. */
enum cause cause_refine(struct explanation why, const struct use *use, struct range range,
                        const struct witness *witness);
/* What to do about a call's bad range; NULL for the rule's own advice. */
const char *cause_range_advice(const char *call);

#endif
