/* Reads one process's journal into a report, a piece at a time. A journal is written by a program that may
 * be corrupting its own memory, so nothing in it is trusted. Start from a zeroed struct with `name` set. */
#ifndef REPORTS_COLLECT_JOURNAL_H
#define REPORTS_COLLECT_JOURNAL_H

#include "reports/collect/report.h"
#include <sys/types.h>

struct journal {
    const char *name;
    struct process *process; /* owned by the report; NULL until the tally is there */
    off_t position;          /* of the first record not yet read */
    uint32_t pid, spill_read;
    bool finished, has_live_mappings, damaged;
    struct journal_module *modules;
};

/* Reads the tally and the records that are whole. With suppressions, writes their verdicts to `fd`.
 * Returns whether there was anything new but counts. */
bool journal_read(struct journal *journal, int fd, struct report *report);

/* After the last journal_read: accounts for what the process left undone, and frees the journal's memory.
 * `fd` is -1, with errno set, if the file cannot be opened. */
void journal_close(struct journal *journal, int fd, struct report *report);

#endif
