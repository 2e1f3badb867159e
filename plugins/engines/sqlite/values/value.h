/* Types, and single values of them.
 *
 * Every expression's type is known before it runs, so a value need not carry it. Inside SQLite a
 * date or time is an integer, a decimal or uint64 is a 16-byte blob that sorts as the number does,
 * and NaN is the text 'NaN', which sorts after every number. SQLite's own comparisons, sorter, min
 * and max are then right for two values of one type, and the binder casts wherever types meet. */
#pragma once

#include "session.h"

/* WEIR_CELLS stands for a type that only each value can tell, as in SQLite itself. */
typedef WeirField Type;

extern const Type type_null, type_dynamic, type_bool, type_integer, type_real, type_text,
    type_binary, type_json, type_date;

const Type *type_decimal(Session *session, int precision, int scale);
const Type *type_temporal(Session *session, WeirType type, WeirUnit unit);
const char *type_name(const Type *type, WeirBuffer *scratch);

static inline bool type_is_dynamic(const Type *type)
{
    return type->type == WEIR_CELLS;
}

static inline bool type_is_float(const Type *type)
{
    return type->type == WEIR_FLOAT32 || type->type == WEIR_FLOAT64;
}

static inline bool type_is_wide(const Type *type)
{
    return type->type == WEIR_DECIMAL || type->type == WEIR_UINT64;
}

/* Whether its values are int64 numbers; booleans are. */
static inline bool type_is_integer(const Type *type)
{
    return type->type < WEIR_UINT64;
}

static inline bool type_is_number(const Type *type)
{
    return type->type <= WEIR_DECIMAL;
}

static inline bool type_is_temporal(const Type *type)
{
    return type->type >= WEIR_DATE && type->type <= WEIR_TIMESTAMPTZ;
}

static inline int type_scale(const Type *type)
{
    return type->type == WEIR_DECIMAL ? type->scale : 0;
}

/* The type of the columns that hold it. Dynamic values are bytes that sort as the values do. */
static inline const Type *type_stored(const Type *type)
{
    return type_is_dynamic(type) ? &type_binary : type;
}

typedef enum {
    VALUE_NULL,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_WIDE,
    VALUE_TEXT,
    VALUE_BLOB
} ValueKind;

typedef struct {
    ValueKind kind;
    bool is_json; /* of dynamic text */
    uint32_t
        digit_count; /* not 0 for a dynamic real that JSON spelt with more digits than it holds */
    union {
        int64_t integer;
        struct {
            double real;
            const char *digits;
        };
        WeirInt128 wide;
        WeirText text; /* borrowed */
    };
} Value;

static inline Value integer_value(int64_t integer)
{
    return (Value){VALUE_INTEGER, .integer = integer};
}

static inline Value real_value(double real)
{
    return (Value){VALUE_REAL, .real = real};
}

static inline Value wide_value(WeirInt128 wide)
{
    return (Value){VALUE_WIDE, .wide = wide};
}

static inline Value text_value(const char *data, size_t size)
{
    return (Value){VALUE_TEXT, .text = {data ? data : "", size}};
}

static inline Value blob_value(const char *data, size_t size)
{
    return (Value){VALUE_BLOB, .text = {data ? data : "", size}};
}

/* Doubles as integers in the same order, with NaN last. */
uint64_t real_to_ordered(double real);
double real_from_ordered(uint64_t ordered);
void wide_to_ordered(WeirInt128 wide, char *bytes);
WeirInt128 wide_from_ordered(const char *bytes);

Value value_read_other(const Type *type, const WeirColumn *column, size_t row);

static inline Value value_read(const Type *type, const WeirColumn *column, size_t row)
{
    if (weir_column_is_null(column, row))
        return (Value){VALUE_NULL};
    if (type->type == WEIR_INT64)
        return integer_value(((const int64_t *)column->values)[row]);
    if (type->type == WEIR_FLOAT64)
        return real_value(((const double *)column->values)[row]);
    return value_read_other(type, column, row);
}

void value_append(const Type *type, WeirColumn *column, const Value *value);
/* Appends weir's spelling of a value that is not NULL. */
void value_format(const Type *type, const Value *value, WeirBuffer *out);
/* The type that a dynamic value has; any other type as it is. */
const Type *value_type(const Type *type, const Value *value);

/* Neither is NULL. Numbers come before text, and text before blobs. */
int value_compare(const Value *a, const Value *b);
/* Turns a real that is a whole number into the integer, so that equal values are the same. */
Value value_canonical(const Value *value);
/* Fibonacci hashing: consecutive numbers, as keys often are, get evenly spaced high bits. */
static inline uint64_t integer_hash(int64_t integer, uint64_t seed)
{
    return ((uint64_t)integer + (seed ^ seed >> 29)) * UINT64_C(0x9E3779B97F4A7C15);
}

/* Values that compare equal have equal hashes. */
uint64_t value_hash(const Value *value, uint64_t seed);
