#include "bind/binder.h"

GPtrArray *bind_each(Scope *scope, GPtrArray *nodes)
{
    GPtrArray *exprs = list_new(scope->session);
    FOR_EACH (Node, node, nodes)
        g_ptr_array_add(exprs, bind_expression(scope, node));
    return exprs;
}

static int outcomes_of(const char *operator)
{
    if (g_str_equal(operator, "is"))
        return EQUAL | NULLS_EQUAL;
    if (operator[strspn(operator, "<=>")] || operator[0] == operator[1])
        return 0;
    return (strchr(operator, '<') ? LESS : 0) | (strchr(operator, '=') ? EQUAL : 0) |
           (strchr(operator, '>') ? GREATER : 0);
}

static Expr *opposite(Session *session, Expr *operand)
{
    operand = as_number(session, operand);
    /* Subtracting from zero would lose the sign of a zero. */
    return type_is_float(operand->type)
               ? arithmetic(session, integer_constant(session, -1), '*', operand)
               : arithmetic(session, integer_constant(session, 0), '-', operand);
}

static Expr *bind_operator(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    const char *name = node->text;
    if (outcomes_of(name))
        return bind_comparison(scope, node, outcomes_of(name));
    if (g_str_equal(name, "between"))
        return bind_between(scope, node);
    GPtrArray *operands = bind_each(scope, node->children);
    if (g_str_equal(name, "and") || g_str_equal(name, "or"))
        return connect(session, g_str_equal(name, "or"), operands);
    if (g_str_equal(name, "not"))
        return negation(session, operands->pdata[0]);
    if (g_str_equal(name, "negate"))
        return opposite(session, operands->pdata[0]);
    if (g_str_equal(name, "||"))
        return concatenation(session, operands);
    bool is_path = g_str_has_prefix(name, "->");
    if (!is_path && strchr("+-*/%d", name[0]))
        return arithmetic(session, operands->pdata[0], name[0], operands->pdata[1]);
    Expr *member = is_path ? json_member(session, operands->pdata[0], operands->pdata[1],
                                         name[2] ? JSON_DOUBLE_ARROW : JSON_ARROW)
                           : NULL;
    if (member)
        return member;
    cast_arguments(session, operands, is_path ? "Ja" : "i");
    const Type *type = !is_path ? &type_integer : name[2] ? &type_dynamic : &type_json;
    const char *sql = operands->len == 1 ? "(~$)" : session_printf(session, "($ %s $)", name);
    return EXPR_OF_LIST(session, (.type = type, .sql = sql), operands);
}

static Expr *bind_collate(Scope *scope, const Node *node)
{
    static const char *const names[] = {
        [COLLATE_BINARY] = "BINARY", [COLLATE_NOCASE] = "NOCASE", [COLLATE_RTRIM] = "RTRIM"};
    Expr *expr = bind_expression(scope, node->children->pdata[0]);
    expr = expr_new(scope->session, expr, expr->arguments, expr->count);
    for (expr->collation = COLLATE_RTRIM; expr->collation; expr->collation--) {
        if (g_ascii_strcasecmp(node->text, names[expr->collation]) == 0)
            return expr;
    }
    session_fail(scope->session, "no such collation: %s; there are BINARY, NOCASE and RTRIM",
                 node->text);
    return expr;
}

static Expr *bind_case(Scope *scope, const Node *node)
{
    GPtrArray *parts = bind_each(scope, node->children);
    Expr *operand = node->kind == NODE_CASE_OF ? g_ptr_array_steal_index(parts, 0) : NULL;
    return choice(scope->session, operand, parts);
}

static Expr *bind_node(Scope *scope, const Node *node)
{
    Session *session = scope->session;
    switch (node->kind) {
    case NODE_NAME:
        return bind_name(scope, node, NULL);
    case NODE_OPERATOR:
        return bind_operator(scope, node);
    case NODE_CALL:
        return bind_call(scope, node);
    case NODE_CAST:
    case NODE_TRY_CAST:
        return explicit_cast(session, bind_expression(scope, node->children->pdata[0]), node->text,
                             node->kind == NODE_CAST ? CAST_ROUNDED : CAST_TRY);
    case NODE_COLLATE:
        return bind_collate(scope, node);
    case NODE_CASE:
    case NODE_CASE_OF:
        return bind_case(scope, node);
    case NODE_IN:
        return bind_in(scope, node);
    case NODE_SUBQUERY:
        return bind_scalar_subquery(scope, node, 0, NULL);
    case NODE_EXISTS:
        return bind_exists(scope, node);
    case NODE_STAR:
    case NODE_ROW:
        session_fail(session, "%s cannot stand where one value is needed",
                     node->kind == NODE_STAR ? "*" : "a row of values");
        return failed(session);
    default:
        return bind_literal(scope, node);
    }
}

Expr *bind_expression(Scope *scope, const Node *node)
{
    if (++scope->catalog->depth > 2 * WEIR_MAX_NESTING)
        session_fail(scope->session, "the query is nested too deeply");
    Expr *expr = scope->session->error ? failed(scope->session) : bind_node(scope, node);
    scope->catalog->depth--;
    return expr;
}
