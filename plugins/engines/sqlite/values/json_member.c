/* Follows a path through a json value without parsing the rest of it, or changing any digit. */
#include "values/function.h"

/* `step` is a key or a position. */
static bool descend(WeirText *json, const Value *step, WeirBuffer *scratch)
{
    if (json->data[0] != (step->kind == VALUE_TEXT ? '{' : '['))
        return false;
    WeirText rest = *json, key;
    for (int64_t position = 0; weir_json_next(&rest, &key, json); position++) {
        Value found = integer_value(position);
        if (step->kind == VALUE_TEXT) {
            key = weir_json_string(key, scratch);
            found = text_value(key.data, key.size);
        }
        if (value_compare(&found, step) == 0)
            return true;
    }
    return false;
}

static bool json_member(Call *call, const Value *arguments, Value *result)
{
    WeirText json = arguments[0].text;
    for (size_t i = 1; i < call->expr->count; i++) {
        if (!descend(&json, &arguments[i], &call->scratch))
            return true;
    }
    if (!call->expr->option || weir_json_kind(json) != WEIR_CELL_NULL)
        *result = text_value(json.data, json.size);
    return true;
}

const Function function_json_member = {json_member, FUNCTION_SAFE};
