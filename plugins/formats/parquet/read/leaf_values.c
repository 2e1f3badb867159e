/* Stored values to weir's. */
#include "leaf.h"

#define JULIAN_DAY_OF_1970 2440588
#define NANOS_PER_SECOND 1000000000
#define NANOS_PER_DAY ((int64_t)86400 * NANOS_PER_SECOND)

static bool fail_range(const Leaf *leaf, WeirError **error)
{
    g_auto(WeirBuffer) type = {0};
    weir_field_append_type(leaf->field, &type);
    return weir_fail(error, "a stored value does not fit the declared type, %s",
                     weir_buffer_string(&type));
}

static bool convert_integers(WeirType type, void *out, const uint8_t *stored, size_t count)
{
    size_t width = weir_type_width(type);
    /* With this added, every value that fits is below 2^(8 * width). */
    uint32_t bias = type == WEIR_INT8 ? 1U << 7 : type == WEIR_INT16 ? 1U << 15 : 0;
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = load32(stored + i * 4);
        all |= value + bias;
        if (width == 1)
            ((uint8_t *)out)[i] = (uint8_t)value;
        else if (width == 2)
            ((uint16_t *)out)[i] = (uint16_t)value;
        else
            ((int64_t *)out)[i] = (int32_t)value;
    }
    return width == 8 || all >> (8 * width) == 0;
}

static bool convert_decimals(const Leaf *leaf, WeirInt128 *out, const uint8_t *stored, size_t width,
                             size_t count)
{
    WeirInt128 bound = weir_power_of_ten(leaf->field->precision);
    Physical physical = leaf->physical;
    for (size_t i = 0; i < count; i++, stored += width) {
        WeirInt128 value;
        if (physical == PHYSICAL_INT32)
            value = (int32_t)load32(stored);
        else if (physical == PHYSICAL_INT64)
            value = (int64_t)load64(stored);
        else if (!weir_int128_from_big_endian((WeirText){(const char *)stored, width}, &value))
            return false;
        if (value >= bound || value <= -bound)
            return false;
        out[i] = value;
    }
    return true;
}

WeirInt128 int96_nanoseconds(const uint8_t *stored)
{
    int64_t days = (int64_t)(int32_t)load32(stored + 8) - JULIAN_DAY_OF_1970;
    return (WeirInt128)days * NANOS_PER_DAY + (int64_t)load64(stored);
}

/* The unit was chosen to hold every value. Only Spark's overflow, since its writer wraps the
 * furthest dates around 64 bits of microseconds; wrapping again gives them back. */
static bool convert_int96(WeirUnit unit, int64_t *out, const uint8_t *stored, size_t count)
{
    for (size_t i = 0; i < count; i++, stored += 12) {
        WeirInt128 nanoseconds = int96_nanoseconds(stored);
        if (unit == WEIR_MICROS && (int64_t)load64(stored) % 1000)
            return false;
        out[i] = (int64_t)(unit == WEIR_MICROS ? nanoseconds / 1000 : nanoseconds);
    }
    return true;
}

static void append_int96_text(WeirBuffer *out, const uint8_t *stored)
{
    WeirInt128 nanoseconds = int96_nanoseconds(stored);
    int fraction = (int)((nanoseconds % NANOS_PER_SECOND + NANOS_PER_SECOND) % NANOS_PER_SECOND);
    int64_t seconds = (int64_t)((nanoseconds - fraction) / NANOS_PER_SECOND);
    char *end = weir_buffer_reserve(out, WEIR_FORMAT_SIZE);
    out->size += weir_format_timestamp(end, seconds, WEIR_SECONDS, false);
    if (fraction)
        weir_buffer_printf(out, ".%09d", fraction);
}

static bool append_variable(const Leaf *leaf, WeirColumn *column, WeirText stored)
{
    if (leaf->conversion == CONVERT_INT96)
        append_int96_text(&column->data, (const uint8_t *)stored.data);
    else if (leaf->conversion == CONVERT_INTERVAL)
        weir_append_interval(&column->data, load32(stored.data), load32(stored.data + 4),
                             (int64_t)load32(stored.data + 8) * 1000000);
    else if (leaf->conversion != CONVERT_LONG_DECIMAL)
        weir_buffer_append(&column->data, stored.data, stored.size);
    else if (!weir_append_wide_decimal(&column->data, stored, leaf->scale))
        return false;
    if (column->data.size > INT32_MAX)
        return false;
    weir_column_end_value(column);
    return true;
}

static bool convert_fixed(const Leaf *leaf, void *out, const uint8_t *stored, size_t width,
                          size_t count)
{
    switch (leaf->conversion) {
    case CONVERT_INTEGER:
        return convert_integers(leaf->field->type, out, stored, count);
    case CONVERT_DECIMAL:
        return convert_decimals(leaf, out, stored, width, count);
    case CONVERT_INT96:
        return convert_int96(leaf->field->unit, out, stored, count);
    case CONVERT_FLOAT16:
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] =
                weir_float_from_half((uint16_t)(stored[i * 2] | stored[i * 2 + 1] << 8));
        return true;
    default:
        memcpy(out, stored, count * width);
        return true;
    }
}

static bool append(const Leaf *leaf, WeirColumn *column, const uint8_t *stored, size_t width,
                   size_t count)
{
    if (weir_type_has_offsets(column->type)) {
        for (size_t i = 0; i < count; i++)
            if (!append_variable(leaf, column, (WeirText){(const char *)stored + i * width, width}))
                return false;
        return true;
    }
    weir_column_reserve(column, count);
    void *out = (char *)column->values + column->length * weir_type_width(column->type);
    column->length += count;
    return convert_fixed(leaf, out, stored, width, count);
}

bool leaf_append(const Leaf *leaf, WeirColumn *column, const uint8_t *stored, size_t count,
                 WeirError **error)
{
    return append(leaf, column, stored, leaf->width, count) || fail_range(leaf, error);
}

bool leaf_append_bytes(const Leaf *leaf, WeirColumn *column, WeirText stored, WeirError **error)
{
    return append(leaf, column, (const uint8_t *)stored.data, stored.size, 1) ||
           fail_range(leaf, error);
}
