/* The tables of rules, causes and coverage gaps. Constant data: any thread or handler may read them. */
#ifndef REPORTS_RECORD_RULES_H
#define REPORTS_RECORD_RULES_H

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

enum rule {
#define RULE(symbol, ...) RULE_##symbol,
#include "reports/record/rules.def"
#undef RULE
    RULE_COUNT
};

enum cause {
#define CAUSE(symbol, ...) CAUSE_##symbol,
#include "reports/record/causes.def"
#undef CAUSE
    CAUSE_COUNT
};

enum unchecked {
#define UNCHECKED(symbol, ...) UNCHECKED_##symbol,
#include "reports/record/unchecked.def"
#undef UNCHECKED
    UNCHECKED_COUNT
};

struct rule_info {
    const char *id;
    enum severity severity;
    const char *summary, *fix;
};

struct cause_info {
    const char *id, *why, *fix;
};

struct unchecked_info {
    const char *reason, *message, *advice;
};

extern const struct rule_info rules[RULE_COUNT];
extern const struct cause_info causes[CAUSE_COUNT];
extern const struct unchecked_info unchecked_reasons[UNCHECKED_COUNT];
extern const char *const severity_names[SEVERITY_ERROR + 1];

#endif
