#include "tracker/memory/change_mask.h"
#include <endian.h>

static bool take_bytes(uint8_t *old, const uint8_t *new, size_t at, size_t end, uint8_t *mask)
{
    bool all = true;
    for (; at < end; at++) {
        uint8_t byte = new[at];
        all &= old[at] != byte;
        mask[at / 8] |= (old[at] != byte) << at % 8;
        old[at] = byte;
    }
    return all;
}

static bool take_words(uint8_t *old, const uint8_t *new, size_t at, size_t end, uint8_t *mask)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f), gather = UINT64_C(0x0002040810204081);
    uint8_t all = UINT8_MAX;
    for (; at < end; at += 8) {
        uint64_t word = load_word(new + at), changed = le64toh(load_word(old + at) ^ word);
        memcpy(old + at, &word, sizeof word);
        uint64_t top_bits = (((changed & low_bits) + low_bits) | changed) & ~low_bits;
        all &= mask[at / 8] = top_bits * gather >> 56;
    }
    return all == UINT8_MAX;
}

#if defined(__x86_64__) || defined(__i386__)
#include <immintrin.h>

enum { CHUNK = 64 };

__attribute__((target("avx2"))) static bool take_wide(uint8_t *old, const uint8_t *new, size_t at, size_t end,
                                                      uint8_t *mask)
{
    uint64_t all = UINT64_MAX;
    for (mask += at / 8; at < end; at += CHUNK, mask += CHUNK / 8) {
        const __m256i_u *from = (const void *)(new + at);
        __m256i_u *to = (void *)(old + at);
        __m256i low = from[0], high = from[1];
        __asm__("" : "+x"(low), "+x"(high)); /* or the compiler loads them twice */
        uint64_t changed = ~((uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, to[0])) |
                             (uint64_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, to[1])) << 32);
        to[0] = low;
        to[1] = high;
        all &= changed;
        memcpy(mask, &changed, sizeof changed);
    }
    return all == UINT64_MAX;
}
#endif

bool change_mask_take(uint8_t *old, const uint8_t *new, struct range part, uint8_t *mask)
{
    size_t begin = lesser((part.begin + 7) / 8 * 8, part.end), end = greater(begin, part.end / 8 * 8);
    bool all = take_bytes(old, new, part.begin, begin, mask);
#if defined(__x86_64__) || defined(__i386__)
    if (__builtin_cpu_supports("avx2")) {
        size_t size = (end - begin) / CHUNK * CHUNK;
        all &= take_wide(old, new, begin, begin + size, mask);
        begin += size;
    }
#endif
    all &= take_words(old, new, begin, end, mask);
    return take_bytes(old, new, end, part.end, mask) && all;
}
