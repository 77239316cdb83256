/* The finding of a race. Later occurrences add to it: the extent, the cause, and the store once a hunt has
 * caught it. The fault handler may call this. */
#ifndef TRACKER_FINDINGS_RACE_H
#define TRACKER_FINDINGS_RACE_H

#include "tracker/access/use.h"

/* `witness` is NULL when comparing found it. */
void race_report(struct use *use, enum rule rule, struct range range, const struct witness *witness);

#endif
