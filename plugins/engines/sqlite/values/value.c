#include "values/value.h"

#define XXH_INLINE_ALL
#include <math.h>
#include <xxhash.h>

const Type type_null = {.type = WEIR_TEXT}, type_dynamic = {.type = WEIR_CELLS},
           type_bool = {.type = WEIR_BOOL}, type_integer = {.type = WEIR_INT64},
           type_real = {.type = WEIR_FLOAT64}, type_text = {.type = WEIR_TEXT},
           type_binary = {.type = WEIR_BINARY}, type_json = {.type = WEIR_JSON},
           type_date = {.type = WEIR_DATE};

#define SIGN (UINT64_C(1) << 63)

const Type *type_decimal(Session *session, int precision, int scale)
{
    Type *type = NEW(session, Type);
    *type = (Type){
        .type = WEIR_DECIMAL, .precision = CLAMP(precision, 1, WEIR_MAX_PRECISION), .scale = scale};
    return type;
}

const Type *type_temporal(Session *session, WeirType kind, WeirUnit unit)
{
    Type *type = NEW(session, Type);
    *type = (Type){.type = kind, .unit = unit};
    return type;
}

const char *type_name(const Type *type, WeirBuffer *scratch)
{
    if (type_is_dynamic(type))
        return "number";
    scratch->size = 0;
    weir_field_append_type(type, scratch);
    return weir_buffer_string(scratch);
}

uint64_t real_to_ordered(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return isnan(real) ? UINT64_MAX : bits & SIGN ? ~bits : bits | SIGN;
}

double real_from_ordered(uint64_t ordered)
{
    uint64_t bits = ordered & SIGN ? ordered ^ SIGN : ~ordered;
    double real;
    memcpy(&real, &bits, sizeof real);
    return ordered == UINT64_MAX ? NAN : real;
}

void wide_to_ordered(WeirInt128 wide, char *bytes)
{
    uint64_t halves[] = {GUINT64_TO_BE((uint64_t)(wide >> 64) ^ SIGN),
                         GUINT64_TO_BE((uint64_t)wide)};
    memcpy(bytes, halves, sizeof halves);
}

WeirInt128 wide_from_ordered(const char *bytes)
{
    uint64_t halves[2];
    memcpy(halves, bytes, sizeof halves);
    int64_t high = (int64_t)(GUINT64_FROM_BE(halves[0]) ^ SIGN);
    return high * ((WeirInt128)1 << 64) + GUINT64_FROM_BE(halves[1]);
}

/* A dynamic number is stored as the nearest double, what an integer has beyond that, and its kind,
 * then any digits that it keeps. Text and blobs are followed by their `is_json`. */
typedef struct __attribute__((packed)) {
    uint8_t rank;
    uint64_t nearest;
    uint16_t excess;
    uint8_t kind;
} StoredNumber;

enum { EXCESS_BIAS = 1 << 15 };

static Value read_dynamic(WeirText stored)
{
    if (stored.data[0] != VALUE_REAL)
        return (Value){(ValueKind)stored.data[0], stored.data[stored.size - 1],
                       .text = {stored.data + 1, stored.size - 2}};
    StoredNumber number;
    memcpy(&number, stored.data, sizeof number);
    double nearest = real_from_ordered(GUINT64_FROM_BE(number.nearest));
    if (number.kind == VALUE_REAL)
        return (Value){VALUE_REAL, .digit_count = (uint32_t)(stored.size - sizeof number),
                       .real = nearest, .digits = stored.data + sizeof number};
    return integer_value(
        (int64_t)((WeirInt128)nearest + GUINT16_FROM_BE(number.excess) - EXCESS_BIAS));
}

static void append_dynamic(WeirColumn *column, const Value *value)
{
    if (value->kind >= VALUE_TEXT) {
        weir_buffer_append(&column->data, &(uint8_t){value->kind}, 1);
        weir_buffer_append(&column->data, value->text.data, value->text.size);
        weir_buffer_append(&column->data, &(uint8_t){value->is_json}, 1);
        weir_column_end_value(column);
        return;
    }
    bool whole = value->kind == VALUE_INTEGER;
    double nearest = whole ? (double)value->integer : value->real;
    uint16_t excess = (uint16_t)((whole ? value->integer - (WeirInt128)nearest : 0) + EXCESS_BIAS);
    StoredNumber number = {VALUE_REAL, GUINT64_TO_BE(real_to_ordered(nearest)),
                           GUINT16_TO_BE(excess), value->kind};
    weir_buffer_append(&column->data, &number, sizeof number);
    weir_buffer_append(&column->data, value->digits, value->digit_count);
    weir_column_end_value(column);
}

Value value_read_other(const Type *type, const WeirColumn *column, size_t row)
{
    switch (type->type) {
    case WEIR_BOOL:
        return integer_value(((const uint8_t *)column->values)[row]);
    case WEIR_UINT64:
        return wide_value(((const uint64_t *)column->values)[row]);
    case WEIR_FLOAT32:
        return real_value(((const float *)column->values)[row]);
    case WEIR_DECIMAL: {
        Value value = {VALUE_WIDE};
        memcpy(&value.wide, (const char *)column->values + row * 16, 16);
        return value;
    }
    case WEIR_UUID:
        return blob_value((const char *)column->values + row * 16, 16);
    case WEIR_TEXT:
    case WEIR_JSON:
    case WEIR_BINARY: {
        WeirText text = weir_column_text(column, row);
        return (type->type == WEIR_BINARY ? blob_value : text_value)(text.data, text.size);
    }
    case WEIR_CELLS:
        return read_dynamic(weir_column_text(column, row));
    default:
        return integer_value(weir_column_integer(column, row));
    }
}

