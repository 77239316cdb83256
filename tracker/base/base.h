/* Small types that the whole tracker shares. */
#ifndef TRACKER_BASE_BASE_H
#define TRACKER_BASE_BASE_H

#include <GL/gl.h>
#include <GL/glext.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* The few steps of a streaming draw. Where the function is not static, the linker does the inlining. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define KIB(n) ((uint64_t)(n) << 10)
#define MIB(n) ((uint64_t)(n) << 20)

/* Visits the set bits of a 64-bit mask, lowest first. */
#define FOR_EACH_BIT(bit, mask)                                                                          \
    for (uint64_t bit##_left = (mask), bit = 0; bit##_left && (bit = __builtin_ctzll(bit##_left), true); \
         bit##_left &= bit##_left - 1)

/* One call into GL: the entry point as the program spelled it, and the return address. */
struct call {
    const char *name;
    const void *pc;
};

/* Bytes `begin` up to but not including `end`; empty when begin >= end. */
struct range {
    uint64_t begin, end;
};

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}
static inline uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}
static inline bool is_power_of_two(uint64_t n)
{
    return !(n & (n - 1));
}

static inline bool range_empty(struct range r)
{
    return r.begin >= r.end;
}
static inline uint64_t range_size(struct range r)
{
    return range_empty(r) ? 0 : r.end - r.begin;
}

static inline struct range range_clip(struct range a, struct range b)
{
    return (struct range){greater(a.begin, b.begin), lesser(a.end, b.end)};
}

static inline bool range_overlaps(struct range a, struct range b)
{
    return !range_empty(range_clip(a, b));
}

static inline bool range_contains(struct range outer, struct range inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline struct range range_hull(struct range a, struct range b)
{
    if (range_empty(a) || range_empty(b))
        return range_empty(a) ? b : a;
    return (struct range){lesser(a.begin, b.begin), greater(a.end, b.end)};
}

static inline uint64_t load_word(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A word at a time: uthash's own functions take bytes, and shapes are looked up between draws. */
static inline uint32_t hash_bytes(const void *bytes, size_t size)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = size;
    const char *at = bytes;
    for (; size >= 8; size -= 8, at += 8)
        hash = ((hash << 29 | hash >> 35) ^ load_word(at)) * odd;
    while (size--)
        hash = hash * 257 + (uint8_t)*at++;
    return (hash ^ hash >> 32) * odd >> 32;
}

/* base + count * size, held at a value past any buffer instead of wrapping round. */
static inline uint64_t offset_add(uint64_t base, uint64_t count, uint64_t size)
{
    const uint64_t limit = UINT64_C(1) << 62;
    uint64_t product;
    if (__builtin_mul_overflow(count, size, &product) || (product | base) >= limit)
        return limit;
    return base + product;
}

#endif
