/* The tables of rules, causes and coverage gaps. Constant data: any thread or handler may read them. */
#ifndef REPORTS_RULES_H
#define REPORTS_RULES_H

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

enum rule {
#define RULE(symbol, ...) RULE_##symbol,
#include "reports/rules.def"
#undef RULE
    RULE_COUNT
};

enum cause {
#define CAUSE(symbol, ...) CAUSE_##symbol,
#include "reports/causes.def"
#undef CAUSE
    CAUSE_COUNT
};

enum unchecked {
#define UNCHECKED(symbol, ...) UNCHECKED_##symbol,
#include "reports/unchecked.def"
#undef UNCHECKED
    UNCHECKED_COUNT
};

struct rule_info {
    const char *id;
    enum severity severity;
};

extern const struct rule_info rules[RULE_COUNT];

#endif
