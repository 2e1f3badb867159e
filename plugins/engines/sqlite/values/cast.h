/* One value in another type. */
#pragma once

#include "values/value.h"

typedef enum {
    CAST_EXACT,   /* what would lose a digit does not fit */
    CAST_CLAMPED, /* the same, but what is out of range goes just outside it: for comparing */
    CAST_ROUNDED, /* as CAST does: the digits that the type lacks are given up */
    CAST_TRY,     /* the same; the caller makes a misfit NULL */
} CastMode;

typedef struct {
    const Type *from;
    const Type *to;
    CastMode mode;
    const char *timezone;
    WeirBuffer *scratch; /* holds the result's text */
} Cast;

/* `value` is not NULL. Returns false if it does not fit. */
bool cast_value(const Cast *cast, const Value *value, Value *result);
/* An integer or a real, from text that spells a number. */
bool number_from_text(WeirText text, Value *number);
/* Digits times 10^scale, rounded half away from zero. Returns false if it is no number or has
 * more than 38 digits. */
bool decimal_from_text(WeirText text, int scale, WeirInt128 *digits, bool *exact);
/* The digits that a number's spelling has after the point, once its exponent is applied. */
int scale_of_text(WeirText text);
WeirInt128 divide_rounding(WeirInt128 dividend, WeirInt128 divisor);
double decimal_to_real(WeirInt128 digits, int scale);
/* A date or timestamp, as its spelling has it. */
bool moment_from_text(WeirText text, Type *type, Value *moment);
/* How many of the type's units make a day. */
int64_t units_per_day(const Type *type);

static inline int64_t divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline bool decimal_fits(WeirInt128 digits, int precision)
{
    WeirInt128 limit = weir_power_of_ten(precision);
    return digits < limit && digits > -limit;
}
