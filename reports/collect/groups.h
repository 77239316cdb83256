/* Puts findings that one change would mend under the first of them. */
#ifndef REPORTS_COLLECT_GROUPS_H
#define REPORTS_COLLECT_GROUPS_H

#include "reports/collect/entries.h"

/* Sets `leader` and `follower` in entries that are still their own leaders; returns the number of groups. */
size_t groups_form(struct entry **entries, size_t count);

#endif
