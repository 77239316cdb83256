/* Adds the functions of one SPIR-V module to another, and calls them. */
#ifndef SHIM_COMPILER_SPLICE_H
#define SHIM_COMPILER_SPLICE_H

#include "shim/compiler/module.h"

/* The function returns nothing and takes `const int`s. Each argument is the id of a 32-bit integer. */
struct added_call {
    const uint32_t *before; /* an instruction */
    const char *function;
    LIST(uint32_t) arguments;
};

/* Returns the new module. */
struct text splice(const struct module *module, struct text additions, struct added_call *calls,
                   size_t count);

#endif
