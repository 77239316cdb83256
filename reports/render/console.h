/* The text report: findings as they settle, then the closing summary, on stderr or in the --log file. */
#ifndef REPORTS_RENDER_CONSOLE_H
#define REPORTS_RENDER_CONSOLE_H

#include "reports/collect/report.h"

struct console {
    const char *log; /* NULL for stderr */
    int fd;
    bool colour, inherited;
    size_t failures_printed;
};

/* Complains on failure. An existing log keeps its contents until console_start. */
bool console_open(struct console *console, const char *log);
void console_start(struct console *console);

/* Whether console_update would print a finding. */
bool console_has_news(const struct report *report);

/* These two read the totals, so call report_total first. `at_once` prints findings that have not settled. */
void console_update(struct console *console, struct report *report, bool at_once);
void console_summarize(struct console *console, struct report *report);

void console_print_failures(struct console *console, struct report *report);

#endif
