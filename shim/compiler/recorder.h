/* Shaders that record what they touch. They are the program's own source or module with calls added, so that
 * the driver computes everything as it did, and an index that is out of bounds stays so. */
#ifndef SHIM_COMPILER_RECORDER_H
#define SHIM_COMPILER_RECORDER_H

#include "shim/compiler/module.h"

/* `modules` has one for each stage, or NULL, and their usages are found. */
void recorder_reply(struct job *job, const struct module *const *modules);

#endif
