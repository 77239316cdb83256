/* GL that is, or may be, called past the hooks. Any thread may call these, but no signal handler. */
#ifndef SHIM_LOADER_UNSEEN_H
#define SHIM_LOADER_UNSEEN_H

#include "tracker/base/host.h"

/* Set for good once calls into the tracked contexts may be missing, so that nothing is a proof any more. */
extern bool host_calls_unseen;

/* Lists a function or a library as unchecked, and sets host_calls_unseen. `pc` may be NULL. */
void unseen_list(enum unchecked reason, const char *name, const void *pc);
/* Lists each namespace of dlmopen that has loaded a GL of its own. That GL has its own contexts. */
void unseen_list_namespaces(void);

#endif
