/* Small helpers of the glsan program, which has one thread. Running out of memory ends it with
 * EXIT_INTERNAL, so no allocation here returns NULL. The caller frees what it is given. */
#ifndef REPORTS_LAUNCH_SUPPORT_H
#define REPORTS_LAUNCH_SUPPORT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 64,
    EXIT_FINDINGS = 66,
    EXIT_NO_GL = 67,
    EXIT_INTERNAL = 70,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

_Noreturn void memory_exhausted(void);
void *memory_check(void *pointer) __attribute__((returns_nonnull));
void *memory_zeroed(size_t size) __attribute__((returns_nonnull));
/* Makes room for one more item in an array of `count` items that only this function has sized. */
void *array_grow(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));
char *string_copy(const char *string) __attribute__((returns_nonnull));
char *string_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* Cuts the white space off both ends, in place. */
char *string_trim(char *string);

/* FNV-1a. Fingerprints and generated suppressions store it, so it must not change. */
uint64_t string_hash(const char *string);

/* Opens a regular file for reading without blocking on anything else; -1 on failure. */
int file_open_regular(int folder, const char *path);

int64_t clock_ms(void);

/* Formats as text_format does. The next call reuses the bytes. */
const char *message_vformat(const char *format, va_list arguments);
/* Prints such a message on stderr, after "glsan: ". */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>

/* Empties a uthash table and passes each item to `release`. */
#define TABLE_FREE(table, release)                  \
    do {                                            \
        __typeof__(table) table_item = (table);     \
        HASH_CLEAR(hh, table);                      \
        while (table_item) {                        \
            void *table_next = table_item->hh.next; \
            release(table_item);                    \
            table_item = table_next;                \
        }                                           \
    } while (0)

#endif
