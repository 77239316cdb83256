/* The expressions of a shader's source that use a watched resource. The compiler's module gives their types
 * and layouts; it cannot say where they stand. */
#ifndef SHIM_COMPILER_SITES_H
#define SHIM_COMPILER_SITES_H

#include "shim/compiler/place.h"

/* An expression that is only known at run time, between two tokens. */
struct index {
    struct token *open, *close;
    uint32_t length, stride; /* the length is 0 where only the binding gives it */
};

struct site {
    struct token *first, *last;             /* what to quote */
    struct token *outer_first, *outer_last; /* an expression round it that is only used for its value */
    unsigned uses;
    const struct target *targets;
    uint32_t target_count;
    const char *selector; /* GLSL for the number of the target */
    bool may_select_none; /* without that being a mistake */
    bool may_leave;       /* the binding, likewise */
    LIST(struct index) indices;
    struct place place; /* inside a block; else it has no type */
};

struct sites {
    struct site *items;
    size_t count;
};

/* A function that takes an image, a buffer texture or a counter is changed to take its number too. */
struct sites sites_find(const struct source *source, const struct module *module);

#endif
