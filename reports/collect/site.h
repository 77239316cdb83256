/* Site patterns, "site:name=glob;name=glob": suppressions as narrow as is possible without line numbers. */
#ifndef REPORTS_COLLECT_SITE_H
#define REPORTS_COLLECT_SITE_H

#include "reports/launch/strings.h"
#include "reports/record/finding_text.h"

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
    TRAIT_SHADER,
    TRAIT_CALLERS, /* from here on, chains of callers */
    TRAIT_WRITERS,
    TRAIT_CREATORS,
    TRAIT_RELATED,
    TRAIT_COUNT
};

/* What site patterns are tried on. */
struct traits {
    char *values[TRAIT_COUNT];      /* NULL where not known */
    struct strings system_accesses; /* the frames inside the user's access, such as memcpy */
    bool has_buffer;
    bool cause_may_grow; /* into any in a later row of causes.def */
};

void traits_fill(struct traits *traits, const struct located *located);
void traits_free(struct traits *traits);
/* The pattern for exactly these traits; the caller frees it. */
char *traits_pattern(const struct traits *traits);

/* `pattern` begins with SITE_PREFIX. NULL for a bad one; the caller frees the result. */
struct site *site_parse(const char *pattern);
/* A condition on something that the finding does not know yet holds. */
bool site_matches(const struct site *site, const struct traits *traits);

#endif
