/* A finding as plain text, for the glsan program and, under a bare LD_PRELOAD, the library. */
#ifndef REPORTS_RECORD_FINDING_TEXT_H
#define REPORTS_RECORD_FINDING_TEXT_H

#include "reports/record/location.h"

/* A record with its stacks resolved. */
struct located {
    const struct finding *finding;
    const struct locations *stacks; /* STACK_COUNT of them */
    const char *why, *fix;          /* as a saved report words them; otherwise NULL */
};

/* Parts of a finding, each without a line end. */
void text_buffer(struct text *text, uint32_t name, const char *label);
void text_subject(struct text *text, const struct finding *finding);
void text_why(struct text *text, const struct located *located);
const char *located_fix(const struct located *located);

/* Whole lines. A part that does not apply appends nothing. */
void text_title(struct text *text, const struct finding *finding, uint64_t count);
void text_access(struct text *text, const struct located *located);
void text_field(struct text *text, const char *heading, const char *value);
/* Where it happened, in a line for each stack, for a finding whose cause has been told with `leader`; and
 * what it adds to that. */
void text_brief(struct text *text, const struct located *located, const struct located *leader);
void text_finding(struct text *text, const struct located *located, uint64_t count);

#endif
