/* Findings: as each process records them, merged into one entry for each mistake, and grouped by cause. */
#ifndef REPORTS_COLLECT_ENTRIES_H
#define REPORTS_COLLECT_ENTRIES_H

#include "reports/collect/identity.h"
#include "reports/collect/site.h"
#include "reports/launch/support.h"

struct process;
struct report;

enum { MAX_COMMANDS = 100 };

/* One occurrence, in full. Its strings are shared. */
struct occurrence {
    struct finding finding;
    struct locations stacks[STACK_COUNT];
    const char *command;
    /* Only from a saved report. */
    const char *why, *fix;
    unsigned variant;
    bool suppressed;
};

/* How much of an entry the live text has told. */
struct printed {
    bool finding, access;
    uint64_t count;
    size_t marks;
};

/* The findings of one identity. */
struct entry {
    struct identity identity;
    struct occurrence shown;       /* the most telling one */
    const struct sighting *source; /* where that came from */
    size_t sightings;
    bool suppressed;

    /* Set by entries_total. Only an entry that is its own host is listed, and has what follows `host`. */
    struct entry *host; /* the entry that knows the same mistake best */
    uint64_t count, processes;
    struct strings commands; /* at most MAX_COMMANDS */
    struct strings marks;
    char fingerprint[17];
    struct entry *leader;   /* the first listed entry with the same cause */
    struct entry *follower; /* the next one */
    const struct process *last_process;

    int64_t first_seen_ms;
    struct printed printed;
    UT_hash_handle hh;
    char key[];
};

/* A finding as one process, or one saved report, knows it. */
struct sighting {
    uint32_t id;
    struct entry *entry;
    uint64_t count, processes;
    struct strings commands, marks;
    struct traits traits; /* only with --gen-suppressions */
    UT_hash_handle hh;
};

/* Takes over the arrays of the occurrence's stacks. */
struct sighting *entries_add(struct report *report, struct process *process, struct occurrence *occurrence);
void entries_total(struct report *report);
void entries_free(struct report *report);

struct located occurrence_located(const struct occurrence *occurrence);
enum severity entry_severity(const struct entry *entry);
/* The place that a finding is filed under; NULL if it has no stack. */
const struct location *entry_location(const struct entry *entry);
/* One line: the subject, what happened and why. */
void entry_message(struct text *text, const struct entry *entry);
/* The whole finding, with all its marks. */
void entry_text(struct text *text, const struct entry *entry);
void entry_text_marks(struct text *text, const char *indent, const struct entry *entry);

#endif
