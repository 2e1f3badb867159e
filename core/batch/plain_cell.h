/* Readers for the commonest spellings, which look at eight bytes at once and need padding. False
 * means only that a cell needs a closer look. */
#pragma once

#include "moment.h"
#include "number.h"

/* From none to eight digits. Anything else among them sets a bit of `faults`. */
ALWAYS_INLINE uint64_t read_short_digits(const char *at, size_t count, uint64_t *faults)
{
    uint64_t word = (load_word(at) ^ each_byte('0')) << (32 - count * 4) << (32 - count * 4);
    *faults |= non_digits(word);
    return join_digits(word);
}

/* Up to 19 digits. */
ALWAYS_INLINE uint64_t read_digits(const char *at, size_t count, uint64_t *faults)
{
    if (count <= 8)
        return read_short_digits(at, count, faults);
    uint64_t high = count <= 16 ? read_short_digits(at, count - 8, faults)
                                : read_short_digits(at, count - 16, faults) * 100000000 +
                                      read_short_digits(at + count - 16, 8, faults);
    return high * 100000000 + read_short_digits(at + count - 8, 8, faults);
}

ALWAYS_INLINE bool plain_integer(WeirText text, int64_t *value)
{
    size_t negative = *text.data == '-', count = text.size - negative;
    const char *at = text.data + negative;
    if (G_UNLIKELY(count > 19))
        return false;
    uint64_t faults = (count == 0) | ((*at == '0') & (count > 1));
    uint64_t magnitude = read_digits(at, count, &faults);
    *value = (int64_t)((magnitude ^ -negative) + negative);
    return !(faults | magnitude >> 63);
}

typedef struct {
    uint64_t significand;
    size_t integer_digits;
    size_t scale;
    bool negative;
} PlainDecimal;

ALWAYS_INLINE size_t count_digits(const char *at)
{
    uint64_t found = non_digits(load_word(at) ^ each_byte('0'));
    if (G_LIKELY(found))
        return (size_t)__builtin_ctzll(found) / 8;
    found = non_digits(load_word(at + 8) ^ each_byte('0'));
    return found ? 8 + (size_t)__builtin_ctzll(found) / 8 : 16;
}

/* As plain_decimal() for one to eight bytes after the sign, which are joined in one step once the
 * point is squeezed out. */
ALWAYS_INLINE bool short_decimal(const char *at, size_t count, PlainDecimal *decimal)
{
    uint64_t word = (load_word(at) ^ each_byte('0')) << (64 - count * 8);
    uint64_t found = non_digits(word), point = found >> 7, has_point = found != 0;
    uint64_t before = point - has_point, point_byte = word & point * 0xFF;
    decimal->significand = join_digits((word & before) << 8 | (word & ~before & ~point_byte));
    decimal->scale = 7 - (size_t)__builtin_ctzll(found | UINT64_C(1) << 63) / 8;
    size_t whole = decimal->integer_digits = count - decimal->scale - has_point;
    return !((found & (found - 1)) | (point_byte ^ point * ('.' ^ '0')) | found >> 63 |
             (whole == 0) | ((*at == '0') & (whole > 1)));
}

/* -?digits[.digits], with no leading zero and at most 19 digits. */
ALWAYS_INLINE bool plain_decimal(WeirText text, PlainDecimal *decimal)
{
    size_t negative = *text.data == '-', count = text.size - negative;
    const char *at = text.data + negative;
    decimal->negative = negative;
    if (count - 1 < 8)
        return short_decimal(at, count, decimal);
    size_t whole = count_digits(at);
    whole = MIN(whole, count);
    size_t has_point = whole < count, scale = count - whole - has_point;
    if (G_UNLIKELY(count - has_point > 19))
        return false;
    uint64_t checked = 0;
    uint64_t faults = (whole == 0) | ((*at == '0') & (whole > 1)) |
                      (has_point & ((at[whole] != '.') | (scale == 0)));
    uint64_t significand = read_digits(at, whole, &checked) * powers_of_ten[scale] +
                           read_digits(at + whole + 1, scale, &faults);
    *decimal = (PlainDecimal){significand, whole, scale, negative};
    return !faults;
}

