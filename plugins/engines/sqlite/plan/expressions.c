#include "plan/plan.h"

/* Whether weir can compute it, and it cannot fail. */
static bool is_safe(const Expr *expr)
{
    if (expr->kind < EXPR_CALL)
        return true;
    for (size_t i = 0; i < expr->count; i++) {
        if (!is_safe(expr->arguments[i]))
            return false;
    }
    bool gives_real = expr->type->type == WEIR_FLOAT64;
    if (expr->function == &function_cast)
        return expr->option == CAST_TRY || (gives_real && expr->option == CAST_ROUNDED &&
                                            type_is_number(expr->arguments[0]->type));
    return expr->function && (expr->function->flags & FUNCTION_SAFE ||
                              (expr->function == &function_arithmetic && gives_real));
}

/* Weir computes every argument for every row, where SQLite computes only those that it needs. */
static bool runs_on_columns(const Session *session, const Expr *expr)
{
    if (!expr->function || !session_uses(session, VECTORS))
        return false;
    for (size_t i = 1; expr->function->flags & FUNCTION_LAZY && i < expr->count; i++) {
        if (!is_safe(expr->arguments[i]))
            return false;
    }
    return true;
}

void compile_expression(Session *session, Expr *expr)
{
    if (expr->kind < EXPR_CALL || expr->statement)
        return;
    if (expr->query)
        plan_subquery(session, expr);
    if (!runs_on_columns(session, expr)) {
        expr->statement = statement_over_frame(session, expr);
        return;
    }

    for (size_t i = 0; i < expr->count; i++)
        compile_expression(session, expr->arguments[i]);
}

void compile_expressions(Session *session, GPtrArray *exprs)
{
    FOR_EACH (Expr, expr, exprs)
        compile_expression(session, expr);
}

GPtrArray *compile_conditions(Session *session, GPtrArray *conditions)
{
    GPtrArray *cheap = list_new(session), *rest = list_new(session);
    FOR_EACH (Expr, condition, conditions) {
        /* SQLite's AND and OR stop at the part that settles them only where it needs a condition.
         */
        if (condition->kind == EXPR_CALL && !condition->query &&
            !runs_on_columns(session, condition))
            condition = EXPR(session, (.type = &type_bool, .sql = "CASE WHEN $ THEN 1 ELSE 0 END"),
                             condition);
        compile_expression(session, condition);
        g_ptr_array_add(is_safe(condition) ? cheap : rest, condition);
    }
    g_ptr_array_extend(cheap, rest, NULL, NULL);
    return cheap;
}
