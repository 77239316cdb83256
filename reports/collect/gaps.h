/* What went unchecked, and where. A reason stands until all its places are suppressed. */
#ifndef REPORTS_COLLECT_GAPS_H
#define REPORTS_COLLECT_GAPS_H

#include "reports/launch/support.h"
#include "reports/record/summary.h"

struct process;
struct report;

/* One reason in one process. */
struct process_gap {
    uint64_t count;
    bool placed, active; /* it has a place; it has one that is not suppressed */
};

struct gap_entry {
    enum unchecked reason;
    struct gap_place place; /* all empty for occurrences that name no place */
    bool suppressed;
    char *pattern; /* only with --gen-suppressions */
    UT_hash_handle hh;
    char key[];
};

/* Takes over the arrays of the place's stacks. A saved report may say that it is `suppressed` already. */
void gaps_add(struct report *report, struct process *process, enum unchecked reason, struct gap_place place,
              bool suppressed);
/* Gives a process's counts that have no place an empty one. Call it when they are final. */
void gaps_close(struct report *report, struct process *process);
void gaps_total(struct report *report);
void gaps_free(struct report *report);

bool gap_place_is_empty(const struct gap_place *place);

#endif
