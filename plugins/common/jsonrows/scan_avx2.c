#include "scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt"))) static

KERNEL inline __m256i load(const char *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

KERNEL inline __m256i equal(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

KERNEL inline uint32_t bits(__m256i flags)
{
    return (uint32_t)_mm256_movemask_epi8(flags);
}

KERNEL inline const char *find_string_stop(const char *at)
{
    for (;; at += 32) {
        __m256i bytes = load(at);
        __m256i controls = _mm256_cmpeq_epi8(bytes, _mm256_min_epu8(bytes, _mm256_set1_epi8(0x1F)));
        uint32_t stops = bits(equal(bytes, '"') | equal(bytes, '\\') | controls);
        if (G_LIKELY(stops))
            return at + _tzcnt_u32(stops);
    }
}

KERNEL inline const char *skip_digits(const char *at)
{
    for (;; at += 32) {
        /* Moves the digits to the bottom of the signed range. */
        __m256i moved = _mm256_add_epi8(load(at), _mm256_set1_epi8(0x80 - '0'));
        uint32_t others = bits(_mm256_cmpgt_epi8(moved, _mm256_set1_epi8(INT8_MIN + 9)));
        if (G_LIKELY(others))
            return at + _tzcnt_u32(others);
    }
}

KERNEL inline bool has_label(const char *at, const KeyGuess *guess)
{
    uint64_t same = bits(_mm256_cmpeq_epi8(load(at), load(guess->label)));
    if (G_UNLIKELY(guess->size > 32))
        same |= (uint64_t)bits(_mm256_cmpeq_epi8(load(at + 32), load(guess->label + 32))) << 32;
    return _tzcnt_u64(~same) >= guess->size;
}

KERNEL inline uint64_t mask_of(__m256i low, __m256i high, char byte)
{
    return bits(equal(low, byte)) | (uint64_t)bits(equal(high, byte)) << 32;
}

KERNEL inline ByteMasks classify(const char *at)
{
    __m256i low = load(at), high = load(at + 32);
    /* One bit tells square brackets from braces. */
    __m256i fold = _mm256_set1_epi8(0x20);
    return (ByteMasks){
        .quotes = mask_of(low, high, '"'),
        .backslashes = mask_of(low, high, '\\'),
        .opens = mask_of(low | fold, high | fold, '{'),
        .closes = mask_of(low | fold, high | fold, '}'),
        .commas = mask_of(low, high, ','),
        .newlines = mask_of(low, high, '\n'),
    };
}

KERNEL inline uint64_t running_parity(uint64_t marks)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)marks), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

#include "scan_body.h"

const JsonScanner json_scanner_avx2 = {scan_value, scan_row, search_text};
#endif
