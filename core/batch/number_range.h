/* What a type must be able to hold, for some numbers to keep every digit. */
#pragma once

#include "number.h"

enum {
    RANGE_FRACTION = 1 << 0, /* written with a point or an exponent */
    RANGE_NEGATIVE = 1 << 1,
    RANGE_PAST_INT64 = 1 << 2,
    RANGE_PAST_UINT64 = 1 << 3,
    RANGE_PAST_DOUBLE = 1 << 4,
    RANGE_SPECIAL = 1 << 5, /* NaN or an infinity */
};

/* All zeros is the range of no numbers. */
typedef struct {
    unsigned needs;
    int integer_digits;
    int scale;
} NumberRange;

void number_range_add(NumberRange *range, const Number *number);
/* A number cell: JSON's grammar, NaN or an infinity. */
void number_range_add_text(NumberRange *range, WeirText text);
/* int64, uint64, float64, decimal or, failing those, text. */
WeirField number_range_field(NumberRange range, bool prefer_decimal);

static inline void number_range_merge(NumberRange *range, NumberRange other)
{
    range->needs |= other.needs;
    range->integer_digits = MAX(range->integer_digits, other.integer_digits);
    range->scale = MAX(range->scale, other.scale);
}
