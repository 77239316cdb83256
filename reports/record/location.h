/* Stacks at the level of the source: which frames are the user's own, and how they are written. */
#ifndef REPORTS_RECORD_LOCATION_H
#define REPORTS_RECORD_LOCATION_H

#include "reports/record/text.h"

/* `function` and `file` may be NULL; `module` is a file name without its folder. */
struct location {
    const char *function, *file, *module;
    uint64_t offset;
    unsigned line, column;
    bool inlined;
    bool system;             /* as location_is_system says */
    const char *module_path; /* may be NULL */
};

struct locations {
    const struct location *items;
    size_t count;
};

/* In the C or C++ library, a system header or a sanitizer's runtime. */
bool location_is_system(const struct location *location);
bool location_is_main(const struct location *location);

/* The innermost frame that is not the system's, or else the innermost; NULL for an empty stack. */
const struct location *locations_blame(const struct locations *stack);
/* The next frame outwards that is not the system's; NULL at main or at the end. */
const struct location *locations_caller(const struct locations *stack, const struct location *callee);
/* Whether both begin at one instruction. */
bool locations_coincide(const struct locations *a, const struct locations *b);

/* "src/ring.c:88", or "game+0x1a2b". Takes NULL. */
void text_place(struct text *text, const struct location *location);
/* The blamed function and its place, and those of its caller, in case it is a wrapper. No line end. */
void text_site(struct text *text, const struct locations *stack);
/* A line for each frame, and one for each run of the system's frames. */
void text_stack(struct text *text, const struct locations *stack);

#endif
