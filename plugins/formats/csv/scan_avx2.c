#include "scan_avx2.h"

#if HAVE_SCAN_AVX2
#include <immintrin.h>
#include <weir/cpu.h>

#define INLINE WEIR_AVX2 static inline __attribute__((always_inline))

enum { BLOCK = 64, STRETCH = 64 * BLOCK };

typedef struct {
    __m256i low, high;
    uint64_t valid;
} Block;

/* What one block tells the next, each as the mask's bit 0; `inside` is all ones or all zeros. */
typedef struct {
    uint64_t inside, separator, closer, carriage_return;
} Carry;

typedef struct {
    uint64_t separators;  /* delimiters and line ends outside quotes */
    uint64_t record_ends; /* line ends outside quotes, both bytes of a CRLF */
    uint64_t lines;       /* all line ends, but only the CR of a CRLF */
    uint64_t doubled;     /* the second quote of each pair */
    uint64_t trailing;    /* other text after a closing quote */
} Marks;

INLINE Block load(WeirText text, size_t at)
{
    const __m256i *data = (const __m256i *)(text.data + at);
    size_t left = text.size - at;
    return (Block){_mm256_loadu_si256(data), _mm256_loadu_si256(data + 1),
                   left < BLOCK ? (UINT64_C(1) << left) - 1 : UINT64_MAX};
}

INLINE uint64_t find(Block block, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block.low, wanted));
    uint64_t high = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block.high, wanted));
    return (low | high << 32) & block.valid;
}

/* Bit i is the parity of bits 0 to i. */
INLINE uint64_t prefix_parity(uint64_t bits)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

INLINE uint64_t count(uint64_t bits)
{
    return (uint64_t)_mm_popcnt_u64(bits);
}

/* `quoting` is all ones, or zero if the dialect has no quote. */
INLINE Marks mark(Block block, char delimiter, char quote, uint64_t quoting, Carry *carry)
{
    uint64_t returns = find(block, '\r'), feeds = find(block, '\n');
    uint64_t separators = find(block, delimiter) | returns | feeds;
    uint64_t quotes = find(block, quote) & quoting;
    uint64_t inside, closers, after_closer;
    for (;;) {
        inside = prefix_parity(quotes) ^ carry->inside;
        closers = quotes & ~inside;
        after_closer = closers << 1 | carry->closer;
        uint64_t strays = quotes & inside & ~(separators << 1 | carry->separator | after_closer);
        if (G_LIKELY(!strays))
            break;
        /* A quote in mid-field is text. Only the first is certain, for it upsets the parity. */
        quotes ^= _blsi_u64(strays);
    }
    Marks marks = {
        .separators = separators & ~inside,
        .record_ends = (returns | feeds) & ~inside,
        .lines = returns | (feeds & ~(returns << 1 | carry->carriage_return)),
        .doubled = after_closer & quotes,
        .trailing = after_closer & ~(quotes | separators) & block.valid,
    };
    *carry =
        (Carry){(uint64_t)((int64_t)inside >> 63), separators >> 63, closers >> 63, returns >> 63};
    return marks;
}

static uint64_t quoting_mask(const Dialect *dialect)
{
    return dialect->quote == NO_CHARACTER ? 0 : UINT64_MAX;
}

WEIR_AVX2 WeirCut scan_cut_avx2(const Dialect *dialect, WeirText text, bool empty_rows)
{
    char delimiter = *dialect->delimiter.data, quote = (char)dialect->quote;
    uint64_t quoting = quoting_mask(dialect), skip_empty = empty_rows ? 0 : UINT64_MAX;
    Carry carry = {.separator = 1};
    uint64_t lines = 0, rows = 0, after_end = 1;
    struct {
        uint64_t at, record_ends, line_bits, lines_before;
    } last = {0};
    for (size_t at = 0; at < text.size; at += BLOCK) {
        Marks marks = mark(load(text, at), delimiter, quote, quoting, &carry);
        uint64_t empty = (marks.record_ends << 1 | after_end) & skip_empty;
        after_end = marks.record_ends >> 63;
        rows += count(marks.record_ends & marks.lines & ~empty);
        /* Selected without a branch, which rows longer than a block would make unpredictable. */
        uint64_t has_end = -(uint64_t)(marks.record_ends != 0);
        last.at ^= (last.at ^ at) & has_end;
        last.record_ends = (last.record_ends & ~has_end) | marks.record_ends;
        last.line_bits ^= (last.line_bits ^ marks.lines) & has_end;
        last.lines_before ^= (last.lines_before ^ lines) & has_end;
        lines += count(marks.lines);
    }
    if (!last.record_ends)
        return (WeirCut){0};
    unsigned used = BLOCK - (unsigned)__builtin_clzll(last.record_ends);
    return (WeirCut){last.at + used,
                     (int64_t)(last.lines_before + count(_bzhi_u64(last.line_bits, used))),
                     (int64_t)rows};
}

