/* The rows of a binary COPY, into columns. */
#include "server.h"

enum { NUMERIC_HEAD = 8, NUMERIC_BASE = 10000, NEGATIVE = 0x4000 };

static int16_t read16(const char *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return (int16_t)GUINT16_FROM_BE(value);
}

static int32_t read32(const char *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return (int32_t)GUINT32_FROM_BE(value);
}

static int64_t read64(const char *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return (int64_t)GUINT64_FROM_BE(value);
}

static WeirText spelt(const char *text)
{
    return (WeirText){text, strlen(text)};
}

/* Digits in base 10000, of which the first counts 10000^weight. */
static bool decode_numeric(SqlResult *result, size_t column, WeirText bytes)
{
    if (bytes.size < NUMERIC_HEAD)
        return false;
    int count = read16(bytes.data), weight = read16(bytes.data + 2);
    int sign = (uint16_t)read16(bytes.data + 4);
    if (count < 0 || bytes.size != NUMERIC_HEAD + 2 * (size_t)count)
        return false;
    if (sign && sign != NEGATIVE) {
        sql_result_add_stray(result, column, spelt("NaN"));
        return true;
    }
    const WeirField *field = &result->batch->schema->fields[column];
    WeirInt128 value = 0;
    for (int i = 0; i < count; i++) {
        int digit = read16(bytes.data + NUMERIC_HEAD + 2 * (size_t)i);
        int exponent = 4 * (weight - i) + field->scale;
        WeirInt128 part =
            exponent < 0 && exponent > -4 ? digit / (int)weir_power_of_ten(-exponent) : digit;
        if (exponent <= -4 || exponent > WEIR_MAX_PRECISION ||
            __builtin_mul_overflow(part, weir_power_of_ten(MAX(exponent, 0)), &part) ||
            __builtin_add_overflow(value, part, &value))
            return false;
    }
    value = sign ? -value : value;
    weir_column_append(result->batch->columns[column], &value, sizeof value);
    return true;
}

static void decode_date(SqlResult *result, size_t column, int32_t days)
{
    if (days == INT32_MIN || days > INT32_MAX - EPOCH_DAYS)
        sql_result_add_stray(result, column, spelt(days < 0 ? "-infinity" : "infinity"));
    else
        weir_column_append_integer(result->batch->columns[column], days + EPOCH_DAYS);
}

static void decode_moment(SqlResult *result, size_t column, int64_t micros)
{
    const WeirField *field = &result->batch->schema->fields[column];
    const char *stray = NULL;
    if (field->type == WEIR_TIME)
        stray = micros < 0 || micros >= DAY_MICROS ? "24:00:00" : NULL;
    else if (micros == INT64_MIN || micros == INT64_MAX)
        stray = micros < 0 ? "-infinity" : "infinity";
    else if (__builtin_add_overflow(micros, EPOCH_DAYS * DAY_MICROS, &micros))
        stray = "a time after the year 294246";
    if (stray) {
        sql_result_add_stray(result, column, spelt(stray));
        return;
    }
    WeirColumn *values = result->batch->columns[column];
    ((int64_t *)values->values)[values->length++] = field->unit == WEIR_MICROS ? micros
                                                    : field->unit == WEIR_MILLIS
                                                        ? micros / 1000
                                                        : micros / G_USEC_PER_SEC;
}

static bool decode_value(SqlResult *result, size_t column, Form form, WeirText bytes)
{
    WeirColumn *values = result->batch->columns[column];
    switch (values->type) {
    case WEIR_BOOL:
        if (bytes.size == 1)
            ((uint8_t *)values->values)[values->length++] = *bytes.data != 0;
        return bytes.size == 1;
    case WEIR_INT16:
        if (bytes.size == 2)
            ((int16_t *)values->values)[values->length++] = read16(bytes.data);
        return bytes.size == 2;
    case WEIR_INT32:
    case WEIR_FLOAT32:
        if (bytes.size == 4)
            ((int32_t *)values->values)[values->length++] = read32(bytes.data);
        return bytes.size == 4;
    case WEIR_INT64:
    case WEIR_FLOAT64:
        if (bytes.size == 8)
            ((int64_t *)values->values)[values->length++] = read64(bytes.data);
        return bytes.size == 8;
    case WEIR_DECIMAL:
        return decode_numeric(result, column, bytes);
    case WEIR_DATE:
        if (bytes.size == 4)
            decode_date(result, column, read32(bytes.data));
        return bytes.size == 4;
    case WEIR_TIME:
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        if (bytes.size == 8)
            decode_moment(result, column, read64(bytes.data));
        return bytes.size == 8;
    case WEIR_UUID:
        if (bytes.size == 16)
            weir_column_append(values, bytes.data, bytes.size);
        return bytes.size == 16;
    default: {
        size_t version = form == FORM_JSONB && bytes.size;
        sql_result_add_bytes(result, column,
                             (WeirText){bytes.data + version, bytes.size - version});
        return true;
    }
    }
}

bool postgresql_decode_row(SqlResult *result, const Form *forms, WeirText row)
{
    const char *at = row.data + 2, *end = row.data + row.size;
    size_t count = result->batch->schema->count;
    if (row.size < 2 || (size_t)read16(row.data) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (end - at < 4)
            return false;
        int32_t size = read32(at);
        at += 4;
        if (size < 0) {
            sql_result_add_null(result, i);
            continue;
        }
        if (size > end - at || !decode_value(result, i, forms[i], (WeirText){at, (size_t)size}))
            return false;
        at += size;
    }
    result->batch->length++;
    result->bytes += row.size;
    return true;
}
