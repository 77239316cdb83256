/* What a group may spend on work that only names a line, or that turns a warning into a proof. */
#ifndef TRACKER_MEMORY_BUDGET_H
#define TRACKER_MEMORY_BUDGET_H

#include "tracker/memory/monitor.h"

void budget_fill(struct group *group);
/* Called as each step of a timeline ends. */
void budget_earn_bytes(struct group *group);
/* Called at a swap, and at a fence or a finish. */
void budget_earn_frame(struct group *group, bool swap);
bool budget_spend_traps(struct group *group, uint64_t traps);
/* The same for a run of small draws. Runs take turns, or cheap ones would leave nothing for the others. */
bool budget_spend_traps_in_turn(struct group *group, uint64_t traps, uint64_t run);
bool budget_spend_finish(struct group *group, uint64_t bytes);
bool budget_spend_bytes(struct group *group, uint64_t bytes);

/* Called for each readback, whose pages may hold results that are ready. */
void budget_earn_loads(struct group *group);
bool budget_spend_loads(struct group *group, uint64_t loads);
/* True for one call in `odds`, at no fixed interval, but the same in each run. */
bool budget_has_luck(struct group *group, uint32_t odds);

#endif
