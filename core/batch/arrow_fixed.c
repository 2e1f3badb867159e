/* Imports Arrow's values of fixed size. What lies under a NULL is arbitrary, and is never judged.
 */
#include "arrow_import.h"

#include <string.h>
#include <weir/foreign.h>

#define SECONDS_IN_DAY INT64_C(86400)
#define MILLIS_IN_DAY (SECONDS_IN_DAY * 1000)
#define NANOS_IN_MILLI INT64_C(1000000)

static void zero_nulls(const Span *span, void *values, size_t width)
{
    for (size_t byte = 0; span->validity && byte * 8 < span->count; byte++) {
        for (unsigned nulls = (uint8_t)~span->validity[byte]; nulls; nulls &= nulls - 1) {
            size_t row = byte * 8 + (size_t)__builtin_ctz(nulls);
            if (row < span->count)
                memset((char *)values + row * width, 0, width);
        }
    }
}

static bool refuse_narrow(const Span *span, const char *fault)
{
    span->import->too_narrow = true;
    return span_refuse(span, fault);
}

static bool import_bits(const Span *span, uint8_t *values)
{
    g_auto(WeirBuffer) bits = {0};
    if (!span_load_bits(span, 1, &bits))
        return false;
    for (size_t row = 0; row < span->count; row++)
        values[row] = (uint8_t)bits.data[row >> 3] >> (row & 7) & 1;
    return true;
}

static bool convert_integer(const Span *span, WeirColumn *column, size_t row, int64_t value,
                            int64_t day)
{
    switch (span->type->layout) {
    case ARROW_BYTE_BOOL:
        ((uint8_t *)column->values)[row] = value != 0;
        return true;
    case ARROW_HALF:
        ((float *)column->values)[row] = weir_float_from_half((uint16_t)value);
        return true;
    case ARROW_TIME:
        ((int64_t *)column->values)[row] = value;
        return (value >= 0 && value <= day) || span_refuse(span, "a time lies outside the day");
    default: {
        int64_t days = value / MILLIS_IN_DAY;
        ((int32_t *)column->values)[row] = (int32_t)days;
        return (int32_t)days * MILLIS_IN_DAY == value ||
               refuse_narrow(span, "a date is no whole day");
    }
    }
}

static bool import_converted(const Span *span, WeirColumn *column)
{
    g_auto(WeirBuffer) stored = {0};
    if (!span_load_integers(span, 1, span->count, span->type->width, &stored))
        return false;
    int64_t day = SECONDS_IN_DAY * (int64_t)weir_power_of_ten((int)span->type->field.unit);
    for (size_t row = 0; row < span->count; row++) {
        if (!span_is_null(span, row) &&
            !convert_integer(span, column, row, ((const int64_t *)stored.data)[row], day))
            return false;
    }
    return true;
}

/* False for 256 bits that do not fit in 128. */
static inline bool stored_decimal(const char *bytes, size_t width, WeirInt128 *value)
{
    const WeirInt128 *halves = (const WeirInt128 *)bytes;
    *value = width == 4 ? *(const int32_t *)bytes : width == 8 ? *(const int64_t *)bytes : *halves;
    return width < 32 || halves[1] == *value >> 127;
}

static bool import_decimals(const Span *span, WeirInt128 *values)
{
    const ArrowType *type = span->type;
    g_auto(WeirBuffer) stored = {0};
    if (!span_load_numbers(span, 1, span->count, type->width, &stored))
        return false;
    int zeros = type->field.scale - type->scale;
    WeirInt128 limit = weir_power_of_ten(type->field.precision - zeros);
    WeirInt128 factor = weir_power_of_ten(zeros);
    for (size_t row = 0; row < span->count; row++) {
        WeirInt128 value;
        if (span_is_null(span, row))
            continue;
        if (!stored_decimal(stored.data + row * type->width, type->width, &value) ||
            value >= limit || value <= -limit)
            return refuse_narrow(span, "a decimal has more digits than its type allows");
        values[row] = value * factor;
    }
    return true;
}

static int64_t interval_part(const Span *span, char *bytes, size_t width)
{
    if (span->import->access && span->import->access->swap_bytes)
        arrow_reverse_bytes(bytes, 1, width);
    return width == 4 ? *(const int32_t *)bytes : *(const int64_t *)bytes;
}

static void append_interval(const Span *span, char *bytes, WeirBuffer *out)
{
    int64_t first = interval_part(span, bytes, 4);
    if (span->type->width == 4)
        weir_append_interval(out, first, 0, 0);
    else if (span->type->width == 8)
        weir_append_interval(out, 0, first, interval_part(span, bytes + 4, 4) * NANOS_IN_MILLI);
    else
        weir_append_interval(out, first, interval_part(span, bytes + 4, 4),
                             interval_part(span, bytes + 8, 8));
}

static bool append_wide_decimal(const Span *span, char *bytes, WeirBuffer *out)
{
    const WeirArrowAccess *access = span->import->access;
    if (!access || !access->swap_bytes)
        arrow_reverse_bytes(bytes, 1, span->type->width);
    return weir_append_wide_decimal(out, (WeirText){bytes, span->type->width}, span->type->scale) ||
           span_refuse(span, "a decimal's scale is out of range");
}

static bool import_as_text(const Span *span, WeirColumn *column)
{
    g_auto(WeirBuffer) stored = {0};
    if (!span_load_bytes(span, 1, span->first, span->count, span->type->width, &stored))
        return false;
    int32_t *offsets = column->values;
    for (size_t row = 0; row < span->count; row++) {
        char *bytes = stored.data + row * span->type->width;
        if (!span_is_null(span, row)) {
            if (span->type->layout == ARROW_INTERVAL)
                append_interval(span, bytes, &column->data);
            else if (!append_wide_decimal(span, bytes, &column->data))
                return false;
        }
        if (column->data.size > MIN(span->import->budget, INT32_MAX))
            break;
        offsets[row + 1] = (int32_t)column->data.size;
    }
    return span_charge(span, column->data.size, 1);
}

static bool import_values(const Span *span, WeirColumn *column)
{
    switch (span->type->layout) {
    case ARROW_PLAIN:
        return span_read_values(span, column->values, column->type != WEIR_UUID);
    case ARROW_BITS:
        return import_bits(span, column->values);
    case ARROW_DECIMAL:
        return import_decimals(span, column->values);
    default:
        return import_converted(span, column);
    }
}

bool arrow_import_fixed(const Span *span, WeirColumn *column)
{
    if (column->type == WEIR_TEXT)
        return import_as_text(span, column);
    if (!import_values(span, column))
        return false;
    zero_nulls(span, column->values, weir_type_width(column->type));
    return true;
}
