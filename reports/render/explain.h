/* The long form of the rule table: --explain, docs/rules.md, and the help in SARIF and HTML reports. */
#ifndef REPORTS_RENDER_EXPLAIN_H
#define REPORTS_RENDER_EXPLAIN_H

#include "reports/record/rules.h"
#include <stdbool.h>
#include <stdio.h>

struct rule_manual {
    const char *meaning, *specification, *wrong, *right;
};

extern const struct rule_manual rule_manuals[RULE_COUNT];

/* Writes Markdown that also reads well in a terminal. */
void explain_rule(FILE *file, enum rule rule);

/* `name` is a rule's id, a gap's reason, or "all" for the whole rules page. Returns false for any other. */
bool explain(FILE *file, const char *name);

#endif
