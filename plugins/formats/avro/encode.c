/* Columns to Avro's binary encoding, for the schema that spell.c gives. Room for a whole batch is
 * made first, so that nothing is checked for each value. */
#include "avro.h"

#include <string.h>
#include <weir/nested.h>

#define NULL_BRANCH 0
#define VALUE_BRANCH 2 /* 1, in zigzag order */
#define SHORT_COPY 32
#define UUID_LETTERS 36
/* A branch and the longest value of fixed size, which is a uuid with its length. */
#define MOST_FIXED_BYTES (2 + UUID_LETTERS)
#define MILLIS_IN_SECOND 1000

static inline uint8_t *put_long(uint8_t *out, int64_t value)
{
    return varint_write(out, zigzag_encode(value));
}

static inline uint8_t *put_text(uint8_t *out, WeirText text)
{
    out = put_long(out, (int64_t)text.size);
    if (text.size > SHORT_COPY)
        memcpy(out, text.data, text.size);
    else if (text.size)
        memcpy(out, text.data, SHORT_COPY);
    return out + text.size;
}

static uint8_t *put_decimal(uint8_t *out, WeirInt128 value)
{
    int size = 1;
    for (WeirInt128 rest = value >> 7; rest != 0 && rest != -1; rest >>= 8)
        size++;
    out = put_long(out, size);
    while (size--)
        *out++ = (uint8_t)(value >> 8 * size);
    return out;
}

static uint8_t *put_nested(uint8_t *out, const WeirUnnested *node, size_t row);

static inline __attribute__((always_inline)) uint8_t *
put_value(uint8_t *out, const WeirUnnested *node, size_t row)
{
    const WeirColumn *column = node->column;
    const void *values = column->values;
    if (weir_column_is_null(column, row)) {
        *out = NULL_BRANCH;
        return out + 1;
    }
    *out++ = VALUE_BRANCH;
    switch (column->type) {
    case WEIR_BOOL:
        *out = ((const uint8_t *)values)[row];
        return out + 1;
    case WEIR_INT32:
    case WEIR_DATE:
        return put_long(out, ((const int32_t *)values)[row]);
    case WEIR_INT64:
        return put_long(out, ((const int64_t *)values)[row]);
    case WEIR_TIME:
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        return put_long(out, ((const int64_t *)values)[row] *
                                 (node->field->unit == WEIR_SECONDS ? MILLIS_IN_SECOND : 1));
    case WEIR_FLOAT32:
        return mempcpy(out, (const float *)values + row, sizeof(float));
    case WEIR_FLOAT64:
        return mempcpy(out, (const double *)values + row, sizeof(double));
    case WEIR_UINT64:
        return put_decimal(out, ((const uint64_t *)values)[row]);
    case WEIR_DECIMAL:
        return put_decimal(out, ((const WeirInt128 *)values)[row]);
    case WEIR_UUID:
        out = put_long(out, UUID_LETTERS);
        return out +
               weir_format_uuid((char *)out, (const uint8_t *)((const WeirInt128 *)values + row));
    case WEIR_TEXT:
    case WEIR_BINARY:
        return put_text(out, weir_column_text(column, row));
    case WEIR_JSON:
        return put_nested(out, node, row);
    default:
        return put_long(out, weir_column_integer(column, row));
    }
}

static uint8_t *put_members(uint8_t *out, const WeirUnnested *members, size_t count, size_t row)
{
    for (size_t i = 0; i < count; i++)
        out = put_value(out, &members[i], row);
    return out;
}

static uint8_t *put_nested(uint8_t *out, const WeirUnnested *node, size_t row)
{
    const WeirField *field = node->field;
    if (field->shape == WEIR_SHAPE_ANY)
        return put_text(out, weir_column_text(node->column, row));
    if (field->shape == WEIR_SHAPE_STRUCT)
        return put_members(out, node->children, field->child_count, row);
    const int32_t *range = (const int32_t *)node->column->values + row;
    size_t bare_keys = field->shape == WEIR_SHAPE_MAP && field->children[0].type == WEIR_TEXT;
    if (range[1] > range[0])
        out = put_long(out, range[1] - range[0]);
    for (size_t item = (size_t)range[0]; item < (size_t)range[1]; item++) {
        if (bare_keys)
            out = put_text(out, weir_column_text(node->children[0].column, item));
        out = put_members(out, node->children + bare_keys, field->child_count - bare_keys, item);
    }
    return put_long(out, 0);
}

static bool fit_in_millis(const WeirUnnested *node, WeirError **error)
{
    const WeirField *field = node->field;
    if (field->unit != WEIR_SECONDS ||
        (field->type != WEIR_TIMESTAMP && field->type != WEIR_TIMESTAMPTZ))
        return true;
    for (size_t row = 0; row < node->column->length; row++) {
        int64_t millis;
        if (__builtin_mul_overflow(((const int64_t *)node->column->values)[row], MILLIS_IN_SECOND,
                                   &millis))
            return weir_fail(error, "a timestamp in \"%s\" is beyond Avro's range", field->name);
    }
    return true;
}

/* Adds the most that the column can take. */
static bool measure(const WeirUnnested *node, size_t *bound, WeirError **error)
{
    *bound += node->column->length * MOST_FIXED_BYTES + node->column->data.size;
    for (size_t i = 0; node->children && i < node->field->child_count; i++) {
        if (!measure(&node->children[i], bound, error))
            return false;
    }
    return fit_in_millis(node, error);
}

bool avro_encode_rows(const WeirBatch *batch, WeirBuffer *out, WeirError **error)
{
    size_t count = batch->schema->count;
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)weir_unnested_free);
    g_autofree WeirUnnested *columns = g_new(WeirUnnested, count);
    size_t bound = 0;
    for (size_t i = 0; i < count; i++) {
        WeirUnnested *column = weir_unnest(&batch->schema->fields[i], batch->columns[i], error);
        g_ptr_array_add(owned, column);
        if (!column || !measure(column, &bound, error))
            return false;
        columns[i] = *column;
    }
    uint8_t *end = (uint8_t *)weir_buffer_reserve(out, bound);
    for (size_t row = 0; row < batch->length; row++)
        end = put_members(end, columns, count, row);
    out->size = (size_t)((char *)end - out->data);
    return true;
}
