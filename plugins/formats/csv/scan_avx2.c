#include "scan_avx2.h"

#include "record.h"

#if HAVE_SCAN_AVX2
#include <immintrin.h>
#include <weir/cpu.h>

#define INLINE WEIR_AVX2 static inline __attribute__((always_inline))

enum { BLOCK = 64, STRETCH = 64 * BLOCK, USUAL_FIELDS = 8, MORE_FIELDS = 4 };

typedef struct {
    __m256i low, high;
    uint64_t valid;
    const char *text;
    size_t at;
} Block;

/* Each in every byte. Without a quote character, `quoting` is zeros instead of ones. */
typedef struct {
    __m256i delimiter, quote, quoting;
} Characters;

/* What one block tells the next, each as the mask's bit 0; `inside` is all ones or all zeros. */
typedef struct {
    uint64_t inside, closer, carriage_return;
    bool many_quotes; /* too many for the branch around them to be predictable */
} Carry;

typedef struct {
    uint64_t separators;  /* delimiters and line ends outside quotes */
    uint64_t record_ends; /* line ends outside quotes, both bytes of a CRLF */
    uint64_t lines;       /* all line ends, but only the CR of a CRLF */
    uint64_t inner_lines; /* those of them inside quotes */
    uint64_t doubled;     /* the second quote of each pair */
    uint64_t trailing;    /* other text after a closing quote */
} Marks;

INLINE Block load(const char *text, size_t at, uint64_t valid)
{
    const __m256i *vectors = (const __m256i *)(text + at);
    return (Block){_mm256_loadu_si256(vectors), _mm256_loadu_si256(vectors + 1), valid, text, at};
}

/* The bytes that belong to a block which starts `left` bytes before the text's end. */
INLINE uint64_t valid_bytes(size_t left)
{
    return left < BLOCK ? (UINT64_C(1) << left) - 1 : UINT64_MAX;
}

INLINE Characters characters_of(const Dialect *dialect)
{
    return (Characters){_mm256_set1_epi8(*dialect->delimiter.data),
                        _mm256_set1_epi8((char)dialect->quote),
                        _mm256_set1_epi8(dialect->quote == NO_CHARACTER ? 0 : -1)};
}

