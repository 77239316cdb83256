/* One expression or instruction of a shader that uses a resource. */
#ifndef SHIM_COMPILER_SITE_H
#define SHIM_COMPILER_SITE_H

#include "shim/compiler/place.h"

/* A number that is only known at run time. */
struct index {
    struct token *open, *close; /* in source, it stands between these */
    uint32_t length, stride;    /* the length is 0 where only the binding gives it */
    uint32_t id;                /* in a module */
};

struct site {
    unsigned uses;
    const struct target *targets;
    uint32_t target_count;
    const char *selector; /* GLSL for the number of the target */
    bool may_select_none; /* without that being a mistake */
    bool may_leave;       /* the binding, likewise */
    LIST(struct index) indices;
    struct place place; /* inside a block; else it has no type */
    const char *file, *text;
    unsigned line; /* or 0 */

    /* In source */
    struct token *first, *last;
    struct token *outer_first, *outer_last; /* an expression round it that is only used for its value */

    /* In a module */
    const uint32_t *instruction;
    LIST(uint32_t) choices; /* the ids that `selector` calls choice0, choice1 and so on */
    bool passed;            /* some of the ids are a calling function's */
};

struct sites {
    struct site *items;
    size_t count;
};

static inline bool any_watched(const struct target *targets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (targets[i].resource && targets[i].resource->watched)
            return true;
    return false;
}

#endif
