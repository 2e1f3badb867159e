/* Numbers and moments are converted directly where that is plainly exact. Every other value goes by
 * way of its text, whose parsers already refuse whatever would lose a digit. */
#include "field.h"
#include "moment.h"
#include "number.h"
#include "text.h"

#include <math.h>
#include <weir/autoptr.h>

typedef struct {
    const WeirColumn *column;
    const WeirField *from;
    const WeirField *to;
    GTimeZone *zone;
    WeirInt128 minimum, maximum; /* of the target, in its last digit */
    WeirColumn *out;
} Cast;

/* Appends the row's value in the new type, or returns false. */
typedef bool (*CastRow)(const Cast *cast, size_t row);

static bool is_exact(WeirType type)
{
    return type == WEIR_BOOL || type == WEIR_DECIMAL || weir_type_is_integer(type);
}

static bool exact_to_exact(const Cast *cast, size_t row)
{
    WeirInt128 value = column_unscaled(cast->column, row);
    int zeros = field_scale(cast->to) - field_scale(cast->from);
    if (zeros > 0 && __builtin_mul_overflow(value, weir_power_of_ten(zeros), &value))
        return false;
    if (zeros < 0) {
        if (value % weir_power_of_ten(-zeros))
            return false;
        value /= weir_power_of_ten(-zeros);
    }
    if (value < cast->minimum || value > cast->maximum)
        return false;
    if (cast->to->type == WEIR_DECIMAL)
        weir_column_append(cast->out, &value, sizeof value);
    else
        weir_column_append_integer(cast->out, (int64_t)value);
    return true;
}

static bool append_if_same_float(WeirColumn *out, double value)
{
    float narrow = (float)value;
    if (out->type == WEIR_FLOAT64)
        weir_column_append(out, &value, sizeof value);
    else if (narrow == value)
        weir_column_append(out, &narrow, sizeof narrow);
    else
        return false;
    return true;
}

static bool exact_to_float(const Cast *cast, size_t row)
{
    WeirInt128 value = column_unscaled(cast->column, row), limit = powers_of_ten[DOUBLE_DIGITS];
    size_t scale = (size_t)field_scale(cast->from);
    return value > -limit && value < limit && scale < G_N_ELEMENTS(float_powers_of_ten) &&
           append_if_same_float(cast->out, (double)(int64_t)value / float_powers_of_ten[scale]);
}

static double float_at(const WeirColumn *column, size_t row)
{
    return column->type == WEIR_FLOAT32 ? ((const float *)column->values)[row]
                                        : ((const double *)column->values)[row];
}

static bool float_to_float(const Cast *cast, size_t row)
{
    return append_if_same_float(cast->out, float_at(cast->column, row));
}

static bool float_to_integer(const Cast *cast, size_t row)
{
    double value = float_at(cast->column, row);
    if (!(fabs(value) < 0x1p63) || value != (double)(int64_t)value ||
        (int64_t)value < cast->minimum || (int64_t)value > cast->maximum)
        return false;
    weir_column_append_integer(cast->out, (int64_t)value);
    return true;
}

static bool moment_to_moment(const Cast *cast, size_t row)
{
    Moment moment = moment_of_value(cast->from, weir_column_integer(cast->column, row));
    int64_t value;
    if (!moment_to_value(moment, cast->to, cast->zone, &value))
        return false;
    weir_column_append_integer(cast->out, value);
    return true;
}

static bool bytes_to_bytes(const Cast *cast, size_t row)
{
    const WeirColumn *column = cast->column;
    WeirText bytes = column->type == WEIR_UUID
                         ? (WeirText){(const char *)column->values + row * 16, 16}
                         : weir_column_text(column, row);
    if (bytes.size != 16)
        return false;
    weir_column_append(cast->out, bytes.data, bytes.size);
    return true;
}

static CastRow direct_route(WeirType from, WeirType to)
{
    if (is_exact(from))
        return is_exact(to) ? exact_to_exact : type_is_float(to) ? exact_to_float : NULL;
    if (type_is_float(from) && type_is_float(to))
        return float_to_float;
    if (type_is_float(from) && is_exact(to) && to != WEIR_DECIMAL)
        return float_to_integer;
    if (type_is_moment(from) && type_is_moment(to))
        return moment_to_moment;
    if ((from == WEIR_UUID && to == WEIR_BINARY) || (from == WEIR_BINARY && to == WEIR_UUID))
        return bytes_to_bytes;
    return NULL;
}

/* The text to parse, which for a JSON string is what it holds. */
static WeirText spelling(const Cast *cast, size_t row, WeirBuffer *scratch)
{
    scratch->size = 0;
    if (cast->column->type == WEIR_TEXT)
        return weir_column_text(cast->column, row);
    if (cast->column->type == WEIR_JSON) {
        WeirText value = weir_column_text(cast->column, row);
        return weir_json_kind(value) == WEIR_CELL_STRING ? weir_json_string(value, scratch) : value;
    }
    weir_text_append_value(scratch, cast->from, cast->column, row);
    return (WeirText){scratch->data, scratch->size};
}

static bool is_null(const WeirColumn *column, size_t row)
{
    return column_row_is_null(column, row) ||
           (column->type == WEIR_JSON &&
            weir_json_kind(weir_column_text(column, row)) == WEIR_CELL_NULL);
}

/* Digits that happen to be base64 are no bytes, and base64 that happens to be digits no number. */
static bool text_route_exists(WeirType from, WeirType to)
{
    return to == WEIR_BINARY ? from >= WEIR_TEXT : from != WEIR_BINARY;
}

static void cast_rows(const Cast *cast, WeirMisfit misfit, void *data)
{
    CastRow direct = direct_route(cast->column->type, cast->to->type);
    bool by_text = text_route_exists(cast->column->type, cast->to->type);
    g_auto(WeirBuffer) scratch = {0};
    for (size_t row = 0; row < cast->column->length; row++) {
        if (is_null(cast->column, row)) {
            weir_column_append_null(cast->out);
        } else if (!direct || !direct(cast, row)) {
            WeirText text = spelling(cast, row, &scratch);
            if (!by_text || !text_parse_into(cast->out, cast->to, text, cast->zone))
                text_refuse(cast->out, cast->to, text, misfit, data);
        }
    }
}

static bool holds_unchanged(const WeirField *from, const WeirField *to)
{
    if (from->type == WEIR_DECIMAL && to->type == WEIR_DECIMAL)
        return from->scale == to->scale && from->precision <= to->precision;
    return weir_field_same_type(from, to) || (from->type == WEIR_JSON && to->type == WEIR_JSON);
}

WeirColumn *weir_column_cast(const WeirColumn *column, const WeirField *from, const WeirField *to,
                             const char *timezone, WeirMisfit misfit, void *data)
{
    if (holds_unchanged(from, to))
        return weir_column_ref(column);
    if (to->type == WEIR_TEXT)
        return weir_column_to_text(from, column);
    if (to->type == WEIR_JSON && from->type != WEIR_TEXT)
        return weir_column_to_json(from, column);

    g_autoptr(GTimeZone) zone = type_is_moment(to->type) ? moment_zone_new(timezone) : NULL;
    Cast cast = {column, from, to, zone, type_minimum(to->type), type_maximum(to->type)};
    if (to->type == WEIR_DECIMAL) {
        cast.maximum = weir_power_of_ten(to->precision) - 1;
        cast.minimum = -cast.maximum;
    }
    cast.out = weir_column_new(to->type, column->length);
    cast_rows(&cast, misfit, data);
    return cast.out;
}
