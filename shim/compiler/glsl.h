/* GLSL to SPIR-V, by glslang. */
#ifndef SHIM_COMPILER_GLSL_H
#define SHIM_COMPILER_GLSL_H

#include "shim/compiler/job.h"

/* Links the job's shaders of one stage, and fills their `source` and `guards`. The module is only
 * to be studied. */
struct text glsl_compile(struct job *job, unsigned stage);
/* A module with all these functions, called or not. */
struct text glsl_compile_functions(const char *functions);
/* glslang takes tens of milliseconds to learn the built-in functions of a version, the first time. */
void glsl_prepare(const char *version_line);

#endif
