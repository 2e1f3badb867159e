#include "values/cast_parts.h"

#include <math.h>

WeirText text_trimmed(WeirText text)
{
    while (text.size && g_ascii_isspace(text.data[text.size - 1]))
        text.size--;
    while (text.size && g_ascii_isspace(text.data[0]))
        text = (WeirText){text.data + 1, text.size - 1};
    return text;
}

bool number_from_text(WeirText text, Value *number)
{
    text = text_trimmed(text);
    *number = (Value){VALUE_NULL};
    number->kind = weir_parse_int64(text, &number->integer) ? VALUE_INTEGER : VALUE_REAL;
    return number->kind == VALUE_INTEGER || weir_parse_float64(text, &number->real);
}

typedef struct {
    bool negative;
    WeirText digits; /* with the point */
    int64_t scale;
} Spelling;

static bool read_spelling(WeirText text, Spelling *spelling)
{
    const char *at = text.data, *end = at + text.size, *point = NULL;
    spelling->negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    const char *start = at;
    for (; at < end && (g_ascii_isdigit(*at) || (*at == '.' && !point)); at++)
        point = *at == '.' ? at : point;
    int64_t exponent = 0;
    if (at < end && (g_ascii_tolower(*at) != 'e' ||
                     !weir_parse_int64((WeirText){at + 1, (size_t)(end - at - 1)}, &exponent)))
        return false;
    spelling->digits = (WeirText){start, (size_t)(at - start)};
    spelling->scale = (point ? at - point - 1 : 0) - CLAMP(exponent, -10000, 10000);
    return spelling->digits.size > (point != NULL);
}

int scale_of_text(WeirText text)
{
    Spelling spelling;
    return read_spelling(text, &spelling) ? (int)CLAMP(spelling.scale, 0, 10000) : 0;
}

bool decimal_from_text(WeirText text, int scale, WeirInt128 *digits, bool *exact)
{
    Spelling spelling;
    if (!read_spelling(text, &spelling))
        return false;
    const char *at = spelling.digits.data, *end = at + spelling.digits.size;
    int64_t count = (int64_t)spelling.digits.size - (memchr(at, '.', spelling.digits.size) != NULL);
    int64_t kept = count + scale - spelling.scale;
    WeirInt128 sum = 0, limit = weir_power_of_ten(WEIR_MAX_PRECISION - 1);
    *exact = true;
    for (int64_t i = 0; i < MAX(count, kept); i++) {
        at += at < end && *at == '.';
        int digit = at < end ? *at++ - '0' : 0;
        if (i < kept && sum >= limit)
            return false;
        sum = i < kept ? sum * 10 + digit : sum + (i == kept && digit >= 5);
        *exact &= i < kept || digit == 0;
    }
    *digits = spelling.negative ? -sum : sum;
    return true;
}

WeirInt128 divide_rounding(WeirInt128 dividend, WeirInt128 divisor)
{
    WeirInt128 rest = dividend % divisor;
    return dividend / divisor + (rest >= divisor - rest) - (-rest >= divisor + rest);
}

double decimal_to_real(WeirInt128 digits, int scale)
{
    /* Where both are exact doubles, their quotient is the nearest. */
    if (scale <= 18 && digits < INT64_C(1) << 53 && digits > -(INT64_C(1) << 53))
        return (double)(int64_t)digits / (double)(int64_t)weir_power_of_ten(scale);
    char text[WEIR_FORMAT_SIZE];
    double real = 0;
    weir_parse_float64((WeirText){text, weir_format_decimal(text, digits, scale)}, &real);
    return real;
}

static bool rescale(WeirInt128 *digits, int from, int to, bool truncate, bool *exact)
{
    if (to >= from)
        return !__builtin_mul_overflow(*digits, weir_power_of_ten(to - from), digits);
    WeirInt128 divisor = weir_power_of_ten(from - to);
    *exact = *digits % divisor == 0;
    *digits = truncate ? *digits / divisor : divide_rounding(*digits, divisor);
    return true;
}

