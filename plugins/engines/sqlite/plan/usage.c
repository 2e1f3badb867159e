#include "plan/plan.h"

static void use_query(Session *session, Query *query);
static void use_output(Session *session, Query *query, size_t index);

static Expr *use_expression(Expr *expr, void *session)
{
    Source *source = expr->item ? expr->item->source : NULL;
    if (source && source->query)
        use_output(session, source->query, expr->column);
    else if (source && source->table)
        source->used[expr->column] = true;
    if (!expr->query)
        return NULL;
    use_whole_query(session, expr->query);
    for (size_t i = 0; i < expr->count; i++)
        expr_rewrite(session, expr->arguments[i], use_expression, session);
    return expr;
}

static void use_output(Session *session, Query *query, size_t index)
{
    if (query->used[index])
        return;
    query->used[index] = true;
    FOR_EACH (Block, block, query->blocks)
        expr_rewrite(session, block->outputs->pdata[index], use_expression, session);
}

static void use_block(Session *session, Block *block)
{
    FOR_EACH (Item, item, block->items) {
        Source *source = item->source;
        if (source->uses++ == 0 && source->table)
            source->used = session_allocate(session, source->width);
        if (source->query) {
            use_query(session, source->query);
            source->used = source->query->used;
        }
        if (source->arguments)
            list_rewrite(session, source->arguments, use_expression, session);
        list_rewrite(session, item->on, use_expression, session);
    }
    list_rewrite(session, block->where, use_expression, session);
    list_rewrite(session, block->groups, use_expression, session);
    list_rewrite(session, block->having, use_expression, session);
}

/* Marks what decides its rows, whichever columns are wanted. */
static void use_query(Session *session, Query *query)
{
    if (query->used)
        return;
    size_t width = first_block(query)->outputs->len;
    query->used = session_allocate(session, width);
    bool needs_all = query->correlated || runs_whole_in_sqlite(session, query);
    FOR_EACH (Block, block, query->blocks) {
        use_block(session, block);
        needs_all |= block->distinct || block->aggregated || block->compound != UNION_ALL;
    }
    for (size_t i = 0; needs_all && i < width; i++)
        use_output(session, query, i);
    FOR_EACH (Order, order, query->order)
        use_output(session, query, order->output);
    if (query->limit)
        expr_rewrite(session, query->limit, use_expression, session);
    if (query->offset)
        expr_rewrite(session, query->offset, use_expression, session);
}

void use_whole_query(Session *session, Query *query)
{
    use_query(session, query);
    for (size_t i = 0; i < query->names->len; i++)
        use_output(session, query, i);
}

/* What may never end has to be streamed. */
#define UNKNOWN_SIZE (INT64_C(1) << 50)

static int64_t query_size(const Query *query)
{
    enum { ROW_BYTES = 100, ROWS_PER_GROUP = 16 };
    int64_t size = query->recursive ? UNKNOWN_SIZE : 1;
    FOR_EACH (Block, block, query->blocks) {
        FOR_EACH (Item, item, block->items) {
            int64_t input = source_size(item->source);
            size = MAX(size, !block->aggregated   ? input
                             : block->groups->len ? input / ROWS_PER_GROUP
                                                  : 1);
        }
    }
    const Value *limit = query->limit ? &query->limit->value : NULL;
    bool bounded = limit && limit->kind == VALUE_INTEGER && limit->integer >= 0 &&
                   limit->integer < size / ROW_BYTES;
    return bounded ? limit->integer * ROW_BYTES + 1 : size;
}

int64_t source_size(Source *source)
{
    if (!source->size)
        source->size = source->table   ? weir_table_size(source->table)
                       : source->query ? query_size(source->query)
                                       : 1;
    return source->size < 0 ? UNKNOWN_SIZE : source->size;
}
