/* The naive model of one buffer: for each byte and context, the number of the last command that used it. */
#ifndef TESTS_TRACKER_MODEL_H
#define TESTS_TRACKER_MODEL_H

#include "tests/tracker/fake_host.h"

enum { SMALL_PAGE = 256, SIZE = 24 * SMALL_PAGE, CONTEXTS = 2 };

/* For each context, the number of the last command that something covers. */
struct clock {
    uint32_t commands[CONTEXTS];
};

struct model {
    unsigned current;
    struct clock issued[CONTEXTS]; /* what a fence in each context would cover */
    struct clock proven;
    struct clock last_use[SIZE];
    struct range race; /* the one racing write */
    bool raced[SIZE];
};

extern struct model model;

void clock_merge(struct clock *into, struct clock other);
/* A command of the current context uses these bytes. */
void model_use(size_t offset, size_t size);
void model_clear(struct range range);
/* The first run of bytes in `range` that are not in flight. */
struct range model_first_free(struct range range);
bool model_is_free(struct range range);
void model_race(struct range range);
/* Fails the test unless the fake host's findings agree. Returns whether a race was found. */
bool model_judge(unsigned seed);

#endif
