/* Subqueries in expressions. SQLite runs one that is correlated; any other is run once, and its
 * rows are kept. */
#include "bind/binder.h"

static Expr *of_first_row(Session *session, Query *query, const Type *type, const char *sql,
                          const Function *function)
{
    if (!query->limit && !query->correlated)
        query->limit = integer_constant(session, 1);
    Expr model = {.kind = EXPR_CALL, .type = type, .query = query};
    if (query->correlated)
        model.sql = sql;
    else
        model.function = function;
    return expr_new(session, &model, NULL, 0);
}

static bool check_width(Session *session, const Query *query, size_t width)
{
    if (query->names->len != width)
        session_fail(session, "a subquery gives %u columns where %zu %s needed", query->names->len,
                     width, width == 1 ? "is" : "are");
    return !session->error;
}

/* Makes the expression the only column of a query that has just one block. */
static void keep_only(Query *query, Expr *output)
{
    g_ptr_array_set_size(query->names, 1);
    g_ptr_array_set_size(first_block(query)->outputs, 1);
    query->names->pdata[0] = "value";
    first_block(query)->outputs->pdata[0] = output;
}

Expr *bind_scalar_subquery(Scope *scope, const Node *node, size_t column, size_t *width)
{
    Session *session = scope->session;
    Query *query = bind_select(scope, node->select);
    if (!check_width(session, query, width ? MAX(query->names->len, 1) : 1))
        return failed(session);
    if (width && (*width = query->names->len) > 1) {
        query = query_around(session, query);
        keep_only(query, query_output(query, column));
    }
    return of_first_row(session, query, query_output(query, 0)->type, "(#)", &function_first_row);
}

Expr *bind_exists(Scope *scope, const Node *node)
{
    Query *query = bind_select(scope, node->select);
    const Block *block = first_block(query);
    if (query->blocks->len == 1 && !block->aggregated && !block->distinct) {
        g_ptr_array_set_size(query->order, 0);
        keep_only(query, integer_constant(scope->session, 1));
    }
    return of_first_row(scope->session, query, &type_bool, "EXISTS (#)", &function_any_row);
}

Expr *bind_in_subquery(Scope *scope, GPtrArray *operands, const Select *select)
{
    Session *session = scope->session;
    Query *query = bind_select(scope, select);
    if (!check_width(session, query, operands->len))
        return failed(session);
    query = query_around(session, query);
    for (size_t i = 0; i < operands->len; i++)
        make_comparable(session, (Expr **)&operands->pdata[i],
                        (Expr **)&first_block(query)->outputs->pdata[i], false);
    if (query->correlated)
        return EXPR_OF_LIST(session, (.type = &type_bool, .query = query, .sql = "(($*) IN (#))"),
                            operands);
    return EXPR_OF_LIST(
        session, (.type = &type_bool, .query = query, .function = &function_among_rows), operands);
}
