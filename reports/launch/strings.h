/* Shared strings, and lists of them without repeats. */
#ifndef REPORTS_LAUNCH_STRINGS_H
#define REPORTS_LAUNCH_STRINGS_H

#include <stdbool.h>
#include <stddef.h>

/* The one copy of that text, which lasts until strings_clear. */
const char *string_share(const char *string) __attribute__((returns_nonnull));
void strings_clear(void);

/* In order of arrival. Start from a zeroed struct. */
struct strings {
    const char **items; /* shared */
    size_t count;
};

/* Returns whether the string is new to the list. */
bool strings_add(struct strings *strings, const char *string);
bool strings_equal(const struct strings *a, const struct strings *b);
/* Leaves an empty list. */
void strings_free(struct strings *strings);

#endif
