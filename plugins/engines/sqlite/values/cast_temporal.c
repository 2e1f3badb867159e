#include "values/cast_parts.h"

int64_t units_per_day(const Type *type)
{
    return type->type == WEIR_DATE ? 1 : 86400 * (int64_t)weir_power_of_ten((int)type->unit);
}

bool moment_from_text(WeirText text, Type *type, Value *moment)
{
    int32_t days;
    bool zoned = false;
    text = text_trimmed(text);
    *moment = integer_value(0);
    if (weir_parse_date(text, &days)) {
        *type = type_date;
        moment->integer = days;
        return true;
    }
    for (WeirUnit unit = WEIR_MICROS; unit <= WEIR_NANOS; unit += WEIR_NANOS - WEIR_MICROS) {
        bool whole = weir_parse_timestamp(text, unit, &moment->integer, &zoned);
        *type = (Type){.type = !whole  ? WEIR_TIME
                               : zoned ? WEIR_TIMESTAMPTZ
                                       : WEIR_TIMESTAMP,
                       .unit = unit};
        if (whole || weir_parse_time(text, unit, &moment->integer))
            return true;
    }
    return false;
}

static void ignore_misfit(G_GNUC_UNUSED void *data, G_GNUC_UNUSED size_t row,
                          G_GNUC_UNUSED const char *message)
{
}

/* Between UTC and the wall clock of the query's zone. */
static bool change_zone(const char *timezone, Type *type, int64_t *moment)
{
    if (type->type == WEIR_DATE) {
        *type = (Type){.type = WEIR_TIMESTAMP, .unit = WEIR_SECONDS};
        *moment *= units_per_day(type);
    }
    Type from = *type;
    type->type = from.type == WEIR_TIMESTAMP ? WEIR_TIMESTAMPTZ : WEIR_TIMESTAMP;
    g_autoptr(WeirColumn) before = weir_column_new(from.type, 1);
    weir_column_append_integer(before, *moment);
    g_autoptr(WeirColumn) after =
        weir_column_cast(before, &from, type, timezone, ignore_misfit, NULL);
    *moment = weir_column_integer(after, 0);
    return !weir_column_is_null(after, 0);
}

static bool change_unit(const Cast *cast, const Type *from, int64_t moment, Value *result)
{
    int64_t before = units_per_day(from), after = units_per_day(cast->to);
    *result = integer_value(0);
    if (after < before) {
        result->integer = divide_down(moment, before / after);
        /* Text has no type to say that its last digits are meant to go. */
        bool may_cut = cast->from->type != WEIR_TEXT || cast->to->type == WEIR_DATE;
        return moment % (before / after) == 0 || (may_cut && cast->mode >= CAST_ROUNDED);
    }
    if (!__builtin_mul_overflow(moment, after / before, &result->integer))
        return true;
    result->integer = moment < 0 ? INT64_MIN : INT64_MAX;
    return cast->mode == CAST_CLAMPED;
}

bool cast_to_temporal(const Cast *cast, const Value *value, Value *result)
{
    Type from = *cast->from;
    Value moment = *value;
    if (from.type == WEIR_TEXT && !moment_from_text(value->text, &from, &moment))
        return false;
    WeirType to = cast->to->type;
    if (!type_is_temporal(&from) || (from.type == WEIR_TIME && to != WEIR_TIME) ||
        (from.type == WEIR_DATE && to == WEIR_TIME))
        return false;
    if (cast->timezone && (from.type == WEIR_TIMESTAMPTZ) != (to == WEIR_TIMESTAMPTZ) &&
        !change_zone(cast->timezone, &from, &moment.integer))
        return false;
    if (to == WEIR_TIME && from.type != WEIR_TIME) {
        int64_t day = units_per_day(&from);
        moment.integer = (moment.integer % day + day) % day;
        if (cast->mode < CAST_ROUNDED)
            return false;
    }
    return change_unit(cast, &from, moment.integer, result);
}
