/* Follows the code that a module's entry point can reach. */
#ifndef SHIM_COMPILER_WALK_H
#define SHIM_COMPILER_WALK_H

#include "shim/compiler/site.h"

/* Adds one stage's uses to the job's resources. */
void walk_uses(const struct module *module);
/* The instructions that use a watched resource, once for each call that leads there with a resource. */
struct sites walk_sites(const struct module *module);

#endif