INLINE uint64_t to_bits(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

INLINE uint64_t find(Block block, __m256i wanted)
{
    return to_bits(_mm256_cmpeq_epi8(block.low, wanted), _mm256_cmpeq_epi8(block.high, wanted)) &
           block.valid;
}

INLINE uint64_t find_quotes(Block block, Characters characters)
{
    return to_bits(_mm256_cmpeq_epi8(block.low, characters.quote) & characters.quoting,
                   _mm256_cmpeq_epi8(block.high, characters.quote) & characters.quoting) &
           block.valid;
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

INLINE bool has_quote(Block block, Characters characters)
{
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(block.low, characters.quote) |
                                _mm256_cmpeq_epi8(block.high, characters.quote));
}

INLINE Carry first_carry(WeirText text, Characters characters)
{
    size_t quoted = 0;
    for (size_t at = 0; at < MIN(text.size, STRETCH); at += BLOCK)
        quoted += has_quote(load(text.data, at, UINT64_MAX), characters);
    return (Carry){.many_quotes = quoted > STRETCH / BLOCK / 6};
}

INLINE bool starts_field(Block block, Characters characters)
{
    if (!block.at)
        return true;
    char before = block.text[block.at - 1];
    return is_line_end(before) || before == (char)_mm256_extract_epi8(characters.delimiter, 0);
}

INLINE void apply_quotes(Marks *marks, Block block, Characters characters, Carry *carry)
{
    uint64_t quotes = find_quotes(block, characters);
    uint64_t starts = marks->separators << 1 | starts_field(block, characters);
    uint64_t inside, closers, after_closer;
    for (;;) {
        inside = prefix_parity(quotes) ^ carry->inside;
        closers = quotes & ~inside;
        after_closer = closers << 1 | carry->closer;
        uint64_t strays = quotes & inside & ~(starts | after_closer);
        if (G_LIKELY(!strays))
            break;
        /* A quote in mid-field is text. Only the first is certain, for it upsets the parity. */
        quotes ^= _blsi_u64(strays);
    }
    marks->doubled = after_closer & quotes;
    marks->trailing = after_closer & ~(quotes | marks->separators) & block.valid;
    marks->inner_lines = marks->lines & inside;
    marks->separators &= ~inside;
    marks->record_ends &= ~inside;
    carry->inside = (uint64_t)((int64_t)inside >> 63);
    carry->closer = closers >> 63;
}

INLINE Marks mark(Block block, Characters characters, Carry *carry)
{
    uint64_t returns = find(block, _mm256_set1_epi8('\r')),
             feeds = find(block, _mm256_set1_epi8('\n'));
    Marks marks = {.record_ends = returns | feeds,
                   .lines = returns | (feeds & ~(returns << 1 | carry->carriage_return))};
    carry->carriage_return = returns >> 63;
    /* Each branch finds the delimiters itself, so that the cutter can skip them in the first. */
    if (!carry->many_quotes && !(has_quote(block, characters) | carry->inside | carry->closer)) {
        marks.separators = marks.record_ends | find(block, characters.delimiter);
        return marks;
    }
    marks.separators = marks.record_ends | find(block, characters.delimiter);
    apply_quotes(&marks, block, characters, carry);
    return marks;
}

typedef struct {
    Carry carry;
    uint64_t lines, rows;
    uint64_t after_end; /* as in Carry */
    size_t size;
} Cutting;

INLINE void cut_block(Cutting *cutting, Marks marks, size_t at, bool empty_rows)
{
    uint64_t ends = marks.record_ends;
    cutting->rows +=
        count(empty_rows ? ends & marks.lines : ends & ~(ends << 1 | cutting->after_end));
    cutting->lines += count(marks.lines);
    cutting->after_end = ends >> 63;
    /* Without a branch, which rows longer than a block would make unpredictable. */
    size_t end = (at + BLOCK - (size_t)__builtin_clzll(ends | 1)) & -(size_t)(ends != 0);
    cutting->size = MAX(cutting->size, end);
}

INLINE WeirCut cut_text(WeirText text, Characters characters, bool empty_rows)
{
    Cutting cutting = {.carry = first_carry(text, characters), .after_end = 1};
    size_t at = 0;
    for (; at + BLOCK <= text.size; at += BLOCK)
        cut_block(&cutting, mark(load(text.data, at, UINT64_MAX), characters, &cutting.carry), at,
                  empty_rows);
    Block last = load(text.data, at, valid_bytes(text.size - at));
    cut_block(&cutting, mark(last, characters, &cutting.carry), at, empty_rows);
    if (!cutting.size)
        return (WeirCut){0};
    /* Lines inside the quotes of the unfinished record are not the cut's. */
    for (at = cutting.size; at < text.size; at++)
        cutting.lines -=
            text.data[at] == '\r' || (text.data[at] == '\n' && text.data[at - 1] != '\r');
    return (WeirCut){cutting.size, (int64_t)cutting.lines, (int64_t)cutting.rows};
}

WEIR_AVX2 WeirCut scan_cut_avx2(const Dialect *dialect, WeirText text, bool empty_rows)
{
    Characters characters = characters_of(dialect);
    return empty_rows ? cut_text(text, characters, true) : cut_text(text, characters, false);
}

/* Writes the positions of the lowest `steps` bits, set or not, and returns the other bits. */
INLINE uint64_t write_some(uint32_t *out, uint32_t base, uint64_t bits, int steps)
{
#pragma GCC unroll 16
    for (int i = 0; i < steps; i++) {
        /* Left to itself, the compiler clears a register for each and packs them into a vector. */
        uint64_t position;
        __asm__("tzcnt %1, %0" : "=r"(position) : "r"(bits) : "cc");
        ((volatile uint32_t *)out)[i] = base + (uint32_t)position;
        bits = _blsr_u64(bits);
    }
    return bits;
}

/* Writes the position of each set bit, and some entries of no meaning after them. */
INLINE void write_positions(uint32_t *out, uint32_t base, uint64_t bits)
{
    bits = write_some(out, base, bits, USUAL_FIELDS);
    for (out += USUAL_FIELDS; bits; out += MORE_FIELDS)
        bits = write_some(out, base, bits, MORE_FIELDS);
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

/* Where the next entry of each array goes. */
typedef struct {
    Carry carry;
    uint32_t *ends, *records, *breaks, *escaped;
    uint32_t fields;
    bool irregular;
} Indexing;

INLINE void index_block(Indexing *to, Marks marks, size_t at)
{
    write_positions(to->ends, (uint32_t)at, marks.separators);
    to->records = write_fields(to->records, to->fields + 1, marks.separators, marks.record_ends);

    if (G_UNLIKELY(marks.inner_lines | marks.doubled | marks.trailing)) {
        to->breaks = write_fields(to->breaks, to->fields, marks.separators, marks.inner_lines);
        to->escaped = write_fields(to->escaped, to->fields, marks.separators, marks.doubled);
        to->irregular |= marks.trailing != 0;
    }
    to->ends += count(marks.separators);
    to->fields += (uint32_t)count(marks.separators);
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
    Characters characters = characters_of(dialect);
    Indexing to = {.carry = first_carry(text, characters)};
    g_auto(WeirBuffer) escapes = {0};
    uint32_t before_start = UINT32_MAX;
    weir_buffer_append(&index->ends, &before_start, sizeof before_start);
    for (size_t at = 0; at < text.size && !to.irregular;) {
        to.ends = room_for_stretch(&index->ends);
        to.records = room_for_stretch(&index->records);
        to.breaks = room_for_stretch(&index->breaks);
        to.escaped = room_for_stretch(&escapes);
        size_t stop = MIN(text.size, at + STRETCH);
        for (; at + BLOCK <= stop; at += BLOCK)
            index_block(&to, mark(load(text.data, at, UINT64_MAX), characters, &to.carry), at);
        if (at < stop)
            index_block(
                &to, mark(load(text.data, at, valid_bytes(stop - at)), characters, &to.carry), at);
        at = stop;
        set_end(&index->ends, to.ends);
        set_end(&index->records, to.records);
        set_end(&index->breaks, to.breaks);
        set_end(&escapes, to.escaped);
    }
    if (to.irregular || to.carry.inside)
        return false;
    for (size_t i = 0; i < escapes.size / sizeof(uint32_t); i++)
        ((uint32_t *)index->ends.data)[((uint32_t *)escapes.data)[i] + 1] |= FIELD_ESCAPED;
    return true;
}

WEIR_AVX2 void scan_special_avx2(const Dialect *dialect, WeirText text, uint64_t *bits)
{
    Characters characters = characters_of(dialect);
    for (size_t at = 0; at < text.size; at += BLOCK) {
        Block block = load(text.data, at, valid_bytes(text.size - at));
        *bits++ = find(block, characters.delimiter) | find(block, _mm256_set1_epi8('\n')) |
                  find(block, _mm256_set1_epi8('\r')) | find_quotes(block, characters);
    }
}
#endif
