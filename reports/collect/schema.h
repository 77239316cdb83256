/* The names in a JSON report, for its writer and its reader. */
#ifndef REPORTS_COLLECT_SCHEMA_H
#define REPORTS_COLLECT_SCHEMA_H

#include "reports/record/record.h"
#include <stddef.h>

enum { JSON_FORMAT = 1, ACCESS_COUNT = ACCESS_LOAD + 1, EVENT_COUNT = EVENT_BARRIER + 1 };

extern const char *const stack_names[STACK_COUNT];
extern const char *const access_names[ACCESS_COUNT];
extern const char *const event_names[EVENT_COUNT];

/* The texts of struct finding that are stored as they are. The last has no name. */
extern const struct text_member {
    const char *name;
    size_t offset, size;
} finding_texts[];

#endif
