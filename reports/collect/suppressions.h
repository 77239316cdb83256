/* The suppression file: lines of RULE:PATTERN. Start from a zeroed struct. */
#ifndef REPORTS_COLLECT_SUPPRESSIONS_H
#define REPORTS_COLLECT_SUPPRESSIONS_H

#include "reports/record/text.h"

enum { MAX_SUPPRESSION_FILE = 16 << 20, MAX_SUPPRESSION_LINE = 16384, MAX_SUPPRESSIONS = 65536 };

struct suppression {
    char *rule, *pattern;
    struct site *site; /* NULL for a plain pattern */
    uint64_t rules;    /* a bit for each rule that `rule` matches */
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

/* Marks every line that matches as used. */
bool suppressions_match(struct suppressions *suppressions, const struct finding *finding,
                        const struct locations stacks[STACK_COUNT]);

void suppressions_free(struct suppressions *suppressions);

#endif
