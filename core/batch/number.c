#include "number.h"

#include "charconv.h"

#include <float.h>
#include <math.h>

const uint64_t powers_of_ten[20] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};

const double float_powers_of_ten[23] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

enum {
    LONGEST_NUMBER = 1 << 20,
    LARGEST_EXPONENT = 1 << 24, /* far past any type, and safe to add to */
    LONGEST_DOUBLE = 767,       /* significant digits in the exact value of any double */
};

WeirInt128 weir_power_of_ten(int exponent)
{
    return exponent < 20 ? (WeirInt128)powers_of_ten[exponent]
                         : (WeirInt128)powers_of_ten[19] * powers_of_ten[exponent - 19];
}

static const char *skip_digits(const char *at, const char *end)
{
    for (; end - at >= 8; at += 8) {
        uint64_t found = non_digits(load_word(at) ^ each_byte('0'));
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && (unsigned char)(*at - '0') <= 9)
        at++;
    return at;
}

static bool take_sign(const char **at, const char *end)
{
    bool negative = *at < end && **at == '-';
    *at += negative || (*at < end && **at == '+');
    return negative;
}

static bool scan_exponent(const char *at, const char *end, int *exponent)
{
    bool negative = take_sign(&at, end);
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        *exponent = MIN(*exponent * 10 + (*at - '0'), LARGEST_EXPONENT);
    *exponent = negative ? -*exponent : *exponent;
    return true;
}

static Uint128 append_digits(Uint128 value, const char *at, const char *end)
{
    for (; end - at >= 8; at += 8)
        value = value * 100000000 + join_digits(load_word(at) ^ each_byte('0'));
    uint64_t rest = 0, factor = powers_of_ten[end - at];
    for (; at < end; at++)
        rest = rest * 10 + (unsigned)(*at - '0');
    return value * factor + rest;
}

/* `point` is where the point is, or would be, among the digits from `first` to `end`. */
static void read_significand(const char *first, const char *point, const char *end, Number *number)
{
    while (first < end && (*first == '0' || *first == '.'))
        first++;
    while (end > first && (end[-1] == '0' || end[-1] == '.'))
        end--;
    number->digits = (int)(end - first) - (first < point && point < end);
    number->exponent = first == end ? 0 : number->exponent + (int)(point - end) + (end > point);
    if (number->digits > WEIR_MAX_PRECISION)
        return;
    bool spans_point = first < point && point < end;
    number->significand = append_digits(0, first, spans_point ? point : end);
    if (spans_point)
        number->significand = append_digits(number->significand, point + 1, end);
}

bool number_scan(WeirText text, Number *number)
{
    if (!text.size || text.size > LONGEST_NUMBER)
        return false;
    const char *first = text.data, *end = first + text.size;
    *number = (Number){.text = text, .negative = take_sign(&first, end)};
    const char *point = skip_digits(first, end), *at = point;
    number->integer_digits = (int)(point - first);
    number->has_point = at < end && *at == '.';
    if (number->has_point) {
        at = skip_digits(point + 1, end);
        number->fraction_digits = (int)(at - point - 1);
    }
    if (number->integer_digits + number->fraction_digits == 0)
        return false;
    number->has_exponent = at < end;
    if (at < end && ((*at | 0x20) != 'e' || !scan_exponent(at + 1, end, &number->exponent)))
        return false;
    number->scale = MAX(number->fraction_digits - number->exponent, 0);
    read_significand(first, point, at, number);
    return true;
}

static bool is_word(const char *text, size_t size, const char *word)
{
    return size == strlen(word) && g_ascii_strncasecmp(text, word, size) == 0;
}

