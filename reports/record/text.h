/* Building text in a fixed array. Like all of this folder it allocates nothing and does no I/O, so the fault
 * handler may call it. */
#ifndef REPORTS_RECORD_TEXT_H
#define REPORTS_RECORD_TEXT_H

#include "reports/record/record.h"
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Appends to `bytes`, cutting off what does not fit; always NUL-terminated. */
struct text {
    char *bytes;
    size_t size, length;
    bool colour;
};

enum style { STYLE_NOTE, STYLE_WARNING, STYLE_ERROR, STYLE_BOLD, STYLE_FAINT, STYLE_PLAIN };

enum { UTF8_INVALID = -1 };

/* An empty text that writes to `bytes`. */
struct text text_over(char *bytes, size_t size);

/* Appends like printf, but knows only %s, %.*s, %u, %llu and %llx. A %s is taken as the user's bytes:
 * control characters and invalid UTF-8 in it become \xNN. */
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(struct text *text, const char *format, va_list arguments);
/* The same, for an error message: returns false. */
bool text_fail(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Appends the bytes as they are. */
void text_append(struct text *text, const char *bytes, size_t count);
/* Appends spaces until the text has that length. */
void text_pad(struct text *text, size_t length);
void text_style(struct text *text, enum style style);
/* "1 fence", "2 processes" */
void text_count(struct text *text, const char *before, unsigned long long count, const char *noun);
/* Appends a report's name, with `pid` for each %p. */
void text_path(struct text *text, const char *pattern, unsigned pid);

/* Moves *cursor past `prefix`, if it begins with that. */
bool prefix_skip(const char **cursor, const char *prefix);
/* Returns the code point at *cursor and moves past it, or returns UTF8_INVALID and moves one byte. */
int32_t utf8_next(const char **cursor);

#endif
