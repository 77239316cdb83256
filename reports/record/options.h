/* The one table of options and its parsers. The library links this too: no allocation, no I/O. */
#ifndef REPORTS_RECORD_OPTIONS_H
#define REPORTS_RECORD_OPTIONS_H

#include "reports/record/record.h"
#include <stdbool.h>
#include <stddef.h>

struct text;

enum fail_level { FAIL_ON_ERROR, FAIL_ON_WARNING, FAIL_ON_NEVER };

enum { MAX_OPTIONS_VARIABLE = 65536 };

/* Zeroed options are the defaults. Strings point into what was parsed; NULL means "not given". */
struct options {
    struct checks checks;
    const char *log, *json, *sarif, *junit, *html, *suppressions, *gen_suppressions, *explain, *mark;
    const char **from; /* to take --from, point this at room for as many items as there are arguments */
    size_t from_count;
    uint32_t fail_on; /* enum fail_level */
    uint32_t fail_on_unchecked, allow_no_gl, debuginfod, help, version;
};

/* Applies a GLSAN_OPTIONS value, which is split in place and must outlive `options`. Start from zeroed
 * options. On failure, `error` names the cause. */
bool options_parse_variable(struct options *options, char *value, char *error, size_t error_size);

/* Applies the options at the start of the NULL-terminated `arguments` and returns the rest, which is the
 * program's command line and may be empty. On failure, returns NULL and `error` names the cause. */
char **options_parse_arguments(struct options *options, char **arguments, char *error, size_t error_size);

/* Switches on what other options imply. Call it after parsing. */
void options_imply(struct options *options);

bool severity_fails(enum severity severity, enum fail_level level);

/* Appends one line for each option. */
void options_describe(struct text *text);

#endif
