/* Fields that own their names and children. */
#pragma once

#include <weir/column.h>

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

/* The common fixed-width types, for kernels that give each a loop of its own. */
#define EACH_COMMON_TYPE(apply)                                                                    \
    apply(WEIR_BOOL);                                                                              \
    apply(WEIR_INT32);                                                                             \
    apply(WEIR_INT64);                                                                             \
    apply(WEIR_FLOAT64);                                                                           \
    apply(WEIR_DECIMAL);                                                                           \
    apply(WEIR_DATE);                                                                              \
    apply(WEIR_TIMESTAMP);                                                                         \
    apply(WEIR_TIMESTAMPTZ)

static inline int field_scale(const WeirField *field)
{
    return field->type == WEIR_DECIMAL ? field->scale : 0;
}

/* A decimal's digits, or the value of any type that weir_column_integer() takes. */
static inline WeirInt128 column_unscaled(const WeirColumn *column, size_t row)
{
    if (column->type == WEIR_DECIMAL)
        return ((const WeirInt128 *)column->values)[row];
    if (column->type == WEIR_UINT64)
        return ((const uint64_t *)column->values)[row];
    return weir_column_integer(column, row);
}
