#include "reports/record/rules.h"

const struct rule_info rules[RULE_COUNT] = {
#define RULE(symbol, id, severity, summary, fix, ...) {id, severity, summary, fix},
#include "reports/record/rules.def"
#undef RULE
};

const struct cause_info causes[CAUSE_COUNT] = {
#define CAUSE(symbol, id, why, fix) {id, why, fix},
#include "reports/record/causes.def"
#undef CAUSE
};

const struct unchecked_info unchecked_reasons[UNCHECKED_COUNT] = {
#define UNCHECKED(symbol, ...) {.reason = __VA_ARGS__},
#include "reports/record/unchecked.def"
#undef UNCHECKED
};

const char *const severity_names[SEVERITY_ERROR + 1] = {"note", "warning", "error"};
