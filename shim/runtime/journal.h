/* Where findings and counts go: into the launcher's run folder as they happen (reports/record/record.h), or
 * as text when the library was preloaded by hand. No descriptor stays open, so the program may close them
 * all. The fault handler may call the host functions that this provides. */
#ifndef SHIM_RUNTIME_JOURNAL_H
#define SHIM_RUNTIME_JOURNAL_H

#include "tracker/base/host.h"

/* Sets host_checks. */
void journal_read_options(void);
/* Call before the first context is tracked. */
void journal_open(void);
bool journal_is_open(void);
/* Says whether the last comparison has run. */
void journal_finish(bool finished);
/* Prints the closing summary, where there is no launcher to do it. */
void journal_summarize(void);
void journal_count_trap(void);
void journal_after_fork(void);

extern struct tally *journal_tally;

/* These two carry the mark that was last set. */
void journal_add_finding(const struct finding *finding);
void journal_add_mark(uint32_t id);
void journal_set_mark(const char mark[MARK_SIZE]);
/* These two wait for the launcher: only it can match a suppression, and print a finding with its lines. */
bool journal_suppresses(uint32_t id);
void journal_announce_halt(void);

/* Set while this thread is in the fault handler, which then does the halting for --halt-on-error. */
extern __thread enum halting {
    HALT_AT_ONCE,
    HALT_DEFERRED,
    HALT_WANTED
} journal_halting __attribute__((tls_model("initial-exec")));

#endif
