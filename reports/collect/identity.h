/* What makes two findings the same: within a run (the merge key), between builds (the fingerprint), and
 * for a generated suppression (the site pattern). The caller frees the strings. */
#ifndef REPORTS_COLLECT_IDENTITY_H
#define REPORTS_COLLECT_IDENTITY_H

#include "reports/record/text.h"

#define SITE_PREFIX "site:"

enum trait {
    TRAIT_CALL,
    TRAIT_IN,
    TRAIT_FROM,
    TRAIT_CODE,
    TRAIT_ACCESS,
    TRAIT_CREATED,
    TRAIT_LABEL,
    TRAIT_CAUSE,
    TRAIT_COUNT
};

/* What site patterns are tried on. The first match fills `values` from the rest. */
struct traits {
    const struct finding *finding;
    const struct locations *stacks;
    char *values[TRAIT_COUNT];
};

/* Keys of one kind sort by line under strcmp. */
char *identity_key(const struct finding *finding, const struct locations stacks[STACK_COUNT]);

/* The part of the key that holds no line or address. A fingerprint is its hash, with the finding's rank
 * among those of the same kind. */
char *identity_kind(const struct finding *finding, const struct locations stacks[STACK_COUNT]);

/* "name=glob;name=glob", as narrow as is possible without lines. */
char *identity_site_pattern(const struct finding *finding, const struct locations stacks[STACK_COUNT]);
/* NULL for a bad pattern; the caller frees the result. */
struct site *site_parse(const char *pattern);
/* A condition on something that the finding does not know yet holds. */
bool site_matches(const struct site *site, struct traits *traits);
void traits_free(struct traits *traits);

/* The function without its parameters; NULL if it is not known. */
char *identity_function(const struct location *location);

#endif
