/* Keeps glsan's handlers of SIGSEGV and SIGTRAP first, while the program sees and gets its own dispositions.
 * Each is left alone until glsan first needs it. A signal handler may call all of this. */
#ifndef SHIM_TRAPS_SIGNALS_H
#define SHIM_TRAPS_SIGNALS_H

#include <stdbool.h>

/* Installs the handler, or takes the place back from one that got in by a raw system call. */
bool signals_install(int number);
/* Ends the process with SIGABRT, whatever the program does with that signal. */
void signals_abort(void);
void signals_after_fork(void);

#endif
