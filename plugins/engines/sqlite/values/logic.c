/* Comparisons and conditions. SQLite has its own; these serve the column evaluator. */
#include "values/function.h"

#include <math.h>
#include <stdlib.h>

static bool compare(Call *call, const Value *arguments, Value *result)
{
    int order = value_compare(&arguments[0], &arguments[1]);
    *result = integer_value(call->expr->option >> (order + 1) & 1);
    return true;
}

/* NaN is neither less nor equal, and so comes out greater, as it should. */
#define COMPARE_EACH(type, right)                                                                  \
    for (size_t i = 0; i < length; i++) {                                                          \
        type a = ((const type *)left->values)[i], b = (right);                                     \
        out[i] = (uint8_t)(((a < b) & less) | ((a == b) & equal) | (!(a <= b) & greater));         \
    }

static bool compare_numbers(const WeirColumn *left, const Operand *right, int64_t outcomes,
                            uint8_t *restrict out)
{
    bool less = outcomes & LESS, equal = outcomes & EQUAL, greater = outcomes & GREATER;
    size_t length = left->length;
    Value constant = right->value;
    const void *others = right->column ? right->column->values : NULL;
    bool is_long = left->type == WEIR_INT64 || (left->type >= WEIR_TIME && left->type < WEIR_UUID);
    bool is_int = left->type == WEIR_INT32 || left->type == WEIR_DATE;
    if (is_long)
        COMPARE_EACH(int64_t, others ? ((const int64_t *)others)[i] : constant.integer)
    else if (is_int)
        COMPARE_EACH(int32_t, others ? ((const int32_t *)others)[i] : (int32_t)constant.integer)
    else if (left->type == WEIR_BOOL && !others)
        COMPARE_EACH(uint8_t, (uint8_t)constant.integer)
    else if (left->type == WEIR_FLOAT64 && !others && !isnan(constant.real))
        COMPARE_EACH(double, constant.real)
    else
        return false;
    return true;
}

static bool compare_texts(const WeirColumn *left, const Operand *right, int64_t outcomes,
                          uint8_t *out)
{
    if (left->type != WEIR_TEXT || (outcomes != EQUAL && outcomes != (LESS | GREATER)))
        return false;
    for (size_t i = 0; i < left->length; i++) {
        WeirText a = weir_column_text(left, i);
        WeirText b = right->column ? weir_column_text(right->column, i) : right->value.text;
        bool same = a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
        out[i] = same == (outcomes == EQUAL);
    }
    return true;
}

static WeirColumn *compare_rows(const Expr *expr, const Operand *operands, size_t length)
{
    const WeirColumn *left = operands[0].column;
    if (!left || expr->arguments[0]->type->type != expr->arguments[1]->type->type ||
        (!operands[1].column && operands[1].value.kind == VALUE_NULL))
        return NULL;
    g_autoptr(WeirColumn) result = column_for_result(WEIR_BOOL, operands, 2, length);
    if (!compare_numbers(left, &operands[1], expr->option, result->values) &&
        !compare_texts(left, &operands[1], expr->option, result->values))
        return NULL;
    column_clear_nulls(result);
    return g_steal_pointer(&result);
}

static bool is(G_GNUC_UNUSED Call *call, const Value *arguments, Value *result)
{
    bool has_null = arguments[0].kind == VALUE_NULL || arguments[1].kind == VALUE_NULL;
    *result = integer_value(has_null ? arguments[0].kind == arguments[1].kind
                                     : value_compare(&arguments[0], &arguments[1]) == 0);
    return true;
}

static bool is_null(G_GNUC_UNUSED Call *call, const Value *arguments, Value *result)
{
    *result = integer_value(arguments[0].kind == VALUE_NULL);
    return true;
}

static WeirColumn *is_null_rows(G_GNUC_UNUSED const Expr *expr, const Operand *operands,
                                size_t length)
{
    if (!operands[0].column)
        return NULL;
    WeirColumn *result = column_for_result(WEIR_BOOL, operands, 0, length);
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)result->values)[i] = weir_column_is_null(operands[0].column, i);
    return result;
}

