/* Findings and the closing summary as plain text. The glsan program and, under a bare LD_PRELOAD, the
 * library both use this: it allocates nothing and does no I/O, so the fault handler may call it. */
#ifndef REPORTS_TEXT_H
#define REPORTS_TEXT_H

#include "reports/record.h"
#include <stdbool.h>
#include <stddef.h>

/* One source-level frame. `function` and `file` may be NULL; `module` is a file name without its folder. */
struct location {
    const char *function, *file, *module;
    uint64_t offset;
    unsigned line;
    bool inlined;
};

struct locations {
    const struct location *items;
    size_t count;
};

/* Appends to `bytes`, cutting off what does not fit; always NUL-terminated. */
struct text {
    char *bytes;
    size_t size, length;
    bool colour;
};

struct summary {
    uint64_t processes;
    struct totals totals;
    uint64_t unchecked[UNCHECKED_COUNT];
    uint64_t findings[SEVERITY_ERROR + 1]; /* distinct findings, by severity */
    uint64_t suppressed;
};

void text_finding(struct text *text, const struct finding *finding, const struct locations stacks[STACK_COUNT],
                  uint64_t count);
void summary_add_tally(struct summary *summary, const struct tally *tally);
void text_summary(struct text *text, const struct summary *summary);

#endif
