/* Everything known about one run: what each process recorded, and the findings merged across them. The
 * report owns all that it points to, except its options and shared strings. Start from a zeroed struct with
 * `options` set. */
#ifndef REPORTS_COLLECT_REPORT_H
#define REPORTS_COLLECT_REPORT_H

#include "reports/collect/entries.h"
#include "reports/collect/gaps.h"
#include "reports/collect/suppressions.h"
#include "reports/record/options.h"
#include "reports/symbols/symbols.h"

enum { MAX_FAILURES = 20, MAX_STREAMS = 500 };

struct stream {
    struct stream_record record;
    struct module *module;    /* of record.creation */
    struct location creation; /* in its place, from a saved report */
    const char *command;
    UT_hash_handle hh;
};

/* One process, or all those of one saved report. */
struct process {
    const char *command;
    uint64_t count;
    struct totals totals;
    bool ignored;
    struct process_gap gaps[UNCHECKED_COUNT];
    struct sighting *sightings;
    struct stream *streams;
    size_t streams_omitted;
};

struct report {
    const struct options *options;
    struct suppressions suppressions;
    char *command;
    struct process **processes;
    size_t process_count;
    struct entry *entries; /* in order of arrival */
    struct gap_entry *gaps;
    char *failures[MAX_FAILURES]; /* glsan's own */
    size_t failure_count;

    bool complete; /* the run has ended */
    bool halted, nested_gl, abandoned;
    int program_status; /* as a shell would give it */

    /* From saved reports. */
    struct strings saved_limits;
    bool families_unknown;

    /* Set by report_total. */
    struct summary summary;
    struct gap suppressed_gaps[UNCHECKED_COUNT];
    struct strings limits;
    struct entry **listed; /* the active entries, worst first, and then the suppressed ones */
    size_t active_count;
    struct stream **streams; /* busiest first, at most MAX_STREAMS */
    size_t stream_count, streams_omitted;
};

struct process *report_add_process(struct report *report);
struct stream *process_add_stream(struct process *process, const struct stream_record *record);

/* Notes a failure of glsan itself, by the conversions of text_format. */
void report_fail(struct report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Brings the totals up to date; the functions below and every renderer read them. */
void report_total(struct report *report);
bool report_fails_on(const struct report *report, enum severity severity);
bool report_fails_on_unchecked(const struct report *report);
bool report_lacks_gl(const struct report *report);
int report_exit_status(const struct report *report);
void report_text_summary(struct text *text, const struct report *report);

/* Joins NUL-separated arguments as a shell would read them; the caller frees the result. */
char *command_quote(const char *arguments, size_t size);

void report_free(struct report *report);

#endif