static bool negation(G_GNUC_UNUSED Call *call, const Value *arguments, Value *result)
{
    *result = integer_value(!arguments[0].integer);
    return true;
}

static WeirColumn *negation_rows(G_GNUC_UNUSED const Expr *expr, const Operand *operands,
                                 size_t length)
{
    if (!operands[0].column)
        return NULL;
    WeirColumn *result = column_for_result(WEIR_BOOL, operands, 1, length);
    const uint8_t *given = operands[0].column->values;
    uint8_t *out = result->values;
    for (size_t i = 0; i < length; i++)
        out[i] = !given[i];
    column_clear_nulls(result);
    return result;
}

/* AND and OR. The option is the value that settles it. */
static bool connective(Call *call, const Value *arguments, Value *result)
{
    *result = integer_value(!call->expr->option);
    for (size_t i = 0; i < call->expr->count; i++) {
        if (arguments[i].kind == VALUE_NULL) {
            result->kind = VALUE_NULL;
        } else if (arguments[i].integer == call->expr->option) {
            *result = arguments[i];
            break;
        }
    }
    return true;
}

/* With false as 0, NULL as 1 and true as 2, AND is the least and OR the greatest. */
static WeirColumn *connective_rows(const Expr *expr, const Operand *operands, size_t length)
{
    for (size_t i = 0; i < expr->count; i++) {
        if (!operands[i].column)
            return NULL;
    }
    WeirColumn *result = column_for_result(WEIR_BOOL, operands, 0, length);
    bool any = expr->option;
    uint8_t *out = memset(result->values, any ? 0 : 2, length);
    for (size_t i = 0; i < expr->count; i++) {
        const WeirColumn column = *operands[i].column;
        for (size_t row = 0; row < length; row++) {
            uint8_t truth = (uint8_t)(2 * ((const uint8_t *)column.values)[row] +
                                      weir_column_is_null(&column, row));
            out[row] = any ? MAX(out[row], truth) : MIN(out[row], truth);
        }
    }
    for (size_t row = 0; row < length; row++) {
        if (out[row] == 1)
            weir_column_set_null(result, row);
        out[row] >>= 1;
    }
    return result;
}

static bool choose(Call *call, const Value *arguments, Value *result)
{
    size_t i = 0;
    while (i + 1 < call->expr->count && (arguments[i].kind == VALUE_NULL || !arguments[i].integer))
        i += 2;
    *result = arguments[MIN(i + 1, call->expr->count - 1)];
    return true;
}

static bool coalesce(Call *call, const Value *arguments, Value *result)
{
    for (size_t i = 0; i < call->expr->count && result->kind == VALUE_NULL; i++)
        *result = arguments[i];
    return true;
}

static int compare_to_constant(const void *value, const void *constant)
{
    return value_compare(value, &(*(const Expr *const *)constant)->value);
}

static bool in_list(Call *call, const Value *arguments, Value *result)
{
    const Expr *expr = call->expr;
    bool found = bsearch(arguments, expr->arguments + 1, expr->count - 1, sizeof(Expr *),
                         compare_to_constant);
    if (found || !expr->option)
        *result = integer_value(found);
    return true;
}

enum { CHOOSING = FUNCTION_SAFE | FUNCTION_SEES_NULL | FUNCTION_LAZY };

const Function function_compare = {compare, FUNCTION_SAFE, compare_rows};
const Function function_is = {is, FUNCTION_SAFE | FUNCTION_SEES_NULL};
const Function function_is_null = {is_null, FUNCTION_SAFE | FUNCTION_SEES_NULL, is_null_rows};
const Function function_not = {negation, FUNCTION_SAFE, negation_rows};
const Function function_and = {connective, CHOOSING, connective_rows};
const Function function_or = {connective, CHOOSING, connective_rows};
const Function function_case = {choose, CHOOSING};
const Function function_coalesce = {coalesce, CHOOSING};
const Function function_in_list = {in_list, FUNCTION_SAFE | FUNCTION_LIST};
