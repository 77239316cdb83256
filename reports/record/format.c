#include "reports/record/format.h"
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The longest exact decimal expansion of a double has 767 digits. */
enum { MAX_DIGITS = 768 };

struct output {
    char *bytes;
    size_t room, length;
};

struct conversion {
    bool zeros;
    int width, precision; /* a negative width pads on the right; a negative precision is none */
    size_t size;          /* of an integer argument */
};

/* digits[0] is the least significant, and is worth 10^exponent. */
struct decimal {
    uint8_t digits[MAX_DIGITS];
    int count, exponent;
};

static void put(struct output *output, char c)
{
    if (output->length < output->room)
        output->bytes[output->length++] = c;
}

static void put_many(struct output *output, char c, int64_t count)
{
    for (; count > 0 && output->length < output->room; count--)
        put(output, c);
}

static void put_field(struct output *output, struct conversion how, bool minus, const char *text,
                      size_t length)
{
    int64_t used = (int64_t)length + minus;
    put_many(output, ' ', how.zeros ? 0 : how.width - used);
    put_many(output, '-', minus);
    put_many(output, '0', how.zeros ? how.width - used : 0);
    for (size_t i = 0; i < length; i++)
        put(output, text[i]);
    put_many(output, ' ', -(int64_t)how.width - used);
}

static void put_integer(struct output *output, struct conversion how, bool minus, uint64_t value, char letter)
{
    const char *alphabet = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = letter == 'x' || letter == 'X' ? 16 : 10;
    char digits[20], *end = digits + sizeof digits, *at = end;
    do
        *--at = alphabet[value % base];
    while (value /= base);
    put_field(output, how, minus, at, end - at);
}

static void decimal_scale(struct decimal *number, unsigned factor, uint64_t carry)
{
    int i = 0;
    for (; i < number->count || carry; i++, carry /= 10) {
        carry += i < number->count ? number->digits[i] * factor : 0;
        number->digits[i] = carry % 10;
    }
    number->count = i;
}

/* The digit that is worth 10^place. */
static int decimal_digit(const struct decimal *number, int place)
{
    int index = place - number->exponent;
    return index >= 0 && index < number->count ? number->digits[index] : 0;
}

/* To the nearest, and a tie to the even digit. */
static void decimal_round(struct decimal *number, int precision)
{
    int dropped = number->count - precision;
    if (dropped <= 0)
        return;
    bool breaks_tie = number->digits[dropped] & 1;
    for (int i = 0; i < dropped - 1; i++)
        breaks_tie |= number->digits[i] != 0;
    bool up = number->digits[dropped - 1] + breaks_tie > 5;
    memmove(number->digits, number->digits + dropped, precision);
    number->count = precision;
    number->exponent += dropped;
    decimal_scale(number, 1, up);
}

/* mantissa * 2^power, which is above zero, as %g has it. */
static void put_magnitude(struct output *output, uint64_t mantissa, int power, int precision)
{
    struct decimal number = {.exponent = power < 0 ? power : 0};
    decimal_scale(&number, 1, mantissa);
    for (int i = 0; i < power || i < -power; i++)
        decimal_scale(&number, power < 0 ? 5 : 2, 0);
    decimal_round(&number, precision);

    int highest = number.exponent + number.count - 1, lowest = number.exponent;
    while (!decimal_digit(&number, lowest))
        lowest++;
    bool scientific = highest < -4 || highest >= precision;
    int units = scientific ? highest : 0;
    for (int place = highest > units ? highest : units; place >= units || place >= lowest; place--) {
        put_many(output, '.', place == units - 1);
        put(output, (char)('0' + decimal_digit(&number, place)));
    }
    if (scientific) {
        put(output, 'e');
        put(output, highest < 0 ? '-' : '+');
        put_integer(output, (struct conversion){.zeros = true, .width = 2}, false,
                    highest < 0 ? -highest : highest, 'u');
    }
}

/* By integers alone, so that no floating-point exception of the program's is raised. */
static void put_float(struct output *output, struct conversion how, double value)
{
    enum { MANTISSA_BITS = 52, NOT_FINITE = 0x7ff, BIAS = 1023 + MANTISSA_BITS };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t one = UINT64_C(1) << MANTISSA_BITS, fraction = bits & (one - 1);
    int biased = bits >> MANTISSA_BITS & NOT_FINITE;
    char text[MAX_DIGITS + sizeof "0.000e-308"];
    struct output magnitude = {text, sizeof text, 0};
    if (biased == NOT_FINITE) {
        how.zeros = false;
        put_field(output, how, bits >> 63, fraction ? "nan" : "inf", 3);
        return;
    }
    if (biased || fraction)
        put_magnitude(&magnitude, biased ? fraction | one : fraction, (biased ?: 1) - BIAS,
                      how.precision < 0 ? 6 : how.precision + !how.precision);
    else
        put(&magnitude, '0');
    put_field(output, how, bits >> 63, text, magnitude.length);
}

static int read_count(const char **format, va_list *arguments)
{
    int count = 0;
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        count = count * 10 + **format - '0';
    return count;
}

static struct conversion read_conversion(const char **format, va_list *arguments)
{
    struct conversion how = {.zeros = **format == '0', .precision = -1, .size = sizeof(int)};
    *format += how.zeros;
    how.width = read_count(format, arguments);
    if (**format == '.') {
        ++*format;
        how.precision = read_count(format, arguments);
    }
    for (; **format == 'l' || **format == 'z'; ++*format)
        how.size = (*format)[-1] == 'l' ? sizeof(long long) : sizeof(long);
    return how;
}

static void convert(struct output *output, struct conversion how, char letter, va_list *arguments)
{
    if (letter == 's') {
        const char *text = va_arg(*arguments, const char *) ?: "(null)";
        put_field(output, how, false, text, how.precision < 0 ? strlen(text) : strnlen(text, how.precision));
    } else if (letter == 'c') {
        put_field(output, how, false, &(char){(char)va_arg(*arguments, int)}, 1);
    } else if (letter == 'd') {
        int64_t value = how.size == sizeof(int) ? va_arg(*arguments, int) : va_arg(*arguments, int64_t);
        put_integer(output, how, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, letter);
    } else if (letter == 'u' || letter == 'x' || letter == 'X') {
        put_integer(output, how, false,
                    how.size == sizeof(int) ? va_arg(*arguments, unsigned) : va_arg(*arguments, uint64_t),
                    letter);
    } else if (letter == 'g') {
        put_float(output, how, va_arg(*arguments, double));
    } else {
        put(output, letter);
    }
}

size_t format_text(char *out, size_t size, const char *format, va_list arguments)
{
    if (!size)
        return 0;
    struct output output = {out, size - 1, 0};
    va_list rest;
    va_copy(rest, arguments);
    while (*format) {
        if (*format++ != '%') {
            put(&output, format[-1]);
            continue;
        }
        struct conversion how = read_conversion(&format, &rest);
        if (*format)
            convert(&output, how, *format++, &rest);
    }
    va_end(rest);
    out[output.length] = '\0';
    return output.length;
}
