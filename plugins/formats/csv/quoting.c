#include "quoting.h"

#include "scan_avx2.h"

#include <string.h>
#include <weir/cpu.h>

enum { WORD = 64, SHORT_VALUE = 32 };

/* A bit for each byte that calls for quotes, and one past the end to stop a search. */
static uint64_t *find_special(const Dialect *dialect, WeirText text)
{
    uint64_t *bits = g_new0(uint64_t, text.size / WORD + 1);
    bool vectorised = HAVE_SCAN_AVX2 && weir_has_avx2();
#if HAVE_SCAN_AVX2
    if (vectorised)
        scan_special_avx2(dialect, text, bits);
#endif
    for (size_t at = 0; !vectorised && at < text.size; at++) {
        uint8_t byte = (uint8_t)text.data[at];
        bits[at / WORD] |= (uint64_t)(dialect->stops[byte] || byte == dialect->quote) << at % WORD;
    }
    bits[text.size / WORD] |= UINT64_C(1) << text.size % WORD;
    return bits;
}

static inline size_t next_special(const uint64_t *bits, size_t from)
{
    size_t word = from / WORD;
    uint64_t rest = bits[word] & UINT64_MAX << from % WORD;
    while (!rest)
        rest = bits[++word];
    return word * WORD + (size_t)__builtin_ctzll(rest);
}

static inline bool reads_as_null(const Quoting *quoting, const WeirColumn *text, size_t row)
{
    WeirText value = weir_column_text(text, row);
    if (!value.size)
        return !weir_column_is_null(text, row) && quoting->dialect.quote != NO_CHARACTER;
    return value.size == quoting->null.size && !memcmp(value.data, quoting->null.data, value.size);
}

/* Both sides are padded. */
static inline char *copy(char *out, const char *data, size_t size)
{
    if (size <= SHORT_VALUE)
        memcpy(out, data, SHORT_VALUE);
    else
        memcpy(out, data, size);
    return out + size;
}

/* Copies data[from] up to data[to] between quotes. `special` is the first special byte from there
 * on, and is moved past the value. */
static inline char *copy_quoted(char *out, char quote, const char *data, size_t from, size_t to,
                                const uint64_t *bits, size_t *special)
{
    *out++ = quote;
    for (; *special < to; *special = next_special(bits, *special + 1)) {
        if (data[*special] == quote) {
            out = copy(out, data + from, *special + 1 - from);
            from = *special;
        }
    }
    out = copy(out, data + from, to - from);
    *out++ = quote;
    return out;
}

WeirColumn *quoting_apply(const Quoting *quoting, const WeirColumn *text, size_t *row)
{
    const int32_t *offsets = text->values;
    size_t length = text->length, size = (size_t)offsets[length];
    const char *data = text->data.data ? text->data.data : (const char[WEIR_PADDING]){0};
    g_autofree uint64_t *bits = find_special(&quoting->dialect, (WeirText){data, size});
    size_t special = next_special(bits, (size_t)offsets[0]), first = 0;
    while (!quoting->all && first < length && special >= (size_t)offsets[first + 1] &&
           !reads_as_null(quoting, text, first))
        first++;
    if (first == length)
        return weir_column_ref(text);
    *row = first;
    if (quoting->dialect.quote == NO_CHARACTER)
        return NULL;

    WeirColumn *quoted = weir_column_new(WEIR_TEXT, length);
    int32_t *ends = (int32_t *)quoted->values + 1;
    char *start = weir_buffer_reserve(&quoted->data, 2 * (size + length)), *out = start;
    for (size_t i = 0; i < length; i++) {
        size_t from = (size_t)offsets[i], to = (size_t)offsets[i + 1];
        if (special < to || reads_as_null(quoting, text, i) ||
            (quoting->all && !weir_column_is_null(text, i)))
            out = copy_quoted(out, (char)quoting->dialect.quote, data, from, to, bits, &special);
        else
            out = copy(out, data + from, to - from);
        ends[i] = (int32_t)(out - start);
    }
    quoted->data.size = (size_t)(out - start);
    if (text->validity)
        memcpy(weir_column_validity(quoted), text->validity, (length + 7) / 8);
    quoted->length = length;
    return quoted;
}