static bool integer_fits(WeirInt128 integer, WeirType type)
{
    int bits = 8 * (int)weir_type_width(type);
    if (type >= WEIR_UINT8)
        return integer >= 0 && integer < (WeirInt128)1 << bits;
    return integer >= -((WeirInt128)1 << (bits - 1)) && integer < (WeirInt128)1 << (bits - 1);
}

/* A float becomes the decimal that it prints as: 0.1, and not the 55 digits that it holds. */
static bool real_to_digits(const Cast *cast, double real, WeirInt128 *digits, bool *exact)
{
    if (cast->to->type != WEIR_DECIMAL) {
        *exact = trunc(real) == real;
        *digits = fabs(real) < 1e38 ? (WeirInt128)real : 0;
        return fabs(real) < 1e38;
    }
    char text[WEIR_FORMAT_SIZE];
    size_t size = cast->from->type == WEIR_FLOAT32 ? weir_format_float32(text, (float)real)
                                                   : weir_format_float64(text, real);
    return decimal_from_text((WeirText){text, size}, cast->to->scale, digits, exact);
}

static bool to_exact(const Cast *cast, const Value *value, Value *result)
{
    bool decimal = cast->to->type == WEIR_DECIMAL, exact = true, fits;
    int scale = type_scale(cast->to);
    WeirInt128 digits = 0;
    if (value->kind == VALUE_TEXT) {
        if (!decimal_from_text(text_trimmed(value->text), scale, &digits, &exact))
            return false;
        fits = decimal || exact;
    } else if (value->kind == VALUE_REAL) {
        fits = real_to_digits(cast, value->real, &digits, &exact);
    } else {
        WeirInt128 unscaled = digits = value->kind == VALUE_WIDE ? value->wide : value->integer;
        fits = rescale(&digits, type_scale(cast->from), scale, !decimal, &exact);
        if (decimal && cast->mode == CAST_CLAMPED &&
            !(fits && decimal_fits(digits, cast->to->precision))) {
            *result = wide_value(weir_power_of_ten(WEIR_MAX_PRECISION) * (unscaled < 0 ? -1 : 1));
            return true;
        }
    }
    *result = type_is_wide(cast->to) ? wide_value(digits) : integer_value((int64_t)digits);
    return fits && (exact || cast->mode >= CAST_ROUNDED) &&
           (decimal ? decimal_fits(digits, cast->to->precision)
                    : integer_fits(digits, cast->to->type));
}

static bool to_float(const Cast *cast, const Value *value, Value *result)
{
    double real = 0;
    if (value->kind == VALUE_TEXT && !weir_parse_float64(text_trimmed(value->text), &real))
        return false;
    if (value->kind != VALUE_TEXT)
        real = value->kind == VALUE_REAL   ? value->real
               : value->kind == VALUE_WIDE ? decimal_to_real(value->wide, type_scale(cast->from))
                                           : (double)value->integer;
    *result = real_value(cast->to->type == WEIR_FLOAT32 ? (float)real : real);
    if (isinf(result->real) && !isinf(real))
        return false;
    if (cast->mode != CAST_EXACT || value->kind == VALUE_TEXT)
        return true;
    if (value->kind != VALUE_WIDE)
        return value_compare(value, result) == 0;
    Value back;
    return to_exact(&(Cast){cast->to, cast->from, CAST_ROUNDED}, result, &back) &&
           back.wide == value->wide;
}

static bool to_bool(const Cast *cast, const Value *value, Value *result)
{
    bool truth = false;
    Value number;
    if (value->kind == VALUE_TEXT && weir_parse_bool(text_trimmed(value->text), &truth)) {
        *result = integer_value(truth);
        return true;
    }
    if (!to_float(&(Cast){cast->from, &type_real, CAST_ROUNDED}, value, &number))
        return false;
    *result = integer_value(number.real != 0);
    return cast->mode >= CAST_ROUNDED || number.real == (double)result->integer;
}

bool cast_to_number(const Cast *cast, const Value *value, Value *result)
{
    if (!type_is_number(cast->from) && cast->from->type != WEIR_TEXT)
        return false;
    if (cast->to->type == WEIR_BOOL)
        return to_bool(cast, value, result);
    return (type_is_float(cast->to) ? to_float : to_exact)(cast, value, result);
}
