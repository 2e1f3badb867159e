/* The relations of what a FROM clause names. */
#include "plan/plan.h"

bool stands_alone(const Item *item)
{
    const Source *source = item->source;
    return !source->function && !source->recursion && !(source->query && source->query->correlated);
}

static void assign_slots(Session *session, Source *source)
{
    if (source->slots || !source->used)
        return;
    source->slots = session_allocate(session, source->width * sizeof(size_t));
    for (size_t i = 0, next = 0; i < source->width; next += source->used[i++])
        source->slots[i] = next;
}

static Expr *output_for_column(Expr *expr, void *block)
{
    return expr->item ? ((Block *)block)->outputs->pdata[expr->column] : NULL;
}

/* Repeats simple filters inside the subquery, from where they can reach its tables. */
static void push_into_query(Session *session, Query *query, GPtrArray *filters)
{
    if (query->limit || query->recursive)
        return;
    FOR_EACH (Block, block, query->blocks) {
        if (block->aggregated || block->windowed || block->distinct || block->compound != UNION_ALL)
            return;
    }
    FOR_EACH (Block, block, query->blocks) {
        FOR_EACH (Expr, filter, filters) {
            Expr *inner = is_predicate(filter)
                              ? expr_rewrite(session, filter, output_for_column, block)
                              : NULL;
            if (inner && is_predicate(inner))
                g_ptr_array_add(block->where, inner);
        }
    }
}

/* Reading a large file again costs less than keeping it. */
static bool is_read_again(const Session *session, Source *source)
{
    return source->table &&
           weir_table_size(source->table) > (int64_t)(weir_memory_limit(session->context) / 8);
}

Relation *plan_source(Session *session, Item *item)
{
    Source *source = item->source;
    assign_slots(session, source);
    if (source->relation)
        return source->relation;
    if (source->table && (source->uses == 1 || is_read_again(session, source)))
        return scan_new(session, source, item->filters);
    if (source->uses == 1)
        push_into_query(session, source->query, item->filters);
    source->relation = source->table ? scan_new(session, source, list_new(session))
                                     : plan_query(session, source->query);
    if (source->uses > 1)
        source->relation = store_rows_new(store_new(source->relation, false));
    return source->relation;
}

GPtrArray *item_columns(Session *session, Item *item)
{
    const Source *source = item->source;
    GPtrArray *columns = list_new(session);
    for (size_t i = 0; i < source->width; i++) {
        if (source->used && !source->used[i])
            continue;
        const Type *type = source->table ? &source->schema->fields[i]
                                         : source->relation->types->pdata[columns->len];
        g_ptr_array_add(columns, expr_column(session, item, i, type));
    }
    return columns;
}

static Relation *filtered(Relation *input, Item *item, GPtrArray *conditions, GPtrArray *outputs)
{
    Session *session = input->session;
    compile_expressions(session, outputs);
    return pipeline_new(input, item, compile_conditions(session, conditions), list_new(session),
                        outputs);
}

Relation *plan_item(Session *session, Item *item)
{
    Relation *input = plan_source(session, item);
    GPtrArray *outputs = item_columns(session, item);
    if (item->own_key)
        g_ptr_array_add(outputs, item->own_key);
    return filtered(input, item, item->filters, outputs);
}

Store *item_store(Session *session, Item *item)
{
    if (!item->store)
        item->store = store_new(plan_item(session, item), item->own_key != NULL);
    return item->store;
}

Item *item_over(Relation *relation)
{
    Source *source = NEW(relation->session, Source);
    *source = (Source){.width = relation->types->len, .uses = 1, .relation = relation};
    return item_new(relation->session, NULL, source);
}

Relation *project(Item *item, Expr *condition, GPtrArray *outputs)
{
    Relation *input = item->source->relation;
    return filtered(input, item,
                    condition ? list_of(input->session, condition) : list_new(input->session),
                    outputs);
}

void plan_subquery(Session *session, Expr *expr)
{
    Query *query = expr->query;
    if (query->correlated) {
        make_routine(session, expr);
        return;
    }
    if (!query->store) {
        Item *item = item_over(plan_query(session, query));
        if (expr->count)
            item->own_key = hash_of(session, item_columns(session, item), 0);
        query->store = item_store(session, item);
    }
    expr->store = query->store;
}
