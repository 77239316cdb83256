/* A request: the shaders of one linked program, and the resources that the driver found in it. */
#ifndef SHIM_COMPILER_JOB_H
#define SHIM_COMPILER_JOB_H

#include "shim/compiler/tokens.h"

enum { STAGE_VERTEX, STAGE_FRAGMENT, STAGE_GEOMETRY, STAGE_CONTROL, STAGE_EVALUATION, STAGE_COMPUTE, STAGES };

struct shader {
    unsigned stage;
    const struct item *code;
    const char *label, *entry;
    LIST(const struct item *) constants;
    struct source source; /* of GLSL */
    struct text guards;   /* directives that fail where the driver's macros are not as assumed */
};

/* Components that lie side by side. */
struct member {
    struct field_item field;
    const char *name;
    unsigned uses;
};

struct members {
    struct member *items;
    size_t count;
};

struct resource {
    struct resource_item given;
    const char *name;
    LIST(const struct item *) variables;

    bool declared;      /* the compiler found it too */
    bool misplaced;     /* the driver's layout is not the compiler's */
    bool indexed;       /* which bytes are used is chosen at run time */
    bool doubtful;      /* a store may not be reached, or an element may lie outside the binding */
    bool exchanges;     /* an atomic may only overwrite it */
    bool rereads;       /* a shader that uses it may read what the same command has stored */
    bool unconditional; /* some use is inside no if or switch */
    bool watched;
    unsigned stages, uses;
    unsigned stage_uses[STAGES], recorded_uses[STAGES];
    uint64_t reach;
    struct members members;
};

struct job {
    LIST(const char *) extensions;
    LIST(struct shader) shaders;
    LIST(struct resource) resources;
    const char *label;
    const struct item *watch;
    bool keep_uncalled;
};

static inline const char *stage_name(unsigned stage)
{
    static const char *const names[STAGES] = {
        "vertex", "fragment", "geometry", "tessellation control", "tessellation evaluation", "compute"};
    return names[stage];
}

#endif
