/* Where values of two types meet. */
#include "bind/binder.h"

Expr *failed(Session *session)
{
    return expr_null(session);
}

const char *type_shown(Session *session, const Type *type)
{
    g_auto(WeirBuffer) name = {0};
    return session_printf(session, "%s", type_name(type, &name));
}

/* NULL if it does not fit. */
static Expr *cast_constant(Session *session, const Expr *expr, const Type *type, CastMode mode)
{
    g_auto(WeirBuffer) scratch = {0};
    Value value = {VALUE_NULL};
    Cast cast = {expr->type, type, mode, session->timezone, &scratch};
    if (expr->value.kind != VALUE_NULL && !cast_value(&cast, &expr->value, &value))
        return NULL;
    return expr_constant(session, type, value);
}

Expr *cast_to(Session *session, Expr *expr, const Type *type, CastMode mode)
{
    if (type == &type_null || (expr->type != &type_null && weir_field_same_type(expr->type, type)))
        return expr;
    if (type->type < WEIR_TEXT || (type->type == WEIR_JSON && mode == CAST_EXACT))
        expr = member_as_json(expr);
    /* A constant that does not fit is an error only if it is reached. */
    Expr *folded = expr->kind == EXPR_CONSTANT ? cast_constant(session, expr, type, mode) : NULL;
    return folded ? folded
                  : EXPR(session, (.type = type, .function = &function_cast, .option = mode), expr);
}

static int digits_in(WeirInt128 number)
{
    int digits = 1;
    while (digits < WEIR_MAX_PRECISION && !decimal_fits(number, digits))
        digits++;
    return digits;
}

const Type *decimal_holding(Session *session, const Expr *expr)
{
    if (expr->kind == EXPR_CONSTANT && expr->value.kind == VALUE_INTEGER)
        return type_decimal(session, digits_in(expr->value.integer), 0);
    return common_type(session, expr->type, type_decimal(session, 1, 0));
}

static Expr *real_as_decimal(Session *session, Expr *expr)
{
    char shortest[WEIR_FORMAT_SIZE];
    WeirText text = expr->spelling
                        ? (WeirText){expr->spelling, strlen(expr->spelling)}
                        : (WeirText){shortest, weir_format_float64(shortest, expr->value.real)};
    int scale = scale_of_text(text);
    WeirInt128 digits;
    bool exact;
    if (scale > WEIR_MAX_PRECISION || !decimal_from_text(text, scale, &digits, &exact))
        return expr;
    return expr_constant(session, type_decimal(session, MAX(digits_in(digits), scale), scale),
                         wide_value(digits));
}

static Expr *text_as(Session *session, Expr *expr, const Type *other)
{
    Type *moment_type = NEW(session, Type);
    Value value;
    Expr *adapted = NULL;
    if (type_is_temporal(other) && moment_from_text(expr->value.text, moment_type, &value))
        adapted = expr_constant(session, moment_type, value);
    else if (other->type == WEIR_BOOL || other->type == WEIR_UUID)
        adapted = cast_constant(session, expr, other, CAST_EXACT);
    else if (other->type == WEIR_JSON && strspn(expr->value.text.data, "[{"))
        adapted = cast_constant(session, expr, &type_json, CAST_ROUNDED);
    return adapted ? adapted : expr;
}

static bool same_family(const Type *a, const Type *b)
{
    return (type_is_number(a) && type_is_number(b)) || (type_is_temporal(a) && type_is_temporal(b));
}

Expr *adapt_literal(Session *session, Expr *expr, const Type *other)
{
    if (expr->kind != EXPR_CONSTANT || expr->value.kind == VALUE_NULL)
        return expr;
    if (expr->type->type == WEIR_TEXT)
        return text_as(session, expr, other);
    if (expr->type->type == WEIR_FLOAT64 && type_is_wide(other))
        return real_as_decimal(session, expr);
    Expr *narrowed = expr->type->type == WEIR_FLOAT64 && other->type == WEIR_FLOAT32
                         ? cast_constant(session, expr, other, CAST_ROUNDED)
                         : NULL;
    return narrowed ? narrowed : expr;
}

static int whole_digits(const Type *type)
{
    static const int digits[] = {1, 3, 5, 10, 19, 3, 5, 10, 20};
    return type->type == WEIR_DECIMAL ? type->precision - type->scale : digits[type->type];
}

