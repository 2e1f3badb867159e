/* Columns, into the rows of a binary COPY. */
#include "server.h"

enum { MOST_DIGITS = 11, LONGEST_FIXED = 4 + 8 + 2 * MOST_DIGITS, NEGATIVE = 0x4000 };

__extension__ typedef unsigned __int128 Magnitude;

static char *put16(char *at, int value)
{
    uint16_t swapped = GUINT16_TO_BE((uint16_t)value);
    memcpy(at, &swapped, sizeof swapped);
    return at + sizeof swapped;
}

static char *put32(char *at, int32_t value)
{
    uint32_t swapped = GUINT32_TO_BE((uint32_t)value);
    memcpy(at, &swapped, sizeof swapped);
    return at + sizeof swapped;
}

static char *put64(char *at, int64_t value)
{
    uint64_t swapped = GUINT64_TO_BE((uint64_t)value);
    memcpy(at, &swapped, sizeof swapped);
    return at + sizeof swapped;
}

static int take_digit(Magnitude *rest, unsigned base)
{
    Magnitude above = *rest >> 64 ? *rest / base : (uint64_t)*rest / base;
    int digit = (int)(*rest - above * base);
    *rest = above;
    return digit;
}

/* Digits in base 10000, lined up at the decimal point. */
static char *put_numeric(char *at, WeirInt128 value, int scale)
{
    static const unsigned powers[] = {1, 10, 100, 1000, 10000};
    Magnitude rest = value < 0 ? -(Magnitude)value : (Magnitude)value;
    int digits[MOST_DIGITS], count = 0;
    if (scale % 4)
        digits[count++] = take_digit(&rest, powers[scale % 4]) * (int)powers[4 - scale % 4];
    while (rest)
        digits[count++] = take_digit(&rest, powers[4]);
    at = put16(put32(at, 8 + 2 * count), count);
    at = put16(at, count - (scale + 3) / 4 - 1);
    at = put16(put16(at, value < 0 ? NEGATIVE : 0), scale);
    while (count)
        at = put16(at, digits[--count]);
    return at;
}

/* Beyond the range, it is a value that the server refuses rather than takes for infinity. */
static int64_t micros_since_epoch(const WeirField *field, int64_t value)
{
    int factor = field->unit == WEIR_MICROS   ? 1
                 : field->unit == WEIR_MILLIS ? 1000
                                              : G_USEC_PER_SEC;
    WeirInt128 micros = (WeirInt128)value * factor;
    micros -= field->type == WEIR_TIME ? 0 : EPOCH_DAYS * DAY_MICROS;
    return (int64_t)CLAMP(micros, INT64_MIN + 1, INT64_MAX - 1);
}

static char *put_bytes(char *at, WeirText bytes, bool versioned)
{
    at = put32(at, (int32_t)bytes.size + versioned);
    *at = 1;
    if (bytes.size)
        memcpy(at + versioned, bytes.data, bytes.size);
    return at + versioned + bytes.size;
}

static char *put_value(char *at, const SqlColumn *column, const WeirColumn *values, size_t row)
{
    const int32_t *narrow = values->values;
    const int64_t *wide = values->values;
    switch (values->type) {
    case WEIR_BOOL:
        at = put32(at, 1);
        *at = ((const char *)values->values)[row];
        return at + 1;
    case WEIR_INT16:
        return put16(put32(at, 2), ((const int16_t *)values->values)[row]);
    case WEIR_INT32:
    case WEIR_FLOAT32:
        return put32(put32(at, 4), narrow[row]);
    case WEIR_INT64:
    case WEIR_FLOAT64:
        return put64(put32(at, 8), wide[row]);
    case WEIR_DECIMAL:
        return put_numeric(at, ((const WeirInt128 *)values->values)[row], column->field.scale);
    case WEIR_DATE:
        return put32(put32(at, 4), MAX(narrow[row], INT32_MIN + 1 + EPOCH_DAYS) - EPOCH_DAYS);
    case WEIR_TIME:
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        return put64(put32(at, 8), micros_since_epoch(&column->field, wide[row]));
    case WEIR_UUID:
        return put_bytes(at, (WeirText){(const char *)&wide[2 * row], 16}, false);
    default:
        return put_bytes(at, weir_column_text(values, row), column->code == FORM_JSONB);
    }
}

void postgresql_encode_binary(const SqlTarget *target, WeirColumn *const *columns, size_t length,
                              WeirBuffer *out, size_t *ends)
{
    size_t room = length * (2 + target->count * LONGEST_FIXED);
    for (size_t i = 0; i < target->count; i++)
        room += columns[i]->data.size;
    char *at = weir_buffer_reserve(out, room);
    for (size_t row = 0; row < length; row++) {
        at = put16(at, (int)target->count);
        for (size_t i = 0; i < target->count; i++)
            at = weir_column_is_null(columns[i], row)
                     ? put32(at, -1)
                     : put_value(at, target->columns[i], columns[i], row);
        ends[row] = (size_t)(at - out->data);
    }
    out->size = (size_t)(at - out->data);
}
