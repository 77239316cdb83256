/* Renders a report in every format. JSON and SARIF must parse. */
#ifndef TESTS_FUZZ_FORMATS_H
#define TESTS_FUZZ_FORMATS_H

#include "reports/render/render.h"

static inline void format_check(void (*render)(FILE *, const struct report *), const struct report *report,
                                bool is_json)
{
    char *bytes;
    size_t size;
    FILE *file = memory_check(open_memstream(&bytes, &size));
    render(file, report);
    fclose(file);
    json_t *parsed = is_json ? json_loadb(bytes, size, 0, NULL) : NULL;
    if (is_json && !parsed)
        abort();
    json_decref(parsed);
    free(bytes);
}

static inline void formats_check(struct report *report)
{
    report_total(report);
    format_check(render_json, report, true);
    format_check(render_sarif, report, true);
    format_check(render_junit, report, false);
    format_check(render_html, report, false);
    format_check(render_suppressions, report, false);
}

#endif
