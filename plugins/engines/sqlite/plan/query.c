#include "plan/plan.h"

bool runs_whole_in_sqlite(const Session *session, const Query *query)
{
    /* SQLite's DISTINCT gives each row as it is first seen, and so can stop at the limit. */
    const Block *block = first_block(query);
    bool stops_early = block->distinct && !block->aggregated && query->limit && !query->order->len;
    return query->recursive || stops_early || !session_uses(session, SORTING);
}

static bool fits_pipeline(const Session *session, const Block *block)
{
    FOR_EACH (Item, item, block->items) {
        if (!stands_alone(item) || item->join & JOIN_RIGHT)
            return false;
    }
    return !block->aggregated && !block->windowed && session_uses(session, PIPELINES);
}

static void compile_ranges(Session *session, GPtrArray *ranges)
{
    FOR_EACH (Range, range, ranges) {
        for (const RangeEnd *bound = range->ends; bound < range->ends + RANGE_ENDS; bound++) {
            if (bound->own) {
                compile_expression(session, bound->own);
                compile_expression(session, bound->sought);
            }
        }
    }
}

Relation *plan_rows(Session *session, Block *block, GPtrArray *outputs)
{
    plan_joins(session, block);
    if (!fits_pipeline(session, block))
        return statement_rows_new(session, statement_of_block(session, block, outputs),
                                  types_of(session, outputs));
    Item *first = block->items->len ? block->items->pdata[0] : NULL;
    GPtrArray *conditions = block->where, *joined = list_new(session);
    Relation *input = first ? plan_source(session, first) : single_row_new(session);
    FOR_EACH (Item, item, block->items) {
        if (item == first) {
            g_ptr_array_extend(conditions, item->filters, NULL, NULL);
            g_ptr_array_extend(conditions, item->on, NULL, NULL);
            continue;
        }
        item_store(session, item);
        item->on = compile_conditions(session, item->on);
        item->after = compile_conditions(session, item->after);
        if (item->sought_key)
            compile_expression(session, item->sought_key);
        if (item->ranges)
            compile_ranges(session, item->ranges);
        g_ptr_array_add(joined, item);
    }
    compile_expressions(session, outputs);
    return pipeline_new(input, first, compile_conditions(session, conditions), joined, outputs);
}

static GPtrArray *used_outputs(Session *session, const Block *block)
{
    GPtrArray *outputs = list_new(session);
    FOR_EACH (Expr, output, block->outputs) {
        if (block->query->used[output_index])
            g_ptr_array_add(outputs, output);
    }
    return outputs;
}

static Relation *plan_block(Session *session, Block *block)
{
    GPtrArray *outputs = used_outputs(session, block);
    Relation *rows = block->aggregated && session_uses(session, HASH_AGGREGATE)
                         ? plan_grouping(session, block, outputs)
                         : NULL;
    rows = rows ? rows : plan_rows(session, block, outputs);
    const Query *query = block->query;
    return block->distinct ? plan_distinct(rows, outputs, query->names->len, !query->order->len)
                           : rows;
}

static Relation *plan_compound(Session *session, Query *query)
{
    GPtrArray *models = used_outputs(session, first_block(query)), *parts = list_new(session);
    FOR_EACH (Block, block, query->blocks) {
        Relation *rows = plan_block(session, block);
        const Block *next =
            block_index + 1 < query->blocks->len ? query->blocks->pdata[block_index + 1] : NULL;
        if (block->compound > UNION) {
            rows = plan_intersect_or_except(concatenation_new(session, parts), block->compound,
                                            rows, models);
            parts = list_new(session);
        }
        g_ptr_array_add(parts, rows);
        if (block->compound == UNION && (!next || next->compound == UNION_ALL))
            parts = list_of(session, plan_distinct(concatenation_new(session, parts), models,
                                                   models->len, false));
    }
    return concatenation_new(session, parts);
}

static size_t used_before(const Query *query, size_t output)
{
    size_t count = 0;
    for (size_t i = 0; i < output; i++)
        count += query->used[i];
    return count;
}

static Relation *plan_order(Session *session, const Query *query, Relation *input)
{
    Item *item = item_over(input);
    GPtrArray *columns = item_columns(session, item), *orders = list_new(session);
    FOR_EACH (Order, written, query->order) {
        Order *order = NEW(session, Order);
        *order = *written;
        Expr *column = columns->pdata[used_before(query, written->output)];
        order->output = columns->len;
        g_ptr_array_add(columns, sort_key(session, column, order->collation));
        g_ptr_array_add(orders, order);
    }
    return sort_new(project(item, NULL, columns), orders, used_before(query, query->names->len));
}

Relation *plan_query(Session *session, Query *query)
{
    if (runs_whole_in_sqlite(session, query)) {
        GPtrArray *types = types_of(session, first_block(query)->outputs);
        g_ptr_array_set_size(types, (int)query->names->len);
        return statement_rows_new(session, statement_of_query(session, query), types);
    }
    Relation *relation = plan_compound(session, query);
    if (query->order->len)
        relation = plan_order(session, query, relation);
    if (!query->limit)
        return relation;
    compile_expression(session, query->limit);
    if (query->offset)
        compile_expression(session, query->offset);
    return limit_new(relation, query->limit, query->offset);
}

Relation *plan_result(Session *session, Query *query)
{
    use_whole_query(session, query);
    return plan_query(session, query);
}
