/* Whether a seccomp filter may be in force, which could kill the process for a call that its author did not
 * foresee. Calls that only save time are then left out. Safe in any thread or signal handler. */
#ifndef SHIM_RUNTIME_SANDBOX_H
#define SHIM_RUNTIME_SANDBOX_H

#include <stdbool.h>

/* Looks for an inherited filter. Call it when files are opened anyway; until then one is assumed. It may
 * change errno. */
void sandbox_inspect(void);
bool sandbox_is_possible(void);
/* Whether the process may have added a filter of its own. One that it inherited has let it load libraries,
 * and so lets it read files. */
bool sandbox_is_announced(void);
/* Whether a debugger may have been attached at the last inspection. */
bool sandbox_may_be_traced(void);

#endif