ALWAYS_INLINE bool plain_decimal_to_double(PlainDecimal decimal, double *value)
{
    double magnitude;
    if (G_LIKELY(decimal.significand < powers_of_ten[DOUBLE_DIGITS]))
        magnitude = (double)(int64_t)decimal.significand / float_powers_of_ten[decimal.scale];
    else if (!decimal.scale ||
             !long_decimal_to_double(decimal.significand, (int)decimal.scale, &magnitude))
        return false;
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    bits |= (uint64_t)decimal.negative << 63;
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* True or false, in any letter case. */
ALWAYS_INLINE bool plain_bool(WeirText text, bool *value)
{
    uint64_t word = load_word(text.data) | each_byte(0x20);
    *value = (text.size == 4) & ((word & 0xFFFFFFFF) == load_word("true\0\0\0"));
    return *value | ((text.size == 5) & ((word & 0xFFFFFFFFFF) == load_word("false\0\0")));
}

/* Eight bytes that follow a pattern of zeros and marks, as pairs of digits: each byte of the result
 * is ten times that digit plus the next. */
ALWAYS_INLINE uint64_t read_pairs(const char *at, const char *pattern, uint64_t marks,
                                  uint64_t *faults)
{
    uint64_t word = load_word(at) ^ load_word(pattern);
    *faults |= non_digits(word) | (word & marks);
    return word * 10 + (word >> 8);
}

/* The ten bytes of YYYY-MM-DD. */
ALWAYS_INLINE bool plain_date(const char *at, int64_t *days)
{
    uint64_t faults = 0;
    uint64_t year = read_pairs(at, "0000-00-", UINT64_C(0xFF0000FF00000000), &faults);
    uint64_t rest = read_pairs(at + 2, "00-00-00", UINT64_C(0x0000FF0000FF0000), &faults);
    CivilDate date = {(uint8_t)year * 100 + (uint8_t)rest, (uint8_t)(rest >> 24),
                      (uint8_t)(rest >> 48)};
    if (G_UNLIKELY(faults || !civil_is_valid(date)))
        return false;
    /* An era is added so that the start of year 0 is not negative. */
    uint32_t march_year = (uint32_t)date.year + 400 - (date.month <= 2);
    *days = (int64_t)days_since_era(march_year, date.month, date.day) - DAYS_PER_ERA - EPOCH_DAY;
    return true;
}

/* Z, +HH or +HH:MM at the end of a timestamp. Returns its size, or 0. */
ALWAYS_INLINE size_t plain_zone(const char *end, int64_t *seconds)
{
    if (end[-1] == 'Z')
        return 1;
    size_t size = end[-3] == ':' ? 6 : 3;
    const char *sign = end - size;
    uint64_t faults = 0, hours = read_short_digits(sign + 1, 2, &faults);
    uint64_t minutes = read_short_digits(sign + 4, size == 6 ? 2 : 0, &faults);
    *seconds = (int64_t)(hours * 3600 + minutes * 60) * (*sign == '-' ? -1 : 1);
    return faults || hours > 23 || minutes > 59 || (*sign != '+' && *sign != '-') ? 0 : size;
}

/* YYYY-MM-DD HH:MM:SS[.fraction], and a zone if `zoned`, as a count of `unit`, short of where
 * nanoseconds run out. */
ALWAYS_INLINE bool plain_timestamp(WeirText text, WeirUnit unit, bool zoned, int64_t *value)
{
    const char *at = text.data;
    size_t size = text.size;
    int64_t days;
    if (size < 19 || !plain_date(at, &days))
        return false;
    int64_t offset = 0;
    if (zoned) {
        size -= plain_zone(at + size, &offset);
        if (size == text.size)
            return false;
    }
    size_t has_point = size > 19, digits = size - 19 - has_point;
    if (G_UNLIKELY(digits > unit))
        return false;
    uint64_t faults =
        ((at[10] != 'T') & (at[10] != ' ')) | (has_point & ((at[19] != '.') | !digits));
    uint64_t clock = read_pairs(at + 11, "00:00:00", UINT64_C(0x0000FF0000FF0000), &faults);
    int64_t hour = (uint8_t)clock, minute = (uint8_t)(clock >> 24), second = (uint8_t)(clock >> 48);
    uint64_t fraction =
        has_point ? read_digits(at + 20, digits, &faults) * powers_of_ten[unit - digits] : 0;
    faults |= (hour > 23) | (minute > 59) | (second > 59);
    faults |= (unit == WEIR_NANOS) & (ABS(days) > NANOS_LAST_DAY);
    int64_t seconds = days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second - offset;
    *value = (int64_t)((uint64_t)seconds * powers_of_ten[unit] + fraction);
    return !faults;
}
