#include "values/function.h"

bool call_fail_value(Call *call, size_t argument, const Value *value, const char *before,
                     const char *after)
{
    enum { MOST_SHOWN = 60 };
    g_auto(WeirBuffer) text = {0};
    value_format(call->expr->arguments[argument]->type, value, &text);
    g_autofree char *shown =
        g_utf8_make_valid(weir_buffer_string(&text), (gssize)MIN(text.size, MOST_SHOWN));
    return weir_fail(call->error, "%s'%s%s'%s", before, shown, text.size > MOST_SHOWN ? "..." : "",
                     after);
}

WeirColumn *column_for_result(WeirType type, const Operand *operands, size_t count, size_t length)
{
    WeirColumn *column = weir_column_new(type, length);
    column->length = length;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *given = operands[i].column ? operands[i].column->validity : NULL;
        uint8_t *validity = given ? weir_column_validity(column) : NULL;
        for (size_t byte = 0; given && byte < (length + 7) / 8; byte++)
            validity[byte] &= given[byte];
    }
    return column;
}

void column_clear_nulls(WeirColumn *column)
{
    size_t width = weir_type_width(column->type);
    for (size_t first = 0; column->validity && first < column->length; first += 8) {
        for (unsigned nulls = column->validity[first / 8] ^ 0xFFu; nulls; nulls &= nulls - 1) {
            size_t row = first + (size_t)__builtin_ctz(nulls);
            if (row < column->length && width == 1)
                ((uint8_t *)column->values)[row] = 0;
            else if (row < column->length)
                memset((char *)column->values + row * width, 0, width);
        }
    }
}

static bool cast(Call *call, const Value *arguments, Value *result)
{
    const Expr *expr = call->expr;
    Cast how = {expr->arguments[0]->type, expr->type, (CastMode)expr->option,
                call->session->timezone, &call->scratch};
    if (cast_value(&how, arguments, result))
        return true;
    *result = (Value){VALUE_NULL};
    if (how.mode == CAST_TRY)
        return true;
    g_autofree char *after = g_strdup_printf(
        " does not fit %s; %s", type_name(expr->type, &call->scratch),
        how.mode == CAST_ROUNDED ? "try_cast gives NULL instead" : "say what to do with a CAST");
    return call_fail_value(call, 0, arguments, "", after);
}

static WeirColumn *cast_rows(const Expr *expr, const Operand *operands, size_t length)
{
    const WeirColumn *from = operands[0].column;
    if (!from || from->type != WEIR_INT64 || expr->type->type != WEIR_FLOAT64 ||
        expr->option == CAST_EXACT)
        return NULL;
    WeirColumn *column = column_for_result(WEIR_FLOAT64, operands, 1, length);
    for (size_t i = 0; i < length; i++)
        ((double *)column->values)[i] = (double)((const int64_t *)from->values)[i];
    return column;
}

static bool number(Call *call, const Value *arguments, Value *result)
{
    if (arguments[0].kind == VALUE_TEXT && number_from_text(arguments[0].text, result))
        return true;
    *result = arguments[0];
    return result->kind < VALUE_TEXT || call->expr->option ||
           call_fail_value(call, 0, result, "",
                           " is not a number; try_cast(... AS DOUBLE) gives NULL for such text");
}

static bool canonical(G_GNUC_UNUSED Call *call, const Value *arguments, Value *result)
{
    *result = value_canonical(arguments);
    return true;
}

static bool hash(Call *call, const Value *arguments, Value *result)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < call->expr->count; i++) {
        if (arguments[i].kind == VALUE_NULL && (i >= 63 || !(call->expr->option >> i & 1)))
            return true;
        sum = value_hash(&arguments[i], sum);
    }
    *result = integer_value((int64_t)(sum | 1));
    return true;
}

static WeirColumn *hash_rows(const Expr *expr, const Operand *operands, size_t length)
{
    const WeirColumn *key = operands[0].column;
    if (expr->count > 1 || expr->option || !key || key->type != WEIR_INT64)
        return NULL;
    WeirColumn *column = column_for_result(WEIR_INT64, operands, 1, length);
    for (size_t i = 0; i < length; i++)
        ((uint64_t *)column->values)[i] = integer_hash(((const int64_t *)key->values)[i], 0) | 1;
    column_clear_nulls(column);
    return column;
}

const Function function_cast = {cast, 0, cast_rows};
const Function function_number = {number};
const Function function_canonical = {canonical, FUNCTION_SAFE};
const Function function_hash = {hash, FUNCTION_SAFE | FUNCTION_SEES_NULL, hash_rows};
