/* vsnprintf for a signal handler: it takes no lock, allocates nothing and ignores the locale. */
#ifndef REPORTS_RECORD_FORMAT_H
#define REPORTS_RECORD_FORMAT_H

#include <stdarg.h>
#include <stddef.h>

/* Knows %s, %c, %d, %u, %x, %X, %g and %%; the flag 0, a width, a precision for %s and %g, and the sizes l,
 * ll and z. Cuts off what does not fit, ends the text with NUL, and returns the length that it wrote. */
__attribute__((format(printf, 3, 0))) size_t format_text(char *out, size_t size, const char *format,
                                                         va_list arguments);

#endif
