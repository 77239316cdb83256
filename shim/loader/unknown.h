/* GL functions that are newer than glsan. Loaders look up every name that they have heard of, so the program
 * gets a stub that lists the function when it is first called. Any thread may call these. */
#ifndef SHIM_LOADER_UNKNOWN_H
#define SHIM_LOADER_UNKNOWN_H

#include <stdbool.h>

/* For a name that is not hooked: whether it has the form of GL's names, and is not in known_names.txt. That
 * file holds those of gl.xml, sorted and without their "gl". */
bool unknown_is_gl(const char *name);
/* What to hand to `caller`, whose look-up of a name that is not hooked gave `found`. */
void *unknown_substitute(const char *name, void *found, const void *caller);

#endif
