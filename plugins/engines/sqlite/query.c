#include "query.h"

static Expr *copy_of(Session *session, const Expr *model)
{
    Expr *expr = NEW(session, Expr);
    *expr = *model;
    expr->id = ++session->last_id;
    return expr;
}

Expr *expr_constant(Session *session, const Type *type, Value value)
{
    if (value.kind >= VALUE_TEXT) {
        char *bytes = session_allocate(session, value.text.size + 1);
        value.text.data = memcpy(bytes, value.text.data, value.text.size);
    }
    return copy_of(session, &(Expr){.kind = EXPR_CONSTANT, .type = type, .value = value});
}

Expr *expr_null(Session *session)
{
    return expr_constant(session, &type_null, (Value){VALUE_NULL});
}

Expr *expr_column(Session *session, Item *item, size_t column, const Type *type)
{
    return copy_of(
        session,
        &(Expr){.kind = EXPR_COLUMN, .type = type, .varies = true, .item = item, .column = column});
}

Expr *expr_new(Session *session, const Expr *model, Expr *const *arguments, size_t count)
{
    Expr *expr = copy_of(session, model);
    expr->arguments = session_allocate(session, count * sizeof(Expr *));
    expr->count = count;
    expr->has_query = expr->query != NULL;
    expr->varies |=
        expr->kind > EXPR_CALL || expr->is_volatile || (expr->query && expr->query->correlated);
    for (size_t i = 0; i < count; i++) {
        expr->arguments[i] = arguments[i];
        expr->varies |= arguments[i]->varies;
        expr->is_volatile |= arguments[i]->is_volatile;
        expr->has_query |= arguments[i]->has_query;
    }
    return expr;
}

bool expr_equal(const Expr *a, const Expr *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->item != b->item || a->column != b->column ||
        a->count != b->count || a->function != b->function || a->aggregate != b->aggregate ||
        a->option != b->option || a->distinct != b->distinct || a->block != b->block ||
        a->query != b->query || a->routine != b->routine || a->value.kind != b->value.kind ||
        g_strcmp0(a->sql, b->sql) || !weir_field_same_type(a->type, b->type))
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (!expr_equal(a->arguments[i], b->arguments[i]))
            return false;
    }
    return a->value.kind == VALUE_NULL || value_compare(&a->value, &b->value) == 0;
}

size_t place_in(GPtrArray *exprs, Expr *expr)
{
    FOR_EACH (Expr, other, exprs) {
        if (expr_equal(other, expr))
            return other_index;
    }
    g_ptr_array_add(exprs, expr);
    return exprs->len - 1;
}

static void rewrite_if_correlated(Session *session, Query *query, ExprChange change, void *data)
{
    if (!query || !query->correlated)
        return;
    FOR_EACH (Block, block, query->blocks) {
        FOR_EACH (Item, item, block->items) {
            rewrite_if_correlated(session, item->source->query, change, data);
            if (item->source->arguments)
                list_rewrite(session, item->source->arguments, change, data);
            list_rewrite(session, item->on, change, data);
            list_rewrite(session, item->after, change, data);
        }
        list_rewrite(session, block->where, change, data);
        list_rewrite(session, block->groups, change, data);
        list_rewrite(session, block->having, change, data);
        list_rewrite(session, block->outputs, change, data);
    }
}

Expr *expr_rewrite(Session *session, Expr *expr, ExprChange change, void *data)
{
    Expr *result = change(expr, data);
    if (result)
        return result;
    result = expr;
    for (size_t i = 0; i < expr->count; i++) {
        Expr *argument = expr_rewrite(session, expr->arguments[i], change, data);
        if (argument == expr->arguments[i])
            continue;
        if (result == expr)
            result = expr_new(session, expr, expr->arguments, expr->count);
        result->arguments[i] = argument;
        result->varies |= argument->varies;
    }
    rewrite_if_correlated(session, expr->query, change, data);
    return result;
}

void list_rewrite(Session *session, GPtrArray *exprs, ExprChange change, void *data)
{
    for (size_t i = 0; i < exprs->len; i++)
        exprs->pdata[i] = expr_rewrite(session, exprs->pdata[i], change, data);
}

GPtrArray *types_of(Session *session, GPtrArray *exprs)
{
    GPtrArray *types = list_new(session);
    FOR_EACH (Expr, expr, exprs)
        g_ptr_array_add(types, (Type *)expr->type);
    return types;
}

Query *query_new(Session *session)
{
    Query *query = NEW(session, Query);
    *query = (Query){.id = ++session->last_id,
                     .blocks = list_new(session),
                     .names = list_new(session),
                     .order = list_new(session)};
    return query;
}

Block *block_new(Session *session, Query *query)
{
    Block *block = NEW(session, Block);
    *block = (Block){.query = query,
                     .items = list_new(session),
                     .where = list_new(session),
                     .groups = list_new(session),
                     .having = list_new(session),
                     .outputs = list_new(session)};
    if (query)
        g_ptr_array_add(query->blocks, block);
    return block;
}

Item *item_new(Session *session, Block *block, Source *source)
{
    Item *item = NEW(session, Item);
    *item = (Item){.id = ++session->last_id,
                   .source = source,
                   .block = block,
                   .on = list_new(session),
                   .filters = list_new(session),
                   .after = list_new(session)};
    if (block)
        g_ptr_array_add(block->items, item);
    return item;
}

Source *source_of_query(Session *session, Query *query)
{
    Source *source = NEW(session, Source);
    *source = (Source){.query = query, .width = query->names->len};
    return source;
}

Query *query_around(Session *session, Query *query)
{
    Query *around = query_new(session);
    Block *block = block_new(session, around);
    Item *item = item_new(session, block, source_of_query(session, query));
    around->correlated = query->correlated;
    g_ptr_array_extend(around->names, query->names, NULL, NULL);
    for (size_t i = 0; i < query->names->len; i++)
        g_ptr_array_add(block->outputs,
                        expr_column(session, item, i, query_output(query, i)->type));
    return around;
}
