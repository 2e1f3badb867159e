#include "number_range.h"

static unsigned whole_number_needs(const Number *number)
{
    WeirInt128 value, exact_limit = (WeirInt128)1 << 53;
    if (!number_to_decimal(number, WEIR_MAX_PRECISION, 0, &value))
        return RANGE_PAST_INT64 | RANGE_PAST_UINT64 | RANGE_PAST_DOUBLE;
    return (value != (int64_t)value ? RANGE_PAST_INT64 : 0) |
           (value > UINT64_MAX ? RANGE_PAST_UINT64 : 0) |
           (ABS(value) > exact_limit ? RANGE_PAST_DOUBLE : 0);
}

void number_range_add(NumberRange *range, const Number *number)
{
    double nearest;
    unsigned needs = number->negative && number->digits ? RANGE_NEGATIVE : 0;
    if (!number->has_point && !number->has_exponent)
        needs |= whole_number_needs(number);
    else if (range->needs & RANGE_PAST_DOUBLE || number_to_double(number, &nearest))
        needs |= RANGE_FRACTION;
    else
        needs |= RANGE_FRACTION | RANGE_PAST_DOUBLE;
    number_range_merge(range,
                       (NumberRange){needs, number->digits + number->exponent, number->scale});
}

void number_range_add_text(NumberRange *range, WeirText text)
{
    Number number;
    double special;
    if (number_scan(text, &number))
        number_range_add(range, &number);
    else
        range->needs |= RANGE_FRACTION | RANGE_SPECIAL |
                        (number_scan_special(text, &special) ? 0 : RANGE_PAST_DOUBLE);
}

WeirField number_range_field(NumberRange range, bool prefer_decimal)
{
    bool fits_decimal =
        !(range.needs & RANGE_SPECIAL) && range.integer_digits + range.scale <= WEIR_MAX_PRECISION;
    if (!(range.needs & (RANGE_FRACTION | RANGE_PAST_INT64)))
        return (WeirField){.type = WEIR_INT64};
    if (!(range.needs & (RANGE_FRACTION | RANGE_PAST_UINT64 | RANGE_NEGATIVE)))
        return (WeirField){.type = WEIR_UINT64};
    if (!(range.needs & RANGE_PAST_DOUBLE) && !(prefer_decimal && fits_decimal))
        return (WeirField){.type = WEIR_FLOAT64};
    if (!fits_decimal)
        return (WeirField){.type = WEIR_TEXT};
    return (WeirField){.type = WEIR_DECIMAL, .precision = WEIR_MAX_PRECISION, .scale = range.scale};
}
