#include "widen.h"

#include "field.h"
#include "moment.h"
#include "number.h"

static int count_digits(Uint128 magnitude)
{
    int digits = 0;
    for (; magnitude; magnitude /= 10)
        digits++;
    return digits;
}

static Uint128 largest_magnitude(const WeirColumn *column)
{
    Uint128 largest = 0;
    for (size_t row = 0; row < column->length; row++) {
        WeirInt128 value = column_unscaled(column, row);
        largest = MAX(largest, value < 0 ? -(Uint128)value : (Uint128)value);
    }
    return largest;
}

void extent_observe(Extent *extent, const WeirField *field, const WeirColumn *column)
{
    Extent seen = {0};
    if (field->type == WEIR_DATE)
        seen.farthest_day = (int64_t)largest_magnitude(column);
    else if (type_is_timestamp(field->type))
        seen.farthest_day =
            (int64_t)(largest_magnitude(column) / powers_of_ten[field->unit] / SECONDS_PER_DAY);
    else if (type_is_number(field->type) && !type_is_float(field->type))
        seen.integer_digits = count_digits(largest_magnitude(column)) - field_scale(field);
    extent_merge(extent, seen);
}

void extent_merge(Extent *extent, Extent other)
{
    extent->integer_digits = MAX(extent->integer_digits, other.integer_digits);
    extent->farthest_day = MAX(extent->farthest_day, other.farthest_day);
}

bool field_holds(const WeirField *field, Extent extent)
{
    if (field->type == WEIR_DECIMAL)
        return extent.integer_digits + field->scale <= field->precision;
    if (type_is_timestamp(field->type))
        return extent.farthest_day <=
               (field->unit == WEIR_NANOS ? NANOS_LAST_DAY : MICROS_LAST_DAY);
    return field->type != WEIR_FLOAT64 || extent.integer_digits <= DOUBLE_DIGITS;
}

static int integer_digits(const WeirField *field)
{
    return field->type == WEIR_DECIMAL ? field->precision - field->scale
                                       : count_digits((Uint128)type_maximum(field->type));
}

static bool covers(WeirType wide, WeirType narrow)
{
    return type_minimum(wide) <= type_minimum(narrow) && type_maximum(wide) >= type_maximum(narrow);
}

/* Inside a nested value nobody checks extents, so `sure` asks for a type that needs no hope. */
static WeirField common_number(const WeirField *a, const WeirField *b, bool sure)
{
    if (type_is_float(a->type) || type_is_float(b->type)) {
        const WeirField *other = type_is_float(a->type) ? b : a;
        bool may_round = !type_is_float(other->type) && (sure || other->type == WEIR_DECIMAL) &&
                         integer_digits(other) + field_scale(other) > DOUBLE_DIGITS;
        return (WeirField){.type = may_round ? WEIR_TEXT : WEIR_FLOAT64};
    }
    if (a->type != WEIR_DECIMAL && b->type != WEIR_DECIMAL) {
        const WeirType choices[] = {a->type, b->type, WEIR_INT16, WEIR_INT32, WEIR_INT64};
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
            if (covers(choices[i], a->type) && covers(choices[i], b->type))
                return (WeirField){.type = choices[i]};
        }
    }
    int scale = MAX(field_scale(a), field_scale(b));
    int precision = MAX(integer_digits(a), integer_digits(b)) + scale;
    if (sure && precision > WEIR_MAX_PRECISION)
        return (WeirField){.type = WEIR_TEXT};
    return (WeirField){
        .type = WEIR_DECIMAL, .precision = MIN(precision, WEIR_MAX_PRECISION), .scale = scale};
}

static WeirField common_type(const WeirField *a, const WeirField *b)
{
    WeirType low = MIN(a->type, b->type), high = MAX(a->type, b->type);
    if (type_is_number(low) && type_is_number(high))
        return common_number(a, b, false);
    if (type_is_moment(low) && type_is_moment(high) && (low == WEIR_TIME) == (high == WEIR_TIME))
        return (WeirField){.type = high,
                           .unit = MAX(type_has_unit(a->type) ? a->unit : WEIR_SECONDS,
                                       type_has_unit(b->type) ? b->unit : WEIR_SECONDS)};
    if (low == WEIR_BINARY || high == WEIR_BINARY)
        return (WeirField){.type = WEIR_BINARY};
    return (WeirField){.type = high == WEIR_JSON && low != WEIR_TEXT ? WEIR_JSON : WEIR_TEXT};
}

static void replace_type(WeirField *field, WeirField type)
{
    type.name = g_steal_pointer(&field->name);
    field_clear(field);
    *field = type;
}

static void widen_nested(WeirField *field, const WeirField *other);

static void widen_members(WeirField *field, const WeirField *other)
{
    size_t own_count = field->child_count;
    WeirField *members =
        g_renew(WeirField, (WeirField *)field->children, own_count + other->child_count);
    field->children = members;
    for (size_t i = 0; i < other->child_count; i++) {
        const WeirField *theirs = &other->children[i];
        size_t at = field->shape == WEIR_SHAPE_STRUCT ? 0 : i;
        while (field->shape == WEIR_SHAPE_STRUCT && at < own_count &&
               g_strcmp0(members[at].name, theirs->name) != 0)
            at++;
        if (at < own_count)
            widen_nested(&members[at], theirs);
        else
            members[field->child_count++] = field_copy(theirs);
    }
}

/* The JSON text is not rewritten, so a leaf may widen only to a type that reads it as it is. */
static void widen_nested(WeirField *field, const WeirField *other)
{
    if (weir_field_same_type(field, other))
        return;
    if (field->type == WEIR_JSON && other->type == WEIR_JSON && field->shape == other->shape &&
        (field->shape != WEIR_SHAPE_MAP ||
         weir_field_same_type(&field->children[0], &other->children[0]))) {
        widen_members(field, other);
        return;
    }
    WeirField common = {.type = WEIR_TEXT};
    if (type_is_number(field->type) && type_is_number(other->type))
        common = common_number(field, other, true);
    replace_type(field, common.type == WEIR_TEXT ? (WeirField){.type = WEIR_JSON} : common);
}

void field_widen(WeirField *field, const WeirField *other)
{
    field->flags &= other->flags;
    if (g_strcmp0(field->native, other->native) != 0)
        g_free((char *)g_steal_pointer(&field->native));
    if (field->type == WEIR_JSON && other->type == WEIR_JSON)
        widen_nested(field, other);
    else if (!weir_field_same_type(field, other))
        replace_type(field, common_type(field, other));
}
