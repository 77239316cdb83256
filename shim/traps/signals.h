/* Keeps glsan's SIGSEGV handler first, while the program sees and gets its own disposition. Until the first
 * page is protected, dispositions are left alone. A signal handler may call all of this. */
#ifndef SHIM_TRAPS_SIGNALS_H
#define SHIM_TRAPS_SIGNALS_H

#include <stdbool.h>

/* Installs the handler, or takes the place back from one that got in by a raw system call. */
bool signals_install(void);
/* Ends the process with SIGABRT, whatever the program does with that signal. */
void signals_abort(void);
void signals_after_fork(void);

#endif