static const Type *common_number(Session *session, const Type *a, const Type *b)
{
    if (type_is_integer(a) && type_is_integer(b))
        return &type_integer;
    if (type_is_float(a) || type_is_float(b))
        return &type_real;
    int scale = MAX(type_scale(a), type_scale(b));
    return type_decimal(session, MAX(whole_digits(a), whole_digits(b)) + scale, scale);
}

static bool reads_as_text(const Type *type)
{
    return type->type >= WEIR_DATE && type->type <= WEIR_TEXT;
}

const Type *common_type(Session *session, const Type *a, const Type *b)
{
    if (a == &type_null || b == &type_null || weir_field_same_type(a, b))
        return a == &type_null ? b : a;
    if (type_is_number(a) && type_is_number(b))
        return common_number(session, a, b);
    if (same_family(a, b) && (a->type == WEIR_TIME) == (b->type == WEIR_TIME))
        return type_temporal(session, MAX(a->type, b->type), MAX(a->unit, b->unit));
    if (a->type == WEIR_JSON && b->type == WEIR_JSON)
        return &type_json;
    return reads_as_text(a) && reads_as_text(b) ? &type_text : &type_dynamic;
}

const Type *unify(Session *session, GPtrArray *exprs)
{
    const Type *type = &type_null;
    FOR_EACH (Expr, expr, exprs) {
        if (expr->kind != EXPR_CONSTANT)
            type = common_type(session, type, expr->type);
    }
    /* A constant that fits leaves the columns' type as it is. Among constants alone, the most
     * exact type leads. */
    bool has_columns = type != &type_null;
    FOR_EACH (Expr, expr, exprs) {
        if (!has_columns && (type_is_wide(expr->type) || type_is_temporal(expr->type)))
            type = common_type(session, type, expr->type);
    }
    FOR_EACH (Expr, expr, exprs) {
        exprs->pdata[expr_index] = expr = adapt_literal(session, expr, type);
        bool fits = has_columns && expr->kind == EXPR_CONSTANT && type->type != WEIR_BOOL &&
                    same_family(type, expr->type) && !type_is_float(expr->type) &&
                    cast_constant(session, expr, type, CAST_EXACT);
        if (!fits)
            type = common_type(session, type, expr->type);
    }
    FOR_EACH (Expr, expr, exprs)
        exprs->pdata[expr_index] = cast_to(session, expr, type, CAST_EXACT);
    return type;
}

Expr *as_condition(Session *session, Expr *expr)
{
    return cast_to(session, expr, &type_bool, CAST_ROUNDED);
}

Expr *as_number(Session *session, Expr *expr)
{
    const Type *type = expr->type;
    Value number;
    if (type == &type_null)
        return cast_to(session, expr, &type_integer, CAST_EXACT);
    if (type_is_number(type) || (expr->function == &function_number && !expr->option))
        return expr;
    if (type->type < WEIR_TEXT || type->type == WEIR_BINARY) {
        session_fail(session, "a %s is not a number%s", type_shown(session, type),
                     type_is_temporal(type) ? "; use unixepoch(), julianday(), year() or the "
                                              "modifiers of datetime()"
                                            : "");
        return integer_constant(session, 0);
    }
    if (expr->kind == EXPR_CONSTANT && expr->value.kind == VALUE_TEXT &&
        number_from_text(expr->value.text, &number))
        return number_literal(session,
                              g_strstrip(session_printf(session, "%s", expr->value.text.data)));
    if (type->type == WEIR_JSON)
        expr = cast_to(session, expr, &type_dynamic, CAST_EXACT);
    return EXPR(session, (.type = &type_dynamic, .function = &function_number), expr);
}

Expr *as_real(Session *session, Expr *expr)
{
    return cast_to(session, as_number(session, expr), &type_real, CAST_ROUNDED);
}

Expr *as_text(Session *session, Expr *expr)
{
    return cast_to(session, expr, &type_text, CAST_ROUNDED);
}

Expr *sort_key(Session *session, Expr *expr, Collation collation)
{
    const char *folding = collation == COLLATE_NOCASE ? "lower($)" : "rtrim($)";
    bool dynamic = type_is_dynamic(expr->type);
    if (collation > COLLATE_BINARY && expr->type->type == WEIR_TEXT)
        return EXPR(session, (.type = &type_text, .sql = folding), expr);
    if (collation > COLLATE_BINARY && dynamic)
        expr = EXPR(session,
                    (.type = &type_dynamic,
                     .sql = session_printf(session, "iif(typeof($) = 'text', %s, $)", folding)),
                    expr, expr, expr);
    return dynamic ? EXPR(session, (.type = &type_dynamic, .function = &function_canonical), expr)
                   : expr;
}
