/* The expressions of a shader's source that use a watched resource. The compiler's module gives their types
 * and layouts; it cannot say where they stand. */
#ifndef SHIM_COMPILER_EXPRESSIONS_H
#define SHIM_COMPILER_EXPRESSIONS_H

#include "shim/compiler/site.h"

/* A function that takes an image, a buffer texture or a counter is changed to take its number too. */
struct sites expressions_find(const struct source *source, const struct module *module);

#endif