/* Writes the position of each set bit, and up to eight more entries of no meaning. */
INLINE void write_positions(uint32_t *out, uint32_t base, uint64_t bits)
{
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        out[i] = base + (uint32_t)_tzcnt_u64(bits);
        bits = _blsr_u64(bits);
        __asm__("" : "+m"(out[i])); /* packing these into a vector store is slower */
    }
    for (out += 8; bits; out += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            out[i] = base + (uint32_t)_tzcnt_u64(bits);
            bits = _blsr_u64(bits);
            __asm__("" : "+m"(out[i]));
        }
    }
}

/* For each set bit, writes the number of the field that holds it or ends at it, plus `base`. */
INLINE uint32_t *write_fields(uint32_t *out, uint32_t base, uint64_t separators, uint64_t bits)
{
    uint32_t *end = out + count(bits);
    do {
        *out++ = base + (uint32_t)count(separators & (_blsi_u64(bits) - 1));
        bits = _blsr_u64(bits);
    } while (bits);
    return end;
}

static uint32_t *room_for_stretch(WeirBuffer *buffer)
{
    return (uint32_t *)weir_buffer_reserve(buffer, (STRETCH + BLOCK) * sizeof(uint32_t));
}

static void set_end(WeirBuffer *buffer, const uint32_t *end)
{
    buffer->size = (size_t)((const char *)end - buffer->data);
}

WEIR_AVX2 bool scan_index_avx2(const Dialect *dialect, WeirText text, FieldIndex *index)
{
    char delimiter = *dialect->delimiter.data, quote = (char)dialect->quote;
    uint64_t quoting = quoting_mask(dialect), trailing = 0;
    Carry carry = {.separator = 1};
    g_auto(WeirBuffer) escapes = {0};
    uint32_t fields = 0, before_start = UINT32_MAX;
    weir_buffer_append(&index->ends, &before_start, sizeof before_start);
    for (size_t at = 0; at < text.size && !trailing;) {
        uint32_t *ends = room_for_stretch(&index->ends), *escaped = room_for_stretch(&escapes);
        uint32_t *records = room_for_stretch(&index->records);
        uint32_t *breaks = room_for_stretch(&index->breaks);
        for (size_t stop = MIN(text.size, at + STRETCH); at < stop; at += BLOCK) {
            Marks marks = mark(load(text, at), delimiter, quote, quoting, &carry);
            write_positions(ends, (uint32_t)at, marks.separators);
            records = write_fields(records, fields + 1, marks.separators, marks.record_ends);
            uint64_t inner_lines = marks.lines & ~marks.record_ends;
            if (G_UNLIKELY(inner_lines | marks.doubled)) {
                breaks = write_fields(breaks, fields, marks.separators, inner_lines);
                escaped = write_fields(escaped, fields, marks.separators, marks.doubled);
            }
            trailing |= marks.trailing;
            ends += count(marks.separators);
            fields += (uint32_t)count(marks.separators);
        }
        set_end(&index->ends, ends);
        set_end(&index->records, records);
        set_end(&index->breaks, breaks);
        set_end(&escapes, escaped);
    }
    if (trailing || carry.inside)
        return false;
    for (size_t i = 0; i < escapes.size / sizeof(uint32_t); i++)
        ((uint32_t *)index->ends.data)[((uint32_t *)escapes.data)[i] + 1] |= FIELD_ESCAPED;
    return true;
}

WEIR_AVX2 void scan_special_avx2(const Dialect *dialect, WeirText text, uint64_t *bits)
{
    char delimiter = *dialect->delimiter.data, quote = (char)dialect->quote;
    uint64_t quoting = quoting_mask(dialect);
    for (size_t at = 0; at < text.size; at += BLOCK) {
        Block block = load(text, at);
        *bits++ = find(block, delimiter) | find(block, '\n') | find(block, '\r') |
                  (find(block, quote) & quoting);
    }
}
#endif
