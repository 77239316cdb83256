/* Text output from inside the process, for when there is no launcher or its folder cannot be written.
 * The journal's lock is held; the fault handler may call plain_report and plain_note_gap. */
#ifndef SHIM_RUNTIME_PLAIN_H
#define SHIM_RUNTIME_PLAIN_H

#include "reports/record/record.h"

/* Applies GLSAN_OPTIONS. A mistake there is reported once the process uses GL, and the defaults apply. */
void plain_read_options(void);
void plain_report(const struct finding *finding);
void plain_note_gap(const struct gap_record *record);
void plain_summarize(const struct tally *tally);
void plain_forget(void);

#endif
