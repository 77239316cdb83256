/* What follows from a finding inside the process: its count, its mark, and the halt. The fault handler may
 * call the host functions that this provides. */
#ifndef SHIM_RUNTIME_FINDINGS_H
#define SHIM_RUNTIME_FINDINGS_H

#include "reports/record/options.h"

/* Sets host_checks. `mark` may be NULL. */
void findings_configure(struct checks checks, enum fail_level fail_on, const char *mark);
/* NULL ends the mark. */
void findings_mark(const char *name);
/* Occurrences of errors that are not suppressed. */
uint64_t findings_count_errors(void);
void findings_forget(void);

#endif
