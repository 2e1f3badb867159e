#include "scan.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <weir/cpu.h>

#define KERNEL WEIR_AVX2 static

KERNEL inline __m256i load(const char *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

KERNEL inline __m256i equal(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

KERNEL inline __m256i at_most(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_min_epu8(bytes, _mm256_set1_epi8(byte)));
}

KERNEL inline uint32_t bits(__m256i flags)
{
    return (uint32_t)_mm256_movemask_epi8(flags);
}

/* Values are short, and each one's start waits for the end of the last: half a vector answers
 * sooner than a whole one. */
KERNEL inline const char *find_string_stop(const char *at)
{
    for (;; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        /* Flipping one bit moves the quote just above the control characters. */
        __m128i moved = bytes ^ _mm_set1_epi8((char)0x82);
        __m128i stops = _mm_cmplt_epi8(moved, _mm_set1_epi8(INT8_MIN + 0x21)) |
                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
        uint32_t found = (uint32_t)_mm_movemask_epi8(stops);
        if (G_LIKELY(found))
            return at + _tzcnt_u32(found);
    }
}

KERNEL inline const char *skip_digits(const char *at)
{
    for (;; at += 16) {
        /* Moves the digits to the bottom of the signed range. */
        __m128i moved =
            _mm_add_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8(0x80 - '0'));
        uint32_t found =
            (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(moved, _mm_set1_epi8(INT8_MIN + 9)));
        if (G_LIKELY(found))
            return at + _tzcnt_u32(found);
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
        .spaces = bits(at_most(low, ' ')) | (uint64_t)bits(at_most(high, ' ')) << 32,
    };
}

KERNEL inline uint64_t running_parity(uint64_t marks)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)marks), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

#include "scan_body.h"

const JsonScanner json_scanner_avx2 = {scan_value, scan_row, search_text, compact_text};
#endif
