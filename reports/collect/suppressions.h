/* The suppression file: lines of RULE:PATTERN or unchecked:REASON:PATTERN. Start from a zeroed struct. */
#ifndef REPORTS_COLLECT_SUPPRESSIONS_H
#define REPORTS_COLLECT_SUPPRESSIONS_H

#include "reports/record/finding_text.h"

#define GAP_PREFIX "unchecked"

enum { MAX_SUPPRESSION_FILE = 16 << 20, MAX_SUPPRESSION_LINE = 16384, MAX_SUPPRESSIONS = 65536 };

struct suppression {
    const char *file, *rule, *pattern; /* shared */
    struct site *site;                 /* NULL for a plain pattern */
    uint64_t rules, reasons;           /* a bit for each rule, or each reason of a gap, that `rule` matches */
    unsigned line;
    bool used;
};

struct suppressions {
    char *source; /* the file's text, without a byte-order mark */
    struct suppression *items;
    size_t count;
};

/* On failure, `error` names the file, the line and the cause. Either way, call suppressions_free. */
bool suppressions_parse(struct suppressions *suppressions, const char *path, const char *bytes, size_t size,
                        struct text *error);
bool suppressions_load(struct suppressions *suppressions, const char *path, struct text *error);

/* These mark every line that matches as used. */
bool suppressions_match(struct suppressions *suppressions, const struct located *located);
bool suppressions_match_gap(struct suppressions *suppressions, enum unchecked reason,
                            const struct located *located);
/* Whether a race would match, if later occurrences told its cause better. */
bool suppressions_may_match(struct suppressions *suppressions, const struct located *located);

void suppressions_add(struct suppressions *suppressions, struct suppression line);
void suppressions_free(struct suppressions *suppressions);

#endif
