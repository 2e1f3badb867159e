/* Numbers as they are written, and the exact values that they can become. */
#pragma once

#include "wide.h"

#include <weir/values.h>

__extension__ typedef unsigned __int128 Uint128;

extern const uint64_t powers_of_ten[20];
/* Those that a double holds exactly. */
extern const double float_powers_of_ten[23];

/* No two decimals of this many digits have the same nearest double. */
enum { DOUBLE_DIGITS = 15 };

/* The value is significand * 10^exponent. */
typedef struct {
    WeirText text;
    Uint128 significand; /* without trailing zeros; only if `digits` <= WEIR_MAX_PRECISION */
    int digits;          /* of the significand; 0 for zero */
    int exponent;
    int integer_digits;  /* as written before the point, leading zeros too */
    int fraction_digits; /* as written after it */
    int scale;           /* the digits after the point, were it written without an exponent */
    bool negative;
    bool has_point;
    bool has_exponent;
} Number;

/* `digits` is text xor '0', so a digit is a byte below ten. */
ALWAYS_INLINE uint64_t non_digits(uint64_t digits)
{
    return ((digits + each_byte(0x76)) | digits) & each_byte(0x80);
}

/* The number that eight such digits spell. */
ALWAYS_INLINE uint64_t join_digits(uint64_t word)
{
    word = (word * (10 * 256 + 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * (100 * 65536 + 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return word * ((UINT64_C(10000) << 32) + 1) >> 32;
}

/* Reads [+-]digits[.digits][e[+-]digits], where one of the first two runs may be empty. */
bool number_scan(WeirText text, Number *number);
/* NaN, Infinity or inf, in any letter case and perhaps signed. */
bool number_scan_special(WeirText text, double *value);

/* Each of these fails rather than lose a digit. */
bool number_to_decimal(const Number *number, int precision, int scale, WeirInt128 *value);
/* The nearest float, if it gives the number back when printed to as many digits. */
bool number_to_double(const Number *number, double *value);
bool number_to_float(const Number *number, float *value);

/* As number_to_double() for significand / 10^scale, with a scale up to 22, in a few
 * multiplications. False may also mean that it cannot tell. */
static inline bool long_decimal_to_double(uint64_t significand, int scale, double *value)
{
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    double estimate = (double)significand / float_powers_of_ten[scale];
    uint64_t bits;
    memcpy(&bits, &estimate, sizeof bits);
    int shift = 1075 - (int)(bits >> 52);
    uint64_t mantissa = (bits & (hidden_bit - 1)) | hidden_bit;
    if (shift < 1 || shift > 120 || mantissa - hidden_bit - 2 > hidden_bit - 5)
        return false;

    /* The estimate is mantissa / 2^shift, and at most one step from the nearest double. Scaled by
     * 2^shift * 10^scale, its error is a whole number, a step is `step` and a last digit 2^shift.
     */
    WeirInt128 step = (WeirInt128)powers_of_ten[MIN(scale, 19)] * powers_of_ten[MAX(scale - 19, 0)];
    WeirInt128 error = (WeirInt128)(mantissa * (Uint128)step - ((Uint128)significand << shift));
    int correction = (2 * error < -step) - (2 * error > step);
    error += correction * step;
    WeirInt128 doubled = 2 * (error < 0 ? -error : error);
    bits += (uint64_t)correction;
    memcpy(value, &bits, sizeof bits);
    return doubled < step && doubled < (WeirInt128)1 << shift;
}
