/* The closing summary: what was found, what was checked and what was not. */
#ifndef REPORTS_RECORD_SUMMARY_H
#define REPORTS_RECORD_SUMMARY_H

#include "reports/record/location.h"

enum { TOTAL_COUNT = 15, FAMILY_COUNT = 6, MAX_LIMITS = 3, SHOWN_PLACES = 5 };

/* The members of struct totals, by their names in JSON. */
extern const struct total_info {
    const char *name;
    size_t offset;
} total_infos[TOTAL_COUNT];

/* A family of checks, and the total that says whether it had anything to check. */
extern const struct family_info {
    const char *name, *noun, *meaning;
    size_t offset;
} family_infos[FAMILY_COUNT];

/* Where something went unchecked. */
struct gap_place {
    uint32_t buffer_name;
    const char *label, *call;
    struct locations site, creation;
};

struct gap {
    uint64_t count; /* 0 if the run did not meet this reason */
    struct gap_place *places;
    size_t place_count; /* text needs only the first SHOWN_PLACES of them */
};

struct summary {
    uint64_t processes;
    struct totals totals;
    struct gap gaps[UNCHECKED_COUNT];
    uint64_t findings[SEVERITY_ERROR + 1]; /* distinct findings, by severity */
    uint64_t groups;                       /* of findings with one cause; 0 if they were not grouped */
    uint64_t suppressed, suppressed_gaps;
    bool no_traps, ignored;
    bool families_unknown; /* a saved report does not have their totals */
};

uint64_t totals_get(const struct totals *totals, size_t offset);
void totals_set(struct totals *totals, size_t offset, uint64_t value);
void totals_merge(struct totals *sum, const struct totals *parts, size_t count);

/* What no run of this kind checks, as sentences; returns how many. */
size_t summary_limits(const struct summary *summary, const char *limits[MAX_LIMITS]);
void text_gap_place(struct text *text, const struct gap_place *place);
void text_summary(struct text *text, const struct summary *summary, const char *const *limits,
                  size_t limit_count);

#endif
