/* The one table of options and its parsers. The library links this too: no allocation, no I/O. */
#ifndef REPORTS_OPTIONS_H
#define REPORTS_OPTIONS_H

#include "reports/record.h"
#include <stdbool.h>
#include <stddef.h>

struct options {
    struct checks checks;
    const char *log;
};

/* Applies a GLSAN_OPTIONS value, which is split in place and must outlive `options`. Start from zeroed
 * options. On failure, `error` names the cause. */
bool options_parse_variable(struct options *options, char *value, char *error, size_t error_size);

#endif
