/* Findings and the closing summary as plain text. The glsan program and, under a bare LD_PRELOAD, the
 * library both use this: it allocates nothing and does no I/O, so the fault handler may call it. */
#ifndef REPORTS_RECORD_TEXT_H
#define REPORTS_RECORD_TEXT_H

#include "reports/record/record.h"
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* One source-level frame. `function` and `file` may be NULL; `module` is a file name without its folder. */
struct location {
    const char *function, *file, *module;
    uint64_t offset;
    unsigned line, column;
    bool inlined;
    const char *module_path; /* may be NULL */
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
    bool no_traps; /* as the option: the summary then says what that leaves out */
};

enum { MAX_LIMITS = 2, UTF8_INVALID = -1 };

/* An empty text that writes to `bytes`. */
struct text text_over(char *bytes, size_t size);

/* Appends like printf, but knows only %s, %.*s, %u, %llu and %llx. A %s is taken as the user's bytes:
 * control characters and invalid UTF-8 in it become \xNN. */
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(struct text *text, const char *format, va_list arguments);
/* The same, for an error message: returns false. */
bool text_fail(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Appends spaces until the text has that length. */
void text_pad(struct text *text, size_t length);

/* Returns the code point at *cursor and moves past it, or returns UTF8_INVALID and moves one byte. */
int32_t utf8_next(const char **cursor);

/* The innermost frame outside the C and C++ libraries and their headers; NULL for an empty stack. */
const struct location *locations_blame(const struct locations *stack);

/* Parts of a finding, each without a line end. A part that does not apply appends nothing. */
void text_place(struct text *text, const struct location *location);
void text_subject(struct text *text, const struct finding *finding);
void text_why(struct text *text, const struct finding *finding, const struct locations stacks[STACK_COUNT]);
const char *finding_fix(const struct finding *finding);

/* The lines of a finding that name the access. */
void text_access(struct text *text, const struct finding *finding, const struct locations *stack);

void text_finding(struct text *text, const struct finding *finding,
                  const struct locations stacks[STACK_COUNT], uint64_t count);
void summary_add(struct summary *summary, const struct totals *slots, size_t slot_count,
                 const uint64_t unchecked[UNCHECKED_COUNT]);
void summary_add_tally(struct summary *summary, const struct tally *tally);
/* What no run of this kind checks, as sentences; returns how many. */
size_t summary_limits(const struct summary *summary, const char *limits[MAX_LIMITS]);
void text_summary(struct text *text, const struct summary *summary);

#endif
