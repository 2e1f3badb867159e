/* Fields that own their names and children. */
#pragma once

#include <weir/schema.h>

WeirField field_copy(const WeirField *field);
/* Frees what a copy owns, and leaves zeros. */
void field_clear(WeirField *field);

static inline bool type_is_float(WeirType type)
{
    return type == WEIR_FLOAT32 || type == WEIR_FLOAT64;
}

static inline bool type_is_number(WeirType type)
{
    return type >= WEIR_INT8 && type <= WEIR_DECIMAL;
}

static inline bool type_is_timestamp(WeirType type)
{
    return type == WEIR_TIMESTAMP || type == WEIR_TIMESTAMPTZ;
}

static inline bool type_is_moment(WeirType type)
{
    return type >= WEIR_DATE && type <= WEIR_TIMESTAMPTZ;
}

static inline bool type_has_unit(WeirType type)
{
    return type == WEIR_TIME || type_is_timestamp(type);
}

/* The range of bool, an integer type or date; that of int64 for any other. */
WeirInt128 type_minimum(WeirType type);
WeirInt128 type_maximum(WeirType type);
