/* What the shaders do with each resource, once all stages have been walked. */
#ifndef SHIM_COMPILER_USAGE_H
#define SHIM_COMPILER_USAGE_H

#include "shim/compiler/job.h"

bool usage_needs_watch(struct resource *resource);
void usage_reply(struct job *job);

#endif
