#include "values/cast_parts.h"

static Value formatted(const Cast *cast, const Value *value)
{
    cast->scratch->size = 0;
    value_format(cast->from, value, cast->scratch);
    return text_value(cast->scratch->data, cast->scratch->size);
}

static Value json_number(WeirText json)
{
    enum { SAFE_DIGITS = 15 };
    Value number;
    if (!number_from_text(json, &number))
        return text_value(json.data, json.size);
    if (number.kind == VALUE_REAL && json.size > SAFE_DIGITS) {
        number.digits = json.data;
        number.digit_count = (uint32_t)json.size;
    }
    return number;
}

/* A JSON scalar as SQLite's json_extract() gives it. Arrays and objects stay JSON. */
static Value unwrap_json(WeirText json, WeirBuffer *scratch)
{
    Value value = text_value(json.data, json.size);
    switch (weir_json_kind(json)) {
    case WEIR_CELL_NULL:
        return (Value){VALUE_NULL};
    case WEIR_CELL_BOOL:
        return integer_value(json.data[0] == 't');
    case WEIR_CELL_STRING:
        json = weir_json_string(json, scratch);
        return text_value(json.data, json.size);
    case WEIR_CELL_NUMBER:
        return json_number(json);
    default:
        value.is_json = true;
        return value;
    }
}

/* As a plain SQLite value: a number if one holds it exactly, otherwise as text. */
static Value to_dynamic(const Cast *cast, const Value *value)
{
    const Type *from = cast->from;
    Value number;
    if (from->type == WEIR_JSON)
        return unwrap_json(value->text, cast->scratch);
    if (type_is_integer(from) || from->type == WEIR_FLOAT64 || weir_type_has_offsets(from->type))
        return *value;
    if (type_is_wide(from) &&
        cast_to_number(&(Cast){from, type_scale(from) ? &type_real : &type_integer, CAST_EXACT},
                       value, &number))
        return number;
    Value text = formatted(cast, value);
    return from->type == WEIR_FLOAT32 && number_from_text(text.text, &number) ? number : text;
}

static bool to_json(const Cast *cast, const Value *value, Value *result)
{
    WeirBuffer *out = cast->scratch;
    out->size = 0;
    if (cast->from->type == WEIR_TEXT && cast->mode >= CAST_ROUNDED) {
        if (!weir_json_append_compact(out, value->text))
            return false;
    } else if (cast->from->type == WEIR_TEXT) {
        weir_json_append_string(out, value->text.data, value->text.size);
    } else {
        g_autoptr(WeirColumn) column = weir_column_new(cast->from->type, 1);
        value_append(cast->from, column, value);
        weir_json_append_value(out, cast->from, column, 0);
    }
    *result = text_value(out->data, out->size);
    return true;
}

static bool to_uuid(const Cast *cast, const Value *value, Value *result)
{
    if (value->kind == VALUE_BLOB) {
        *result = *value;
        return value->text.size == 16;
    }
    uint8_t bytes[16];
    if (value->kind != VALUE_TEXT || !weir_parse_uuid(text_trimmed(value->text), bytes))
        return false;
    cast->scratch->size = 0;
    weir_buffer_append(cast->scratch, bytes, sizeof bytes);
    *result = blob_value(cast->scratch->data, sizeof bytes);
    return true;
}

static bool cast_typed(const Cast *cast, const Value *value, Value *result)
{
    WeirType from = cast->from->type, to = cast->to->type;
    if (to == WEIR_CELLS) {
        *result = to_dynamic(cast, value);
        return true;
    }
    if (to == WEIR_TEXT || to == WEIR_BINARY || (to == WEIR_JSON && from == WEIR_JSON)) {
        bool has_bytes = weir_type_has_offsets(from) || (from == WEIR_UUID && to == WEIR_BINARY);
        WeirText bytes = has_bytes ? value->text : formatted(cast, value).text;
        *result = (to == WEIR_BINARY ? blob_value : text_value)(bytes.data, bytes.size);
        return from != WEIR_BINARY || to == WEIR_BINARY ||
               weir_utf8_is_valid(bytes.data, bytes.size);
    }
    if (to == WEIR_JSON)
        return to_json(cast, value, result);
    if (to == WEIR_UUID)
        return to_uuid(cast, value, result);
    return (type_is_number(cast->to) ? cast_to_number : cast_to_temporal)(cast, value, result);
}

bool cast_value(const Cast *cast, const Value *value, Value *result)
{
    Cast typed = *cast;
    typed.from = value_type(cast->from, value);
    Value spelt = text_value(value->digit_count ? value->digits : NULL, value->digit_count);
    if (value->digit_count && !type_is_float(cast->to)) {
        typed.from = &type_json;
        value = &spelt;
    }
    if (typed.from->type != WEIR_JSON || cast->to->type >= WEIR_TEXT)
        return cast_typed(&typed, value, result);
    /* A JSON number goes by its digits, of which a double may not hold all. */
    bool by_digits = weir_json_kind(value->text) == WEIR_CELL_NUMBER && type_is_wide(cast->to);
    Value scalar = by_digits ? text_value(value->text.data, value->text.size)
                             : unwrap_json(value->text, cast->scratch);
    typed.from = value_type(&type_dynamic, &scalar);
    *result = scalar;
    return scalar.kind == VALUE_NULL || (!scalar.is_json && cast_typed(&typed, &scalar, result));
}
