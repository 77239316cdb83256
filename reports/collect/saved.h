/* --from: reads JSON reports back, as if their processes had been part of this run. */
#ifndef REPORTS_COLLECT_SAVED_H
#define REPORTS_COLLECT_SAVED_H

#include "reports/collect/report.h"

/* Lists each file once; a folder stands for its *.json. Both of these complain on failure. */
bool saved_list(struct strings *files, const char *const *paths, size_t count);
bool saved_load(struct report *report, const struct strings *files);

#endif
