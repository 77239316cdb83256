/* GLSL to SPIR-V, by glslang. The module is only studied: the driver never gets it. */
#ifndef SHIM_COMPILER_GLSL_H
#define SHIM_COMPILER_GLSL_H

#include "shim/compiler/job.h"

/* Links the job's shaders of one stage, and fills their `source` and `guards`. */
struct text glsl_compile(struct job *job, unsigned stage);

#endif
