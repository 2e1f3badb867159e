/* The type that holds the values of two others. */
#pragma once

#include <weir/column.h>

/* Where two types have no common one by their ranges alone, the values decide. */
typedef struct {
    int integer_digits;   /* at most so many before the point, in any integer or decimal */
    int64_t farthest_day; /* from 1970, in any date or timestamp */
} Extent;

void extent_observe(Extent *extent, const WeirField *field, const WeirColumn *column);
void extent_merge(Extent *extent, Extent other);

/* Makes `field`, which owns its parts, wide enough for `other` too, hoping for modest values. */
void field_widen(WeirField *field, const WeirField *other);
/* Whether such a field does hold values of this extent. */
bool field_holds(const WeirField *field, Extent extent);
