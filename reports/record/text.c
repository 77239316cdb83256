#include "reports/record/text.h"
#include <string.h>

/* The C library's printf and multibyte functions may allocate and follow the program's locale, so the fault
 * handler cannot use them. */

struct text text_over(char *bytes, size_t size)
{
    if (size)
        bytes[0] = '\0';
    return (struct text){.bytes = bytes, .size = size};
}

void text_append(struct text *text, const char *bytes, size_t count)
{
    if (text->length >= text->size)
        return;
    size_t room = text->size - text->length - 1;
    if (count > room)
        count = room;
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
    text->bytes[text->length] = '\0';
}

static void text_number(struct text *text, unsigned long long value, unsigned base)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    text_append(text, digits + start, sizeof digits - start);
}

int32_t utf8_next(const char **cursor)
{
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return UTF8_INVALID;
    int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    int32_t code = bytes[0] & (0x3f >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return UTF8_INVALID;
    *cursor += more;
    return code;
}

/* False for what a terminal would act on, what reorders or breaks a line, and what XML forbids. */
static bool code_is_printable(int32_t code)
{
    return code >= 0x20 && !(code >= 0x7f && code <= 0x9f) && !(code >= 0x2028 && code <= 0x202e) &&
           !(code >= 0x2066 && code <= 0x2069) && code != 0xfffe && code != 0xffff;
}

static void text_escaped(struct text *text, const char *string, size_t limit)
{
    const char *end = string + strnlen(string, limit);
    const char *pending = string;
    while (string < end) {
        const char *start = string;
        if (code_is_printable(utf8_next(&string)))
            continue;
        text_append(text, pending, (size_t)(start - pending));
        for (; start < string; start++) {
            text_append(text, "\\x0", (unsigned char)*start < 16 ? 3 : 2);
            text_number(text, (unsigned char)*start, 16);
        }
        pending = string;
    }
    text_append(text, pending, (size_t)(string - pending));
}

bool prefix_skip(const char **cursor, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*cursor, prefix, length) != 0)
        return false;
    *cursor += length;
    return true;
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    while (*format) {
        size_t plain = strcspn(format, "%");
        if (plain) {
            text_append(text, format, plain);
            format += plain;
        } else if (prefix_skip(&format, "%s")) {
            text_escaped(text, va_arg(arguments, const char *), text->size);
        } else if (prefix_skip(&format, "%.*s")) {
            size_t limit = (size_t)va_arg(arguments, int);
            text_escaped(text, va_arg(arguments, const char *), limit);
        } else if (prefix_skip(&format, "%u")) {
            text_number(text, va_arg(arguments, unsigned), 10);
        } else if (prefix_skip(&format, "%llu")) {
            text_number(text, va_arg(arguments, unsigned long long), 10);
        } else if (prefix_skip(&format, "%llx")) {
            text_number(text, va_arg(arguments, unsigned long long), 16);
        } else {
            text_append(text, format++, 1);
        }
    }
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

bool text_fail(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
    return false;
}

void text_pad(struct text *text, size_t length)
{
    for (size_t i = text->length; i < length; i++)
        text_append(text, " ", 1);
}

void text_style(struct text *text, enum style style)
{
    static const char *const codes[] = {
        [STYLE_NOTE] = "\033[1;36m", [STYLE_WARNING] = "\033[1;33m", [STYLE_ERROR] = "\033[1;31m",
        [STYLE_BOLD] = "\033[1m",    [STYLE_FAINT] = "\033[2m",      [STYLE_PLAIN] = "\033[0m",
    };
    if (text->colour)
        text_append(text, codes[style], strlen(codes[style]));
}

void text_count(struct text *text, const char *before, unsigned long long count, const char *noun)
{
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    text_format(text, "%s%llu %s%s", before, count, noun, count == 1 ? "" : plural);
}

void text_path(struct text *text, const char *pattern, unsigned pid)
{
    while (*pattern) {
        if (prefix_skip(&pattern, "%p"))
            text_number(text, pid, 10);
        else
            text_append(text, pattern++, 1);
    }
}
