/* Holds format_text against the C library, on seeded values. Prints each difference. */
#include "reports/record/format.h"
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned compared, differences;

static uint64_t random_bits(void)
{
    return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

__attribute__((format(printf, 1, 2))) static void compare(const char *format, ...)
{
    char ours[1024] = "untouched", theirs[1024] = "untouched";
    size_t size = lrand48() % 4 ? sizeof ours : (size_t)lrand48() % 12;
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t length = format_text(ours, size, format, arguments);
    vsnprintf(theirs, size, format, again);
    va_end(again);
    va_end(arguments);
    compared++;
    if (memcmp(ours, theirs, sizeof ours) != 0 || length != (size ? strlen(theirs) : 0))
        differences += printf("%s in %zu bytes: \"%s\", not \"%s\"\n", format, size, ours, theirs) > 0;
}

int main(void)
{
    const double edges[] = {0,   1,    0.5,     2.5,     999999.5, 9.9999e-5,    1e-4,     1e-5,
                            1e6, 1e22, DBL_MAX, DBL_MIN, FLT_MAX,  DBL_TRUE_MIN, INFINITY, NAN};
    srand48(1);
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        for (int precision = -1; precision < 800; precision += precision < 20 ? 1 : 97)
            compare("%.*g %012g", precision, edges[i], -edges[i]);
    compare("%d %lld %llu 100%%", INT32_MIN, (long long)INT64_MIN, (unsigned long long)UINT64_MAX);
    for (int round = 0; round < 5000; round++) {
        union {
            unsigned long long bits;
            double wide;
            float narrow;
        } any = {random_bits()};
        unsigned long long number = any.bits >> lrand48() % 64;
        int width = (int)lrand48() % 40 - 10, precision = (int)lrand48() % 20 - 1;
        compare("%d %u %lld %llu %zu %ld", (int)number, (unsigned)number, (long long)number, number,
                (size_t)number, (long)number);
        compare("%x %04X %llx %0*llx %*d %05d", (unsigned)number, (unsigned)number, number, width, number,
                width, (int)number, (int)number % 999);
        compare("<%s|%.*s|%*s|%c>", "name", precision, "a longer name", width, "é", 'a' + round % 26);
        compare("%.*g %.*g %*g", precision, any.wide, precision, any.narrow, width, any.narrow);
        compare("%.*g", precision % 7, (double)(number % 100000) / 64);
    }
    printf("%u compared, %u differ\n", compared, differences);
    return differences != 0;
}
