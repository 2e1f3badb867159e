/* The typing of operators other than comparisons. */
#include "bind/binder.h"

GPtrArray *pair_of(Session *session, void *first, void *second)
{
    GPtrArray *pair = list_of(session, first);
    g_ptr_array_add(pair, second);
    return pair;
}

const char *repeated_sql(Session *session, const char *first, const char *each, size_t count,
                         const char *last)
{
    GString *sql = g_string_new(first);
    while (count--)
        g_string_append(sql, each);
    return session_keep(session, g_string_free(g_string_append(sql, last), false), g_free);
}

Expr *connect(Session *session, bool any, GPtrArray *conditions)
{
    enum { LONGEST_CHAIN = 100 }; /* SQLite makes a chain into a tree as deep, and limits that */
    if (conditions->len == 0)
        return expr_constant(session, &type_bool, integer_value(!any));
    GPtrArray *parts = list_new(session), *rest = list_new(session);
    FOR_EACH (Expr, condition, conditions) {
        g_ptr_array_add(conditions->len > LONGEST_CHAIN ? rest : parts,
                        as_condition(session, condition));
        if (rest->len == LONGEST_CHAIN || (rest->len && condition_index + 1 == conditions->len)) {
            g_ptr_array_add(parts, connect(session, any, rest));
            rest = list_new(session);
        }
    }
    if (parts->len == 1)
        return parts->pdata[0];
    return EXPR_OF_LIST(
        session,
        (.type = &type_bool, .function = any ? &function_or : &function_and, .option = any,
         .sql = repeated_sql(session, "($", any ? " OR $" : " AND $", parts->len - 1, ")")),
        parts);
}

Expr *negation(Session *session, Expr *condition)
{
    return EXPR(session, (.type = &type_bool, .sql = "(NOT $)", .function = &function_not),
                as_condition(session, condition));
}

/* The operand as every value needs it cast, or NULL if they differ in that. */
static Expr *shared_operand(Session *session, Expr *operand, GPtrArray *parts,
                            GPtrArray *cast_parts)
{
    Expr *shared = NULL;
    g_ptr_array_extend(cast_parts, parts, NULL, NULL);
    for (size_t i = 0; i + 1 < parts->len; i += 2) {
        Expr *left = operand;
        make_comparable(session, &left, (Expr **)&cast_parts->pdata[i], false);
        if (shared && !expr_equal(shared, left))
            return NULL;
        shared = left;
    }
    return shared;
}

Expr *choice(Session *session, Expr *operand, GPtrArray *parts)
{
    size_t branches = parts->len / 2;
    GPtrArray *results = list_new(session);
    for (size_t i = 0; i <= branches; i++)
        g_ptr_array_add(results, parts->pdata[MIN(2 * i + 1, parts->len - 1)]);
    const Type *type = unify(session, results);
    for (size_t i = 0; i <= branches; i++)
        parts->pdata[MIN(2 * i + 1, parts->len - 1)] = results->pdata[i];

    GPtrArray *cast_parts = list_new(session);
    Expr *shared = operand && operand->kind != EXPR_COLUMN
                       ? shared_operand(session, operand, parts, cast_parts)
                       : NULL;
    const char *sql = repeated_sql(session, shared ? "CASE $" : "CASE", " WHEN $ THEN $", branches,
                                   " ELSE $ END");
    if (shared) {
        g_ptr_array_insert(cast_parts, 0, shared);
        return EXPR_OF_LIST(session, (.type = type, .sql = sql), cast_parts);
    }
    for (size_t i = 0; i < 2 * branches; i += 2)
        parts->pdata[i] = operand ? comparison(session, operand, EQUAL, parts->pdata[i])
                                  : as_condition(session, parts->pdata[i]);
    return EXPR_OF_LIST(session, (.type = type, .sql = sql, .function = &function_case), parts);
}

Expr *first_not_null(Session *session, GPtrArray *exprs)
{
    const Type *type = unify(session, exprs);
    if (exprs->len == 1)
        return exprs->pdata[0];
    return EXPR_OF_LIST(
        session, (.type = type, .sql = "coalesce($*)", .function = &function_coalesce), exprs);
}

static Expr *calculation(Session *session, const Type *type, Expr *left, char operation,
                         Expr *right)
{
    return EXPR(session, (.type = type, .function = &function_arithmetic, .option = operation),
                left, right);
}

static Expr *at_scale(Session *session, Expr *expr, int scale)
{
    if (type_scale(expr->type) == scale)
        return expr;
    return cast_to(session, expr, type_decimal(session, WEIR_MAX_PRECISION, scale), CAST_EXACT);
}

