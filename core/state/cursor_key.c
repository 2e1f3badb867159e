#include "state/cursor_key.h"

#include "plugin/options.h"
#include <string.h>

#define MICROSECONDS_IN_A_DAY (86400 * (int64_t)G_USEC_PER_SEC)

bool value_text(const WeirField *field, const WeirColumn *column, size_t row, WeirBuffer *scratch,
                WeirText *text)
{
    if (column->type == WEIR_CELLS) {
        WeirCell cell = ((const WeirCell *)column->values)[row];
        *text = weir_cell_text(column, cell);
        return weir_cell_kind(cell) != WEIR_CELL_NULL;
    }
    if (weir_column_is_null(column, row))
        return false;
    scratch->size = 0;
    weir_text_append_value(scratch, field, column, row);
    *text = (WeirText){weir_buffer_string(scratch), scratch->size};
    return true;
}

bool cursor_key_choose(WeirField *key, const WeirField *field, const WeirColumn *column)
{
    if (field->type != WEIR_TEXT && field->type != WEIR_CELLS) {
        *key = (WeirField){key->name, field->type, 0, field->precision, field->scale, field->unit};
        return true;
    }
    g_auto(WeirBuffer) scratch = {0};
    for (size_t row = 0; column && row < column->length; row++) {
        WeirText text;
        if (!value_text(field, column, row, &scratch, &text))
            continue;
        bool is_number =
            column->type == WEIR_CELLS &&
            weir_cell_kind(((const WeirCell *)column->values)[row]) == WEIR_CELL_NUMBER;
        if (is_number)
            *key = (WeirField){key->name,
                               weir_parse_int64(text, &(int64_t){0}) ? WEIR_INT64 : WEIR_FLOAT64};
        else if (weir_parse_timestamp(text, WEIR_NANOS, &(int64_t){0}, &(bool){0}))
            *key = (WeirField){key->name, WEIR_TIMESTAMP, .unit = WEIR_NANOS};
        else
            *key = (WeirField){key->name, WEIR_TEXT};
        return true;
    }
    return false;
}

static bool append_key(WeirColumn *keys, const WeirField *key, WeirText text, GError **error)
{
    int64_t instant;
    bool is_instant = key->type == WEIR_TIMESTAMP || key->type == WEIR_TIMESTAMPTZ;
    if (is_instant && weir_parse_timestamp(text, key->unit, &instant, &(bool){0})) {
        weir_column_append_integer(keys, instant);
        return true;
    }
    if (!is_instant && weir_column_append_parsed(keys, key, text))
        return true;
    g_auto(WeirBuffer) type = {0};
    weir_field_append_type(key, &type);
    return weir_fail(error, "the cursor %s is of type %s, and '%.*s' is not", key->name,
                     weir_buffer_string(&type), (int)MIN(text.size, 60), text.data);
}

WeirColumn *cursor_key_convert(const WeirField *key, const WeirField *field,
                               const WeirColumn *column, GError **error)
{
    if (weir_field_same_type(key, field))
        return weir_column_ref(column);
    g_autoptr(WeirColumn) keys = weir_column_new(key->type, column->length);
    g_auto(WeirBuffer) scratch = {0};
    for (size_t row = 0; row < column->length; row++) {
        WeirText text;
        if (!value_text(field, column, row, &scratch, &text))
            weir_column_append_null(keys);
        else if (!append_key(keys, key, text, error))
            return NULL;
    }
    return g_steal_pointer(&keys);
}

WeirColumn *cursor_key_parse(const WeirField *key, const char *text, GError **error)
{
    g_autoptr(WeirColumn) value = weir_column_new(key->type, 1);
    return append_key(value, key, (WeirText){text, strlen(text)}, error) ? g_steal_pointer(&value)
                                                                         : NULL;
}

json_t *cursor_key_text(const WeirField *key, const WeirColumn *value)
{
    g_auto(WeirBuffer) text = {0};
    weir_text_append_value(&text, key, value, 0);
    return json_stringn(weir_buffer_string(&text), text.size);
}

static bool step_back_in_time(const WeirField *key, int64_t value, const char *lookback,
                              WeirColumn *out, GError **error)
{
    static const WeirOption table[] = {{"lookback", WEIR_OPTION_DURATION}, {0}};
    g_autoptr(Settings) settings = settings_new();
    settings_add(settings, "lookback", lookback, 0);
    int64_t *microseconds = config_new(table, sizeof *microseconds, settings, NULL, error);
    if (!microseconds)
        return false;
    WeirInt128 scaled =
        *microseconds * weir_power_of_ten(key->type == WEIR_DATE ? 0 : (int)key->unit);
    int64_t divisor = key->type == WEIR_DATE ? MICROSECONDS_IN_A_DAY : G_USEC_PER_SEC;
    WeirInt128 earlier = value - (scaled + divisor - 1) / divisor;
    weir_column_append_integer(
        out, (int64_t)MAX(earlier, key->type == WEIR_DATE ? INT32_MIN : -INT64_MAX));
    config_free(microseconds);
    return true;
}

static bool step_back_exactly(const WeirField *key, const WeirColumn *value, WeirText lookback,
                              WeirColumn *out)
{
    WeirInt128 step;
    if (!weir_parse_decimal(lookback, WEIR_MAX_PRECISION - 1, key->scale, &step) || step < 0)
        return false;
    if (key->type == WEIR_DECIMAL) {
        WeirInt128 earlier =
            MAX(*(const WeirInt128 *)value->values - step, 1 - weir_power_of_ten(key->precision));
        weir_column_append(out, &earlier, sizeof earlier);
        return true;
    }
    int64_t bits = weir_column_integer(value, 0);
    bool is_unsigned = key->type >= WEIR_UINT8;
    WeirInt128 least = is_unsigned ? 0 : -((WeirInt128)1 << (8 * weir_type_width(key->type) - 1));
    WeirInt128 earlier = (is_unsigned ? (WeirInt128)(uint64_t)bits : bits) - step;
    weir_column_append_integer(out, (int64_t)MAX(earlier, least));
    return true;
}

WeirColumn *cursor_key_step_back(const WeirField *key, const WeirColumn *value,
                                 const char *lookback, GError **error)
{
    if (!lookback)
        return weir_column_ref(value);
    g_autoptr(WeirColumn) earlier = weir_column_new(key->type, 1);
    WeirText text = {lookback, strlen(lookback)};
    double step;
    if (key->type == WEIR_DATE || key->type == WEIR_TIMESTAMP || key->type == WEIR_TIMESTAMPTZ) {
        if (!step_back_in_time(key, weir_column_integer(value, 0), lookback, earlier, error))
            return NULL;
    } else if (key->type == WEIR_FLOAT64 && weir_parse_float64(text, &step) && step >= 0) {
        weir_column_append(earlier, &(double){*(const double *)value->values - step}, sizeof step);
    } else if (!(weir_type_is_integer(key->type) || key->type == WEIR_DECIMAL) ||
               !step_back_exactly(key, value, text, earlier)) {
        weir_fail(error,
                  "the lookback '%s' does not suit the cursor %s: times take a duration, and "
                  "numbers a number",
                  lookback, key->name);
        return NULL;
    }
    return g_steal_pointer(&earlier);
}
