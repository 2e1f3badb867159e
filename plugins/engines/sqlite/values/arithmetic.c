/* Operands are all of one kind, except that dynamic ones may mix integers and reals. Decimals
 * have the same scale unless they are multiplied. Dividing by zero gives NULL, as in SQLite. */
#include "values/function.h"

#include <math.h>

static bool fail_overflow(Call *call)
{
    bool exact = call->expr->type->type == WEIR_DECIMAL;
    return weir_fail(call->error, "%s overflow: a result does not fit %s; CAST an operand to %s",
                     exact ? "decimal" : "integer", type_name(call->expr->type, &call->scratch),
                     exact ? "DOUBLE" : "DECIMAL(38,0) or DOUBLE");
}

/* Gives the result the kind that its type has, if it fits. */
static bool exact_result(Call *call, WeirInt128 digits, Value *result)
{
    const Type *type = call->expr->type;
    if (type_is_wide(type)) {
        *result = wide_value(digits);
        return decimal_fits(digits, WEIR_MAX_PRECISION) || fail_overflow(call);
    }
    *result = integer_value((int64_t)digits);
    return (type->type == WEIR_DATE ? (int32_t)digits : (int64_t)digits) == digits ||
           fail_overflow(call);
}

static double as_real(const Value *value)
{
    return value->kind == VALUE_REAL ? value->real : (double)value->integer;
}

static WeirInt128 as_wide(const Value *value)
{
    return value->kind == VALUE_WIDE ? value->wide : value->integer;
}

static bool real_arithmetic(Call *call, double a, double b, Value *result)
{
    int64_t operation = call->expr->option;
    if (operation == '+' || operation == '-' || operation == '*')
        *result = real_value(operation == '+' ? a + b : operation == '-' ? a - b : a * b);
    else if (b != 0 && operation != 'd')
        *result = real_value(operation == '/' ? a / b : fmod(a, b));
    else if (b != 0)
        return fabs(a / b) < 1e38 ? exact_result(call, (WeirInt128)(a / b), result)
                                  : fail_overflow(call);
    return true;
}

static bool arithmetic(Call *call, const Value *arguments, Value *result)
{
    int64_t operation = call->expr->option;
    if (operation == '/' || arguments[0].kind == VALUE_REAL || arguments[1].kind == VALUE_REAL)
        return real_arithmetic(call, as_real(&arguments[0]), as_real(&arguments[1]), result);
    WeirInt128 a = as_wide(&arguments[0]), b = as_wide(&arguments[1]), digits;
    if (operation == '%' || operation == 'd')
        return b == 0 || exact_result(call, operation == '%' ? a % b : a / b, result);
    bool overflow = operation == '+'   ? __builtin_add_overflow(a, b, &digits)
                    : operation == '-' ? __builtin_sub_overflow(a, b, &digits)
                                       : __builtin_mul_overflow(a, b, &digits);
    return overflow ? fail_overflow(call) : exact_result(call, digits, result);
}

/* A constant is read with a step of 0. */
#define FOR_EACH_PAIR(type, statement)                                                             \
    for (size_t i = 0; i < length; i++) {                                                          \
        type a = ((const type *)values[0])[i * steps[0]];                                          \
        type b = ((const type *)values[1])[i * steps[1]];                                          \
        type *out = (type *)result->values + i;                                                    \
        statement;                                                                                 \
    }

static WeirColumn *arithmetic_rows(const Expr *expr, const Operand *operands, size_t length)
{
    WeirType type = expr->type->type;
    const void *values[2];
    size_t steps[2];
    for (size_t i = 0; i < 2; i++) {
        if (expr->arguments[i]->type->type != type ||
            (type != WEIR_INT64 && type != WEIR_FLOAT64) ||
            (!operands[i].column && operands[i].value.kind == VALUE_NULL))
            return NULL;
        steps[i] = operands[i].column != NULL;
        values[i] = steps[i] ? operands[i].column->values : &operands[i].value.integer;
    }
    g_autoptr(WeirColumn) result = column_for_result(type, operands, 2, length);
    int64_t operation = expr->option;
    bool failed = false;
    if (type == WEIR_FLOAT64 && operation == '/')
        FOR_EACH_PAIR(double, b == 0 ? weir_column_set_null(result, i) : (void)(*out = a / b))
    else if (type == WEIR_FLOAT64 && operation != '%')
        FOR_EACH_PAIR(double, *out = operation == '*' ? a * b : operation == '+' ? a + b : a - b)
    else if (type == WEIR_FLOAT64)
        return NULL;
    else if (operation == '%' || operation == 'd')
        FOR_EACH_PAIR(int64_t, b > 0 ? *out = operation == '%' ? a % b : a / b : (failed = true))
    else
        FOR_EACH_PAIR(int64_t, failed |= operation == '*'   ? __builtin_mul_overflow(a, b, out)
                                         : operation == '+' ? __builtin_add_overflow(a, b, out)
                                                            : __builtin_sub_overflow(a, b, out))
    column_clear_nulls(result);
    return failed ? NULL : g_steal_pointer(&result);
}

