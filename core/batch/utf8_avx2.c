/* Validation by table look-up, after Keiser and Lemire (2021). Each way in which two neighbouring
 * bytes can be wrong has a bit. Three tables give the faults that each of their first three nibbles
 * allows, so a bit that all three set is a fault. */
#include "utf8.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>
#include <weir/cpu.h>

enum {
    CUT_SHORT = 1 << 0,  /* a lead byte, then no continuation */
    NO_LEAD = 1 << 1,    /* ASCII, then a continuation */
    OVERLONG_2 = 1 << 2, /* C0 or C1 */
    OVERLONG_3 = 1 << 3, /* E0, then 80 to 9F */
    SURROGATE = 1 << 4,  /* ED, then A0 to BF */
    BAD_4_LOW = 1 << 5,  /* F0 or F5 and above, then 80 to 8F */
    BAD_4_HIGH = 1 << 6, /* F4 and above, then 90 to BF */
    CONTINUED = 1 << 7,  /* two continuations: right only within a long sequence */

    ANY_LOW = CUT_SHORT | NO_LEAD | CONTINUED,
    PAST_F4 = ANY_LOW | BAD_4_LOW | BAD_4_HIGH,
    CONTINUATION = NO_LEAD | OVERLONG_2 | CONTINUED,
};

// clang-format off
static const uint8_t by_first_high[16] = {
    NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD,
    CONTINUED, CONTINUED, CONTINUED, CONTINUED,
    CUT_SHORT | OVERLONG_2, CUT_SHORT,
    CUT_SHORT | OVERLONG_3 | SURROGATE, CUT_SHORT | BAD_4_LOW | BAD_4_HIGH,
};
static const uint8_t by_first_low[16] = {
    ANY_LOW | OVERLONG_2 | OVERLONG_3 | BAD_4_LOW, ANY_LOW | OVERLONG_2, ANY_LOW, ANY_LOW,
    ANY_LOW | BAD_4_HIGH, PAST_F4, PAST_F4, PAST_F4,
    PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4 | SURROGATE, PAST_F4, PAST_F4,
};
static const uint8_t by_second_high[16] = {
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
    CONTINUATION | OVERLONG_3 | BAD_4_LOW, CONTINUATION | OVERLONG_3 | BAD_4_HIGH,
    CONTINUATION | SURROGATE | BAD_4_HIGH, CONTINUATION | SURROGATE | BAD_4_HIGH,
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
};
// clang-format on

WEIR_AVX2 static inline __m256i look_up(const uint8_t *table, __m256i bytes)
{
    __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return _mm256_shuffle_epi8(entries, bytes & _mm256_set1_epi8(0x0F));
}

WEIR_AVX2 static inline __m256i find_faults(__m256i previous, __m256i bytes)
{
    __m256i straddling = _mm256_permute2x128_si256(previous, bytes, 0x21);
    __m256i one_back = _mm256_alignr_epi8(bytes, straddling, 15);
    __m256i two_back = _mm256_alignr_epi8(bytes, straddling, 14);
    __m256i three_back = _mm256_alignr_epi8(bytes, straddling, 13);
    __m256i faults = look_up(by_first_high, _mm256_srli_epi16(one_back, 4)) &
                     look_up(by_first_low, one_back) &
                     look_up(by_second_high, _mm256_srli_epi16(bytes, 4));
    /* The top bit survives only two bytes after E0 or above, or three after F0 or above. */
    __m256i must_continue = _mm256_subs_epu8(two_back, _mm256_set1_epi8(0xE0 - 0x80)) |
                            _mm256_subs_epu8(three_back, _mm256_set1_epi8(0xF0 - 0x80));
    return faults ^ (must_continue & _mm256_set1_epi8((char)CONTINUED));
}

WEIR_AVX2 bool utf8_is_valid_avx2(const char *data, size_t size)
{
    __m256i previous = _mm256_setzero_si256(), faults = previous;
    size_t at = 0;
    for (; at + 32 <= size; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(data + at));
        faults |= find_faults(previous, bytes);
        previous = bytes;
    }
    /* The zeros after the last bytes expose a sequence that was cut short. */
    __m256i last = _mm256_setzero_si256();
    memcpy(&last, data + at, size - at);
    faults |= find_faults(previous, last);
    return _mm256_testz_si256(faults, faults);
}
#endif