bool number_scan_special(WeirText text, double *value)
{
    if (text.size < 3)
        return false;
    const char *at = text.data, *end = at + text.size;
    bool negative = take_sign(&at, end);
    size_t size = (size_t)(end - at);
    if (is_word(at, size, "nan"))
        *value = NAN;
    else if (is_word(at, size, "inf") || is_word(at, size, "infinity"))
        *value = negative ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

bool number_to_decimal(const Number *number, int precision, int scale, WeirInt128 *value)
{
    int zeros = number->digits ? number->exponent + scale : 0;
    if (zeros < 0 || number->digits + zeros > precision)
        return false;
    WeirInt128 magnitude = (WeirInt128)number->significand * weir_power_of_ten(zeros);
    *value = number->negative ? -magnitude : magnitude;
    return true;
}

static bool nearest_double(const Number *number, double *value)
{
    int exponent = number->exponent;
    if (number->digits > DOUBLE_DIGITS || ABS(exponent) >= (int)G_N_ELEMENTS(float_powers_of_ten))
        return charconv_parse_double(number->text.data, number->text.size, value);
    /* Both operands are exact, so there is one rounding only. */
    double significand = (double)(int64_t)number->significand;
    double magnitude = exponent < 0 ? significand / float_powers_of_ten[-exponent]
                                    : significand * float_powers_of_ten[exponent];
    *value = number->negative ? -magnitude : magnitude;
    return true;
}

static bool spells(const char *text, size_t size, const Number *number)
{
    Number other;
    if (!number_scan((WeirText){text, size}, &other) || other.digits != number->digits ||
        other.exponent != number->exponent)
        return false;
    const char *a = text, *b = number->text.data;
    a += strspn(a, "+-0.");
    b += strspn(b, "+-0.");
    for (int i = 0; i < number->digits; i++) {
        a += *a == '.';
        b += *b == '.';
        if (*a++ != *b++)
            return false;
    }
    return true;
}

/* At a power of two, the shortest form of a float is not always the correctly rounded one. */
static bool prints_back(const Number *number, double value, bool single)
{
    char text[LONGEST_DOUBLE + 8];
    if (number->digits > LONGEST_DOUBLE)
        return false;
    if (spells(text, charconv_format_digits(text, value, number->digits), number))
        return true;
    size_t size = single ? charconv_format_float(text, (float)value, true)
                         : charconv_format_double(text, value, true);
    return spells(text, size, number);
}

bool number_to_double(const Number *number, double *value)
{
    int scale = -number->exponent;
    if (number->digits > DOUBLE_DIGITS && number->digits < 20 && scale >= 0 && scale <= 22 &&
        long_decimal_to_double((uint64_t)number->significand, scale, value)) {
        *value = number->negative ? -*value : *value;
        return true;
    }
    if (!nearest_double(number, value))
        return false;
    return !number->digits || (number->digits <= DOUBLE_DIGITS && isnormal(*value)) ||
           prints_back(number, *value, false);
}

bool number_to_float(const Number *number, float *value)
{
    if (!charconv_parse_float(number->text.data, number->text.size, value))
        return false;
    return !number->digits || (number->digits <= FLT_DIG && isnormal(*value)) ||
           prints_back(number, *value, true);
}

static bool parse_magnitude(WeirText text, bool *negative, uint64_t *magnitude)
{
    if (!text.size)
        return false;
    const char *at = text.data, *end = at + text.size;
    *negative = take_sign(&at, end);
    if (at == end)
        return false;
    uint64_t value = 0;
    for (; at < end; at++) {
        unsigned digit = (unsigned char)(*at - '0');
        if (digit > 9 || __builtin_mul_overflow(value, 10u, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *magnitude = value;
    return true;
}

bool weir_parse_int64(WeirText text, int64_t *value)
{
    bool negative;
    uint64_t magnitude;
    if (!parse_magnitude(text, &negative, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool weir_parse_uint64(WeirText text, uint64_t *value)
{
    bool negative;
    return parse_magnitude(text, &negative, value) && !(negative && *value);
}

bool weir_parse_float64(WeirText text, double *value)
{
    Number number;
    return number_scan(text, &number) ? nearest_double(&number, value)
                                      : number_scan_special(text, value);
}

bool weir_parse_decimal(WeirText text, int precision, int scale, WeirInt128 *value)
{
    Number number;
    return number_scan(text, &number) && number_to_decimal(&number, precision, scale, value);
}

bool weir_parse_bool(WeirText text, bool *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "f",   "t",
                                        "no",    "yes",  "n", "y", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (is_word(text.data, text.size, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}