void value_append(const Type *type, WeirColumn *column, const Value *value)
{
    bool has_room = column->length < column->capacity;
    if (value->kind == VALUE_NULL)
        weir_column_append_null(column);
    else if (has_room && (type->type == WEIR_INT64 || type->type == WEIR_FLOAT64))
        ((int64_t *)column->values)[column->length++] = value->integer;
    else if (type_is_dynamic(type))
        append_dynamic(column, value);
    else if (value->kind >= VALUE_TEXT)
        weir_column_append(column, value->text.data, value->text.size);
    else if (value->kind == VALUE_INTEGER)
        weir_column_append_integer(column, value->integer);
    else if (type->type == WEIR_FLOAT32)
        weir_column_append(column, &(float){(float)value->real}, sizeof(float));
    else if (type->type == WEIR_UINT64)
        weir_column_append(column, &(uint64_t){(uint64_t)value->wide}, sizeof(uint64_t));
    else
        weir_column_append(column, &value->wide, weir_type_width(type->type));
}

const Type *value_type(const Type *type, const Value *value)
{
    static const Type *const types[] = {[VALUE_NULL] = &type_null,
                                        [VALUE_INTEGER] = &type_integer,
                                        [VALUE_REAL] = &type_real,
                                        [VALUE_TEXT] = &type_text,
                                        [VALUE_BLOB] = &type_binary};
    return !type_is_dynamic(type) ? type : value->is_json ? &type_json : types[value->kind];
}

static size_t format_fixed(const Type *type, const Value *value, char *out)
{
    switch (type->type) {
    case WEIR_BOOL:
        return (size_t)(g_stpcpy(out, value->integer ? "true" : "false") - out);
    case WEIR_FLOAT32:
        return weir_format_float32(out, (float)value->real);
    case WEIR_FLOAT64:
        return weir_format_float64(out, value->real);
    case WEIR_UINT64:
    case WEIR_DECIMAL:
        return weir_format_decimal(out, value->wide, type_scale(type));
    case WEIR_DATE:
        return weir_format_date(out, (int32_t)value->integer);
    case WEIR_TIME:
        return weir_format_time(out, value->integer, type->unit);
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        return weir_format_timestamp(out, value->integer, type->unit,
                                     type->type == WEIR_TIMESTAMPTZ);
    case WEIR_UUID:
        return weir_format_uuid(out, (const uint8_t *)value->text.data);
    default:
        return weir_format_int64(out, value->integer);
    }
}

void value_format(const Type *type, const Value *value, WeirBuffer *out)
{
    type = value_type(type, value);
    if (value->digit_count)
        weir_buffer_append(out, value->digits, value->digit_count);
    else if (weir_type_has_offsets(type->type))
        weir_buffer_append(out, value->text.data, value->text.size);
    else
        out->size += format_fixed(type, value, weir_buffer_reserve(out, WEIR_FORMAT_SIZE));
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_reals(double a, double b)
{
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : ORDER(a, b);
}

static int compare_integer_to_real(int64_t integer, double real)
{
    int order = compare_reals((double)integer, real);
    return order ? order : ORDER((WeirInt128)integer, (WeirInt128)real);
}

int value_compare(const Value *a, const Value *b)
{
    if (a->kind == VALUE_INTEGER && b->kind == VALUE_REAL)
        return compare_integer_to_real(a->integer, b->real);
    if (a->kind == VALUE_REAL && b->kind == VALUE_INTEGER)
        return -compare_integer_to_real(b->integer, a->real);
    if (a->kind != b->kind)
        return ORDER(a->kind, b->kind);
    if (a->kind == VALUE_INTEGER)
        return ORDER(a->integer, b->integer);
    if (a->kind == VALUE_REAL)
        return compare_reals(a->real, b->real);
    if (a->kind == VALUE_WIDE)
        return ORDER(a->wide, b->wide);
    int order = memcmp(a->text.data, b->text.data, MIN(a->text.size, b->text.size));
    return order ? ORDER(order, 0) : ORDER(a->text.size, b->text.size);
}

Value value_canonical(const Value *value)
{
    if (value->kind == VALUE_TEXT)
        return text_value(value->text.data, value->text.size);
    bool whole = value->kind == VALUE_REAL && value->real >= -0x1p63 && value->real < 0x1p63 &&
                 (double)(int64_t)value->real == value->real;
    return whole ? integer_value((int64_t)value->real) : *value;
}

uint64_t value_hash(const Value *value, uint64_t seed)
{
    if (value->kind >= VALUE_TEXT)
        return XXH3_64bits_withSeed(value->text.data, value->text.size, seed);
    if (value->kind == VALUE_WIDE)
        return XXH3_64bits_withSeed(&value->wide, sizeof value->wide, seed);
    Value number = value_canonical(value);
    if (number.kind == VALUE_INTEGER)
        return integer_hash(number.integer, seed);
    uint64_t bits = number.kind == VALUE_REAL ? real_to_ordered(number.real) : 0;
    return XXH3_64bits_withSeed(&bits, sizeof bits, seed);
}