static Expr *decimal_arithmetic(Session *session, Expr *left, char operation, Expr *right)
{
    const Type *a = decimal_holding(session, left), *b = decimal_holding(session, right);
    if (operation == '*' && a->scale + b->scale > WEIR_MAX_PRECISION) {
        session_fail(session,
                     "decimal overflow: a product would have %d digits after the point; "
                     "round or CAST an operand",
                     a->scale + b->scale);
        return failed(session);
    }
    if (operation == '*')
        return calculation(session,
                           type_decimal(session, a->precision + b->precision, a->scale + b->scale),
                           left, operation, right);
    const Type *both = common_type(session, a, b);
    const Type *type = type_decimal(session, both->precision + (operation != '%'),
                                    operation == 'd' ? 0 : both->scale);
    return calculation(session, type, at_scale(session, left, both->scale), operation,
                       at_scale(session, right, both->scale));
}

/* NULL unless it adds days to a date, or counts those between two. */
static Expr *date_arithmetic(Session *session, Expr *left, char operation, Expr *right)
{
    if (operation == '+' && right->type->type == WEIR_DATE && type_is_integer(left->type))
        return calculation(session, &type_date, left, operation, right);
    left = operation == '-' ? adapt_literal(session, left, right->type) : left;
    if (left->type->type != WEIR_DATE || (operation != '+' && operation != '-'))
        return NULL;
    if (type_is_integer(right->type))
        return calculation(session, &type_date, left, operation, right);
    right = adapt_literal(session, right, left->type);
    return operation == '-' && right->type->type == WEIR_DATE
               ? calculation(session, &type_integer, left, operation, right)
               : NULL;
}

Expr *arithmetic(Session *session, Expr *left, char operation, Expr *right)
{
    Expr *on_dates = date_arithmetic(session, left, operation, right);
    if (on_dates)
        return on_dates;
    left = as_number(session, left);
    right = as_number(session, right);
    bool wide = type_is_wide(left->type) || type_is_wide(right->type);
    if (wide && operation != '/') {
        left = adapt_literal(session, left, right->type);
        right = adapt_literal(session, right, left->type);
    }
    bool dynamic = type_is_dynamic(left->type) || type_is_dynamic(right->type);
    if (operation == '/' || type_is_float(left->type) || type_is_float(right->type) ||
        (wide && dynamic))
        return calculation(session, operation == 'd' ? &type_integer : &type_real,
                           as_real(session, left), operation, as_real(session, right));
    if (wide)
        return decimal_arithmetic(session, left, operation, right);
    return calculation(session, dynamic && operation != 'd' ? &type_dynamic : &type_integer, left,
                       operation, right);
}

Expr *concatenation(Session *session, GPtrArray *parts)
{
    cast_arguments(session, parts, "t");
    return EXPR_OF_LIST(session,
                        (.type = &type_text, .function = &function_concatenate,
                         .sql = repeated_sql(session, "($", " || $", parts->len - 1, ")")),
                        parts);
}

/* As in SQLite, INT and REAL have 64 bits. */
static const Type *parse_cast_type(Session *session, const char *written, const Type *from)
{
    static const char *const integers[] = {"int", "integer", "signed", NULL};
    static const char *const reals[] = {"real", "float", NULL};
    if (g_strv_contains(integers, written))
        return &type_integer;
    if (g_strv_contains(reals, written))
        return &type_real;
    Type *type = NEW(session, Type);
    if (!weir_field_parse_type(type, written, session_error(session)))
        return &type_null;
    if (type->type > WEIR_DATE && type_is_temporal(type) && !strchr(written, '('))
        type->unit = type_is_temporal(from) ? MAX(from->unit, WEIR_MICROS) : WEIR_MICROS;
    return type->type == WEIR_JSON && from->type == WEIR_JSON ? from : type;
}

Expr *explicit_cast(Session *session, Expr *expr, const char *written_type, CastMode mode)
{
    if (!g_str_equal(written_type, "numeric") && !g_str_equal(written_type, "decimal")) {
        const Type *type = parse_cast_type(session, written_type, expr->type);
        return cast_to(session, type_is_wide(type) ? adapt_literal(session, expr, type) : expr,
                       type, mode);
    }
    if (mode != CAST_TRY || type_is_number(expr->type))
        return as_number(session, expr);
    GPtrArray *parts =
        pair_of(session,
                negation(session, comparison(session, cast_to(session, expr, &type_real, mode),
                                             EQUAL | NULLS_EQUAL, expr_null(session))),
                as_number(session, expr));
    g_ptr_array_add(parts, expr_null(session));
    return choice(session, NULL, parts);
}
