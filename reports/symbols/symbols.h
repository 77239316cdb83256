/* Addresses to functions, files and lines, through libdw. Modules and results are cached, shared between
 * processes, and live until symbols_clear. */
#ifndef REPORTS_SYMBOLS_SYMBOLS_H
#define REPORTS_SYMBOLS_SYMBOLS_H

#include "reports/record/location.h"

struct module;

/* Reads nothing yet. `record` must have a terminated path and a build-id size that fits. */
struct module *module_get(const struct module_record *record);

/* At least one location, innermost first. A NULL module stands for code outside any module. */
struct locations module_locate(struct module *module, uint64_t address);

void symbols_clear(void);

#endif
