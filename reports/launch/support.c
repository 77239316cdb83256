#include "reports/launch/support.h"
#include "reports/record/text.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void memory_exhausted(void)
{
    complain("out of memory");
    exit(EXIT_INTERNAL);
}

void *memory_check(void *pointer)
{
    if (!pointer)
        memory_exhausted();
    return pointer;
}

void *memory_zeroed(size_t size)
{
    return memory_check(calloc(1, size));
}

void *array_grow(void *items, size_t count, size_t item_size)
{
    if (items && (count & (count - 1)))
        return items;
    return memory_check(reallocarray(items, count ? 2 * count : 1, item_size));
}

char *string_copy(const char *string)
{
    return memory_check(strdup(string));
}

char *string_format(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return memory_check(length < 0 ? NULL : string);
}

char *string_trim(char *string)
{
    while (isspace((unsigned char)*string))
        string++;
    for (char *end = string + strlen(string); end > string && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return string;
}

uint64_t string_hash(const char *string)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * 0x100000001b3;
    return hash;
}

int file_open_regular(int folder, const char *path)
{
    struct stat status;
    if (fstatat(folder, path, &status, 0) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = EINVAL;
        return -1;
    }
    return openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

const char *message_vformat(const char *format, va_list arguments)
{
    static char bytes[8192];
    struct text text = text_over(bytes, sizeof bytes);
    text_vformat(&text, format, arguments);
    return bytes;
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = message_vformat(format, arguments);
    va_end(arguments);
    fprintf(stderr, "glsan: %s\n", message);
}
