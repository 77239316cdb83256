/* Everything known about one run: what each process recorded, and the findings merged across them. The
 * report owns all that it points to, except its options. Start from a zeroed struct with `options` set. */
#ifndef REPORTS_COLLECT_REPORT_H
#define REPORTS_COLLECT_REPORT_H

#include "reports/collect/suppressions.h"
#include "reports/launch/support.h"
#include "reports/record/options.h"
#include "reports/symbols/symbols.h"

enum { MAX_FAILURES = 20, MAX_COMMANDS = 100, MAX_STREAMS = 500, MAX_REPORT_LIMITS = MAX_LIMITS + 2 };

/* One mistake, however many processes made it. */
struct entry {
    char *key, *kind;
    struct finding finding; /* the most telling record */
    struct locations stacks[STACK_COUNT];
    const struct sighting *source; /* where that record came from */
    bool suppressed;

    /* Set by report_total. An entry whose sightings have all moved elsewhere has no processes. */
    uint64_t count, processes;
    const char **commands; /* distinct command lines, at most MAX_COMMANDS */
    size_t command_count;
    char fingerprint[17];
    const struct process *last_process;

    /* For the live text. */
    int64_t first_seen_ms;
    bool printed, printed_access;
    uint64_t printed_count;
    UT_hash_handle hh;
};

/* A finding as one process knows it. */
struct sighting {
    uint32_t id;
    struct entry *entry;
    uint64_t count;
    char *site_pattern; /* only with --gen-suppressions */
    UT_hash_handle hh;
};

struct stream {
    struct stream_record record;
    struct module *module; /* of record.creation */
    const struct process *process;
    UT_hash_handle hh;
};

struct process {
    char *command;
    struct summary summary;
    struct sighting *sightings;
    struct stream *streams;
};

struct report {
    const struct options *options;
    struct suppressions suppressions;
    char *command;
    struct process **processes;
    size_t process_count;
    struct entry *entries;        /* in order of arrival */
    char *failures[MAX_FAILURES]; /* glsan's own */
    size_t failure_count;

    bool complete; /* the run has ended */
    bool halted, nested_gl, abandoned;
    int program_status; /* as a shell would give it */
    uint64_t foreign_processes;

    /* Set by report_total. */
    struct summary summary;
    struct entry **listed; /* the active entries, worst first, and then the suppressed ones */
    size_t active_count;
    struct stream **streams; /* busiest first, at most MAX_STREAMS */
    size_t stream_count, streams_omitted;
};

struct process *report_add_process(struct report *report);

/* Takes over the arrays of `stacks`. Returns whether the finding is suppressed. */
bool report_add_finding(struct report *report, struct process *process, const struct finding *finding,
                        struct locations stacks[STACK_COUNT]);
void process_add_stream(struct process *process, const struct stream_record *record, struct module *module);

/* Notes a failure of glsan itself, by the conversions of text_format. */
void report_fail(struct report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Brings the totals up to date; the functions below and every renderer read them. */
void report_total(struct report *report);
bool report_fails_on(const struct report *report, enum severity severity);
bool report_fails_on_unchecked(const struct report *report);
bool report_lacks_gl(const struct report *report);
int report_exit_status(const struct report *report);
size_t report_limits(const struct report *report, const char *limits[MAX_REPORT_LIMITS]);

/* The place that a finding is filed under; NULL if it has no stack. */
const struct location *entry_location(const struct entry *entry);
/* One line: the subject, what happened and why. */
void entry_message(struct text *text, const struct entry *entry);

/* Joins NUL-separated arguments as a shell would read them; the caller frees the result. */
char *command_quote(const char *arguments, size_t size);

void report_free(struct report *report);

#endif