static bool absolute(Call *call, const Value *arguments, Value *result)
{
    if (arguments[0].kind != VALUE_REAL)
        return exact_result(call, ABS(as_wide(arguments)), result);
    *result = real_value(fabs(arguments[0].real));
    return true;
}

static bool sign(G_GNUC_UNUSED Call *call, const Value *arguments, Value *result)
{
    double real = arguments[0].kind == VALUE_WIDE ? (double)arguments[0].wide : as_real(arguments);
    if (!isnan(real))
        *result = integer_value((real > 0) - (real < 0));
    return true;
}

/* Rounds the digits that the float prints as, so that 2.675 gives 2.68. */
static double round_real(double real, int places)
{
    char text[WEIR_FORMAT_SIZE];
    WeirInt128 digits;
    bool exact;
    if (!decimal_from_text((WeirText){text, weir_format_float64(text, real)}, places, &digits,
                           &exact) ||
        exact)
        return real;
    return places >= 0 ? decimal_to_real(digits, places) : (double)digits * pow(10, -places);
}

static bool round_number(Call *call, const Value *arguments, Value *result)
{
    int places = (int)CLAMP(arguments[1].integer, -WEIR_MAX_PRECISION, WEIR_MAX_PRECISION);
    if (arguments[0].kind == VALUE_REAL) {
        *result = real_value(round_real(arguments[0].real, places));
        return true;
    }
    int scale = type_scale(call->expr->arguments[0]->type);
    int dropped = CLAMP(scale - places, 0, WEIR_MAX_PRECISION);
    WeirInt128 digits = divide_rounding(as_wide(arguments), weir_power_of_ten(dropped));
    WeirInt128 padding = weir_power_of_ten(dropped - scale + type_scale(call->expr->type));
    return __builtin_mul_overflow(digits, padding, &digits) ? fail_overflow(call)
                                                            : exact_result(call, digits, result);
}

static bool whole(Call *call, const Value *arguments, Value *result)
{
    int64_t direction = call->expr->option;
    if (arguments[0].kind == VALUE_REAL) {
        double real = arguments[0].real;
        *result = real_value(direction < 0   ? floor(real)
                             : direction > 0 ? ceil(real)
                                             : trunc(real));
        return true;
    }
    WeirInt128 digits = as_wide(arguments);
    WeirInt128 unit = weir_power_of_ten(type_scale(call->expr->arguments[0]->type));
    return exact_result(call, digits / unit + (digits % unit * direction > 0 ? direction : 0),
                        result);
}

static double degrees(double angle)
{
    return angle * (180 / G_PI);
}

static double radians(double angle)
{
    return angle * (G_PI / 180);
}

static double logarithm(double base, double real)
{
    return base == 1 ? NAN : log2(real) / log2(base);
}

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
    bool needs_positive;
} math_functions[] = {
    {"acos", acos},
    {"acosh", acosh},
    {"asin", asin},
    {"asinh", asinh},
    {"atan", atan},
    {"atanh", atanh},
    {"cos", cos},
    {"cosh", cosh},
    {"sin", sin},
    {"sinh", sinh},
    {"tan", tan},
    {"tanh", tanh},
    {"degrees", degrees},
    {"radians", radians},
    {"exp", exp},
    {"sqrt", sqrt},
    {"cbrt", cbrt},
    {"atan2", NULL, atan2},
    {"pow", NULL, pow},
    {"power", NULL, pow},
    {"log", log10, logarithm, true},
    {"ln", log, NULL, true},
    {"log2", log2, NULL, true},
    {"log10", log10, NULL, true},
};

int math_function_named(const char *name, size_t count)
{
    for (size_t i = 0; i < G_N_ELEMENTS(math_functions); i++) {
        if (g_str_equal(name, math_functions[i].name) &&
            ((count == 1 && math_functions[i].of_one) || (count == 2 && math_functions[i].of_two)))
            return (int)i;
    }
    return -1;
}

/* Outside a function's domain the result is NULL, as in SQLite; NaN stays NaN. */
static bool math(Call *call, const Value *arguments, Value *result)
{
    int64_t which = call->expr->option;
    double a = arguments[0].real, b = arguments[call->expr->count - 1].real;
    double real = call->expr->count == 1 ? math_functions[which].of_one(a)
                                         : math_functions[which].of_two(a, b);
    bool defined = !isnan(real) && (!math_functions[which].needs_positive || (a > 0 && b > 0));
    if (defined || isnan(a) || isnan(b))
        *result = real_value(real);
    return true;
}

const Function function_arithmetic = {arithmetic, 0, arithmetic_rows};
const Function function_abs = {absolute};
const Function function_sign = {sign, FUNCTION_SAFE};
const Function function_round = {round_number};
const Function function_whole = {whole};
const Function function_math = {math, FUNCTION_SAFE};
