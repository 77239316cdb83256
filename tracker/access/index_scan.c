#include "tracker/access/index_scan.h"

/* Written so that the compiler makes vector code of it: a restart index becomes all ones or zero. */
#define SCAN(type)                                                                      \
    do {                                                                                \
        typedef type __attribute__((aligned(1), may_alias)) loose;                      \
        const loose *values = indices;                                                  \
        type low = (type)-1, high = 0, restart = (type)format.restart;                  \
        if (restart == format.restart) {                                                \
            for (uint32_t i = 0; i < count; i++) {                                      \
                type skip = values[i] == restart ? (type)-1 : 0, up = values[i] | skip, \
                     down = values[i] & ~skip;                                          \
                low = up < low ? up : low;                                              \
                high = down > high ? down : high;                                       \
            }                                                                           \
        } else {                                                                        \
            for (uint32_t i = 0; i < count; i++) {                                      \
                low = values[i] < low ? values[i] : low;                                \
                high = values[i] > high ? values[i] : high;                             \
            }                                                                           \
        }                                                                               \
        return (struct index_bounds){low, high};                                        \
    } while (0)

static ALWAYS_INLINE struct index_bounds scan(const void *indices, uint32_t count, struct index_format format)
{
    if (format.size == 1)
        SCAN(uint8_t);
    if (format.size == 2)
        SCAN(uint16_t);
    SCAN(uint32_t);
}

#if defined(__x86_64__) || defined(__i386__)
__attribute__((target("avx2"))) static struct index_bounds scan_wide(const void *indices, uint32_t count,
                                                                     struct index_format format)
{
    return scan(indices, count, format);
}
#endif

struct index_bounds index_scan(const void *indices, uint32_t count, struct index_format format)
{
#if defined(__x86_64__) || defined(__i386__)
    if (__builtin_cpu_supports("avx2"))
        return scan_wide(indices, count, format);
#endif
    return scan(indices, count, format);
}

uint32_t index_at(const uint8_t *indices, size_t i, uint32_t size)
{
    uint16_t half;
    uint32_t word;
    if (size == 1)
        return indices[i];
    if (size == 2)
        return memcpy(&half, indices + i * 2, sizeof half), half;
    return memcpy(&word, indices + i * 4, sizeof word), word;
}

static ALWAYS_INLINE void mark(const void *indices, uint32_t count, struct index_format format, uint32_t min,
                               uint64_t span, uint8_t *mask)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t index = index_at(indices, i, format.size), bit = index - min;
        if (LIKELY(bit < span && index != format.restart))
            mask[bit / 8] |= 1U << bit % 8;
    }
}

bool index_mark(const void *indices, uint32_t count, struct index_format format, uint32_t min, uint64_t span,
                uint8_t *mask)
{
    if (format.size == 2) /* a loop for each common size */
        mark(indices, count, (struct index_format){2, format.restart}, min, span, mask);
    else if (format.size == 4)
        mark(indices, count, (struct index_format){4, format.restart}, min, span, mask);
    else
        mark(indices, count, format, min, span, mask);
    for (uint64_t byte = 0; byte < span / 8; byte++)
        if (mask[byte] != 0xff)
            return false;
    return mask[span / 8] == (1 << span % 8) - 1;
}
