#include "format.h"

#include "calendar.h"
#include "charconv.h"
#include "field.h"
#include "number.h"

#include <math.h>
#include <weir/cpu.h>

enum { EIGHT_DIGITS = 100000000 };

/* Two numbers below 10000, each in its half of the word, as eight digits of value 0 to 9. */
ALWAYS_INLINE uint64_t spread_quads(uint64_t quads)
{
    uint64_t hundreds = (quads * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (quads - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - tens * 10) << 8;
}

ALWAYS_INLINE uint64_t spread_digits(uint32_t value)
{
    return spread_quads(value / 10000 | (uint64_t)(value % 10000) << 32);
}

ALWAYS_INLINE char *put_eight(char *out, uint32_t value)
{
    store_word(out, spread_digits(value) | each_byte('0'));
    return out + 8;
}

ALWAYS_INLINE char *put_up_to_eight(char *out, uint32_t value)
{
    uint64_t digits = spread_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_word(out, (digits | each_byte('0')) >> zeros * 8);
    return out + 8 - zeros;
}

/* Eight digits less their trailing zeros, but at least one. */
ALWAYS_INLINE char *put_eight_trimmed(char *out, uint32_t value)
{
    uint64_t digits = spread_digits(value);
    store_word(out, digits | each_byte('0'));
    return out + 8 - (unsigned)__builtin_clzll(digits | 1) / 8;
}

ALWAYS_INLINE char *put_unsigned(char *out, uint64_t value)
{
    if (value < EIGHT_DIGITS)
        return put_up_to_eight(out, (uint32_t)value);
    uint64_t high = value / EIGHT_DIGITS;
    if (high < EIGHT_DIGITS) {
        out = put_up_to_eight(out, (uint32_t)high);
    } else {
        out = put_up_to_eight(out, (uint32_t)(high / EIGHT_DIGITS));
        out = put_eight(out, (uint32_t)(high % EIGHT_DIGITS));
    }
    return put_eight(out, (uint32_t)(value % EIGHT_DIGITS));
}

ALWAYS_INLINE char *put_if(char *out, char character, bool wanted)
{
    *out = character;
    return out + wanted;
}

ALWAYS_INLINE char *put_signed(char *out, int64_t value)
{
    uint64_t sign = (uint64_t)(value >> 63);
    return put_unsigned(put_if(out, '-', value < 0), ((uint64_t)value ^ sign) - sign);
}

/* Exactly `count` digits, from 1 to 19. */
static inline char *put_padded(char *out, uint64_t value, int count)
{
    if (count > 8)
        return put_eight(put_padded(out, value / EIGHT_DIGITS, count - 8), value % EIGHT_DIGITS);
    store_word(out, (spread_digits((uint32_t)value) | each_byte('0')) >> (8 - count) * 8);
    return out + count;
}

static char *put_special(char *out, double value, bool quoted)
{
    out = put_if(out, '"', quoted);
    out = g_stpcpy(out, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    return put_if(out, '"', quoted);
}

static bool is_scientific(double magnitude)
{
    return magnitude < 1e-4 || magnitude >= 1e16;
}

static char *put_point_if_whole(char *out, size_t size, double value)
{
    memcpy(out + size, ".0", 2);
    return out + size + (value == (double)(int64_t)value ? 2 : 0);
}

static char *put_any_double(char *out, double value, bool quote_specials)
{
    if (!isfinite(value))
        return put_special(out, value, quote_specials);
    if (is_scientific(fabs(value)))
        return out + charconv_format_double(out, value, true);
    return put_point_if_whole(out, charconv_format_double(out, value, false), value);
}

/* For a double below 1e7. If a decimal of DOUBLE_DIGITS digits reads back as it, no shorter one
 * does but the same without trailing zeros. Returns NULL if eight decimals are not enough. */
ALWAYS_INLINE char *put_short_double(char *out, double value)
{
    double magnitude = fabs(value);
    int64_t scaled = (int64_t)(magnitude * EIGHT_DIGITS + 0.5), whole = (int64_t)magnitude;
    if ((double)scaled / EIGHT_DIGITS != magnitude)
        return NULL;
    out = put_up_to_eight(put_if(out, '-', signbit(value)), (uint32_t)whole);
    *out = '.';
    return put_eight_trimmed(out + 1, (uint32_t)(scaled - whole * EIGHT_DIGITS));
}

/* The shortest digits of a double from 1e-4 to 1e15, as a count of 10^-scale. That unit is the
 * largest that fits between two doubles, so at most one multiple of ten reads back as this one. If
 * none does, the nearest count is the answer. */
ALWAYS_INLINE uint64_t shortest_count(uint64_t mantissa, unsigned shift, unsigned scale)
{
    uint64_t fives = scale < 20 ? powers_of_ten[scale] >> scale : (powers_of_ten[19] >> 19) * 5;
    unsigned point = (shift - scale + 1) & 63;
    Uint128 exact = (Uint128)(2 * mantissa) * fives;
    uint64_t below = (uint64_t)((exact - fives) >> point),
             above = (uint64_t)((exact + fives) >> point);
    uint64_t count = (uint64_t)(exact >> point), half = UINT64_C(1) << (point - 1);
    count += ((uint64_t)exact & (2 * half - 1)) + (count & 1) > half;
    uint64_t shorter = above / 10 * 10;
    return count ^ ((count ^ shorter) & -(uint64_t)(shorter > below));
}

/* For the same range. Returns NULL for a power of two, whose neighbours are not equally far. */
ALWAYS_INLINE char *put_long_double(char *out, double value)
{
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    uint64_t bits, whole = (uint64_t)(int64_t)fabs(value);
    memcpy(&bits, &value, sizeof bits);
    if (G_UNLIKELY(!(bits & (hidden_bit - 1))))
        return NULL;
    unsigned shift = 1075 - (bits >> 52 & 0x7FF), scale = (shift * 1233 >> 12) + 1; /* log10(2) */
    uint64_t fraction = shortest_count((bits & (hidden_bit - 1)) | hidden_bit, shift, scale) -
                        whole * powers_of_ten[MIN(scale, 19)];
    out = put_unsigned(put_if(out, '-', signbit(value)), whole);
    *out++ = '.';
    if (scale > 16) {
        out = put_padded(out, fraction / powers_of_ten[16], (int)scale - 16);
        fraction %= powers_of_ten[16];
        if (!fraction)
            return NULL;
    } else {
        fraction *= powers_of_ten[16 - scale];
    }
    uint32_t high = (uint32_t)(fraction / EIGHT_DIGITS), low = (uint32_t)(fraction % EIGHT_DIGITS);
    return low ? put_eight_trimmed(put_eight(out, high), low) : put_eight_trimmed(out, high);
}

ALWAYS_INLINE char *put_double(char *out, double value, bool quote_specials)
{
    double magnitude = fabs(value);
    char *end = NULL;
    if (G_LIKELY(magnitude < 1e7 && (magnitude >= 1e-4 || magnitude == 0)))
        end = put_short_double(out, value);
    if (!end && magnitude >= 1e-4 && magnitude < 1e15)
        end = put_long_double(out, value);
    return end ? end : put_any_double(out, value, quote_specials);
}

static char *put_float(char *out, float value, bool quote_specials)
{
    if (!isfinite(value) || value == 0)
        return put_double(out, value, quote_specials);
    if (fabsf(value) >= 1e-4f && fabsf(value) < 1e7f)
        return put_point_if_whole(out, charconv_format_float(out, value, false), value);
    /* Fixed notation would spell out a large float's exact value, not its shortest digits. */
    double shortest = value;
    charconv_parse_double(out, charconv_format_float(out, value, true), &shortest);
    return put_double(out, shortest, false);
}

static char *put_long_decimal(char *out, Uint128 magnitude, int scale)
{
    enum { DIGITS = 40 };
    char digits[DIGITS + 8];
    Uint128 high = magnitude / powers_of_ten[19];
    put_padded(digits, (uint64_t)(high / powers_of_ten[19]), 2);
    put_padded(digits + 2, (uint64_t)(high % powers_of_ten[19]), 19);
    put_padded(digits + 21, (uint64_t)(magnitude % powers_of_ten[19]), 19);
    const char *first = digits, *point = digits + DIGITS - scale;
    while (first < point - 1 && *first == '0')
        first++;
    out = put_if(mempcpy(out, first, (size_t)(point - first)), '.', scale > 0);
    return mempcpy(out, point, (size_t)scale);
}

ALWAYS_INLINE char *put_decimal(char *out, WeirInt128 value, int scale)
{
    Uint128 magnitude = value < 0 ? -(Uint128)value : (Uint128)value;
    out = put_if(out, '-', value < 0);
    if (magnitude > UINT64_MAX || scale > 19)
        return put_long_decimal(out, magnitude, scale);
    out = put_unsigned(out, (uint64_t)magnitude / powers_of_ten[scale]);
    if (!scale)
        return out;
    *out = '.';
    return put_padded(out + 1, (uint64_t)magnitude % powers_of_ten[scale], scale);
}

/* ISO 8601 gives a sign to any year outside 0000 to 9999. Returns the last four digits. */
static uint32_t put_year_prefix(char **out, int64_t year)
{
    *(*out)++ = year < 0 ? '-' : '+';
    uint64_t magnitude = (uint64_t)ABS(year);
    if (magnitude >= 10000)
        *out = put_unsigned(*out, magnitude / 10000);
    return (uint32_t)(magnitude % 10000);
}

ALWAYS_INLINE char *put_date(char *out, int64_t days)
{
    CivilDate date = civil_from_days(days);
    uint64_t year = (uint64_t)date.year;
    if (G_UNLIKELY(year > 9999))
        year = put_year_prefix(&out, date.year);
    uint64_t digits = spread_quads(year | (uint64_t)(date.month * 100 + date.day) << 32);
    uint64_t month = (digits >> 32 & 0xFFFF) << 40;
    store_word(out, (digits & 0xFFFFFFFF) | month | load_word("0000-00-"));
    store_word(out + 8, digits >> 48 | each_byte('0'));
    return out + 10;
}

/* For fewer than 100 hours. */
ALWAYS_INLINE char *put_clock(char *out, uint32_t seconds, uint32_t nanos)
{
    uint32_t minutes = seconds / 60;
    uint64_t pairs = minutes / 60 | (uint64_t)(minutes % 60) << 24 | (uint64_t)(seconds % 60) << 48;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F00000F00000F);
    store_word(out, tens | (pairs - tens * 10) << 8 | load_word("00:00:00"));
    if (!nanos)
        return out + 8;
    out[8] = '.';
    char *end = put_eight_trimmed(out + 9, nanos / 10);
    out[17] = (char)('0' + nanos % 10);
    return nanos % 10 ? out + 18 : end;
}

/* Every divisor is a constant, and so a multiplication. */
ALWAYS_INLINE int64_t split_seconds(int64_t value, WeirUnit unit, uint32_t *nanos)
{
    int64_t fraction = 0;
    if (unit == WEIR_MICROS)
        value = divide_down(value, 1000000, &fraction);
    else if (unit == WEIR_NANOS)
        value = divide_down(value, 1000000000, &fraction);
    else if (unit == WEIR_MILLIS)
        value = divide_down(value, 1000, &fraction);
    *nanos = (uint32_t)((uint64_t)fraction * powers_of_ten[WEIR_NANOS - unit]);
    return value;
}

/* A time outside the day, which only a faulty file holds, is spelt as a duration. */
static char *put_time(char *out, int64_t value, WeirUnit unit)
{
    enum { HUNDRED_HOURS = 360000 };
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    uint64_t seconds = magnitude / powers_of_ten[unit];
    uint64_t nanos = magnitude % powers_of_ten[unit] * powers_of_ten[WEIR_NANOS - unit];
    out = put_if(out, '-', value < 0);
    if (seconds >= HUNDRED_HOURS)
        out = put_unsigned(out, seconds / HUNDRED_HOURS);
    return put_clock(out, (uint32_t)(seconds % HUNDRED_HOURS), (uint32_t)nanos);
}

ALWAYS_INLINE char *put_timestamp(char *out, int64_t value, WeirUnit unit, bool zoned)
{
    uint32_t nanos;
    int64_t seconds;
    out = put_date(out, divide_down(split_seconds(value, unit, &nanos), SECONDS_PER_DAY, &seconds));
    *out = 'T';
    return put_if(put_clock(out + 1, (uint32_t)seconds, nanos), 'Z', zoned);
}

static char *put_uuid(char *out, const uint8_t *bytes)
{
    static const char hex[] = "0123456789abcdef";
    for (int i = 0; i < 16; i++) {
        out = put_if(out, '-', i >= 4 && i <= 10 && i % 2 == 0);
        *out++ = hex[bytes[i] >> 4];
        *out++ = hex[bytes[i] & 15];
    }
    return out;
}

ALWAYS_INLINE char *put_bool(char *out, bool value)
{
    static const char words[2][8] = {"false", "true"};
    memcpy(out, words[value], 8);
    return out + 5 - value;
}

/* The part of a field that spelling needs, by value so that it stays in registers. */
typedef struct {
    int scale;
    WeirUnit unit;
    bool json;
} Style;

ALWAYS_INLINE char *put_value(char *out, WeirType type, Style style, const void *values, size_t row)
{
    switch (type) {
    case WEIR_BOOL:
        return put_bool(out, ((const uint8_t *)values)[row]);
    case WEIR_INT8:
        return put_signed(out, ((const int8_t *)values)[row]);
    case WEIR_INT16:
        return put_signed(out, ((const int16_t *)values)[row]);
    case WEIR_INT32:
        return put_signed(out, ((const int32_t *)values)[row]);
    case WEIR_INT64:
        return put_signed(out, ((const int64_t *)values)[row]);
    case WEIR_UINT8:
        return put_unsigned(out, ((const uint8_t *)values)[row]);
    case WEIR_UINT16:
        return put_unsigned(out, ((const uint16_t *)values)[row]);
    case WEIR_UINT32:
        return put_unsigned(out, ((const uint32_t *)values)[row]);
    case WEIR_UINT64:
        return put_unsigned(out, ((const uint64_t *)values)[row]);
    case WEIR_FLOAT32:
        return put_float(out, ((const float *)values)[row], style.json);
    case WEIR_FLOAT64:
        return put_double(out, ((const double *)values)[row], style.json);
    case WEIR_DECIMAL:
        return put_decimal(out, ((const WeirInt128 *)values)[row], style.scale);
    case WEIR_DATE:
        return put_date(out, ((const int32_t *)values)[row]);
    case WEIR_TIME:
        return put_time(out, ((const int64_t *)values)[row], style.unit);
    case WEIR_UUID:
        return put_uuid(out, (const uint8_t *)values + row * 16);
    default:
        return put_timestamp(out, ((const int64_t *)values)[row], style.unit,
                             type == WEIR_TIMESTAMPTZ);
    }
}

size_t format_value(char *out, const WeirField *field, const WeirColumn *column, size_t row)
{
    Style style = {field->scale, field->unit, false};
    return (size_t)(put_value(out, column->type, style, column->values, row) - out);
}

/* A NULL row holds zeros, so it is spelt like any other and then taken back: no branch to miss. */
ALWAYS_INLINE void put_rows(WeirColumn *text, WeirType type, Style style, const WeirColumn *column)
{
    enum { BLOCK = 64 };
    const void *values = column->values;
    int32_t *offsets = text->values;
    bool quoted = style.json && type >= WEIR_DATE;
    for (size_t first = 0; first < column->length; first += BLOCK) {
        size_t end = MIN(first + BLOCK, column->length);
        uint64_t valid =
            column->validity ? load_word((const char *)column->validity + first / 8) : UINT64_MAX;
        char *out = weir_buffer_reserve(&text->data, (end - first) * WEIR_FORMAT_SIZE);
        const char *data = text->data.data;
        for (size_t row = first; row < end; row++, valid >>= 1) {
            char *after = put_value(type >= WEIR_DATE ? put_if(out, '"', quoted) : out, type, style,
                                    values, row);
            if (type >= WEIR_DATE)
                after = put_if(after, '"', quoted);
            out += (size_t)(after - out) & -(valid & 1);
            offsets[row + 1] = (int32_t)(out - data);
        }
        column_set_data_size(text, (size_t)(out - data));
    }
}

ALWAYS_INLINE void put_column(WeirColumn *text, Style style, const WeirColumn *column)
{
#define LOOP_FOR(type)                                                                             \
    case type:                                                                                     \
        put_rows(text, type, style, column);                                                       \
        break
    switch (column->type) {
        EACH_COMMON_TYPE(LOOP_FOR);
    default:
        put_rows(text, column->type, style, column);
    }
#undef LOOP_FOR
}

#ifdef __x86_64__
/* The same code, with the quicker shifts and bit counts of newer processors. */
WEIR_AVX2 static void put_column_avx2(WeirColumn *text, Style style, const WeirColumn *column)
{
    put_column(text, style, column);
}
#endif

WeirColumn *format_column(const WeirField *field, const WeirColumn *column, WeirType as)
{
    enum { BLOCK_SLACK = 64 * WEIR_FORMAT_SIZE };
    WeirColumn *text = column_new_with_nulls_of(as, column);
    size_t usual_size = type_is_timestamp(column->type) ? 28 : 12;
    weir_buffer_reserve(&text->data, MIN(column->length * usual_size + BLOCK_SLACK,
                                         column->length * WEIR_FORMAT_SIZE));
    Style style = {field->scale, field->unit, as == WEIR_JSON};
#ifdef __x86_64__
    if (weir_has_avx2())
        put_column_avx2(text, style, column);
    else
#endif
        put_column(text, style, column);
    text->length = column->length;
    return text;
}

size_t weir_format_int64(char *out, int64_t value)
{
    return (size_t)(put_signed(out, value) - out);
}

size_t weir_format_uint64(char *out, uint64_t value)
{
    return (size_t)(put_unsigned(out, value) - out);
}

size_t weir_format_float32(char *out, float value)
{
    return (size_t)(put_float(out, value, false) - out);
}

size_t weir_format_float64(char *out, double value)
{
    return (size_t)(put_double(out, value, false) - out);
}

size_t weir_format_decimal(char *out, WeirInt128 value, int scale)
{
    return (size_t)(put_decimal(out, value, scale) - out);
}

size_t weir_format_date(char *out, int32_t days)
{
    return (size_t)(put_date(out, days) - out);
}

size_t weir_format_time(char *out, int64_t value, WeirUnit unit)
{
    return (size_t)(put_time(out, value, unit) - out);
}

size_t weir_format_timestamp(char *out, int64_t value, WeirUnit unit, bool zoned)
{
    return (size_t)(put_timestamp(out, value, unit, zoned) - out);
}

size_t weir_format_uuid(char *out, const uint8_t *bytes)
{
    return (size_t)(put_uuid(out, bytes) - out);
}
