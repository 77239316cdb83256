/* What the code that an entry point can reach does with each resource. */
#ifndef SHIM_COMPILER_USAGE_H
#define SHIM_COMPILER_USAGE_H

#include "shim/compiler/module.h"

/* Adds one stage's uses to the job's resources. */
void usage_find(const struct module *module);
/* These two once all stages are in. */
bool usage_needs_watch(struct resource *resource);
void usage_reply(struct job *job);

#endif
