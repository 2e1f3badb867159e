/* Writes the SQL that SQLite runs. It holds nothing that the user wrote: tables, columns and weir's
 * functions go by number, and constants are bound. */
#include "plan/plan.h"

enum { DEEPEST = 10 };

typedef struct {
    Session *session;
    Statement *statement;
    GString *sql;
    GPtrArray *blocks; /* being written, outermost first */
    /* What the other blocks provide is a column of the frame, or else an argument of a routine. */
    Feed *frame;
    GPtrArray *arguments;
    bool is_volatile;
    int depth;
} Writer;

static void write_query(Writer *writer, Query *query, bool runs_once);
static void write_expression(Writer *writer, Expr *expr);

static void put(Writer *writer, const char *text)
{
    g_string_append(writer->sql, text);
}

static void write_parameter(Writer *writer, Expr *parameter)
{
    put(writer, "?");
    g_ptr_array_add(writer->statement->parameters, parameter);
}

static void write_outer_value(Writer *writer, Expr *expr)
{
    if (!writer->frame) {
        write_parameter(writer, expr_column(writer->session, NULL,
                                            place_in(writer->arguments, expr), expr->type));
        return;
    }
    size_t index = place_in(writer->frame->columns, expr);
    if (index == writer->frame->types->len)
        g_ptr_array_add(writer->frame->types, (Type *)expr->type);
    g_string_append_printf(writer->sql, "t%d.c%zu", writer->frame->id, index);
}

static void write_column(Writer *writer, const Expr *column)
{
    const Item *item = column->item;
    if (item->source->function)
        g_string_append_printf(writer->sql, "i%d.\"%s\"", item->id,
                               item->source->schema->fields[column->column].name);
    else
        g_string_append_printf(writer->sql, "i%d.c%zu", item->id, column_slot(column));
}

static void write_expressions(Writer *writer, Expr *const *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        put(writer, i ? ", " : "");
        write_expression(writer, exprs[i]);
    }
}

static void write_call(Writer *writer, Expr *expr)
{
    writer->is_volatile |= expr->is_volatile;
    size_t next = 0;
    for (const char *at = expr->sql ? expr->sql : "@($*)"; *at; at++) {
        if (*at == '$') {
            size_t count = at[1] == '*' ? expr->count - next : 1;
            at += at[1] == '*';
            write_expressions(writer, expr->arguments + next, count);
            next += count;
        } else if (*at == '@') {
            g_string_append_printf(writer->sql, "f%d", expr->id);
            g_ptr_array_add(writer->statement->calls, expr);
        } else if (*at == '#') {
            write_query(writer, expr->query, false);
        } else {
            g_string_append_c(writer->sql, *at);
        }
    }
}

static void write_expression(Writer *writer, Expr *expr)
{
    Block *block = expr->item ? expr->item->block : expr->block;
    if (expr->query)
        plan_subquery(writer->session, expr);
    /* SQLite's parser has a stack of 100, and every operator has become a call. */
    if (writer->depth >= DEEPEST && expr->kind == EXPR_CALL && !expr->routine) {
        expr = expr_new(writer->session, expr, expr->arguments, expr->count);
        make_routine(writer->session, expr);
    }
    writer->depth++;
    if (expr->kind == EXPR_CONSTANT)
        write_parameter(writer, expr);
    else if (expr->kind != EXPR_CALL && !g_ptr_array_find(writer->blocks, block, NULL))
        write_outer_value(writer, expr);
    else if (expr->kind == EXPR_COLUMN)
        write_column(writer, expr);
    else
        write_call(writer, expr);
    writer->depth--;
}

static void write_collation(Writer *writer, Collation collation)
{
    put(writer, collation == COLLATE_NOCASE  ? " COLLATE NOCASE"
                : collation == COLLATE_RTRIM ? " COLLATE RTRIM"
                                             : "");
}

/* `*joiner` goes before the first, and is then AND. */
static void write_conditions(Writer *writer, GPtrArray *conditions, const char **joiner)
{
    FOR_EACH (Expr, condition, conditions) {
        put(writer, *joiner);
        write_expression(writer, condition);
        *joiner = " AND ";
    }
}

static void write_match(Writer *writer, const Item *item, const char **joiner)
{
    if (item->sought_key) {
        g_string_append_printf(writer->sql, "%si%d.c%u = ", *joiner, item->id,
                               item->store->input->types->len - 1);
        write_expression(writer, item->sought_key);
        *joiner = " AND ";
    }
    if (item->sought_ends) {
        g_string_append_printf(writer->sql, "%si%d.sought = ", *joiner, item->id);
        write_expression(writer, item->sought_ends);
        *joiner = " AND ";
    }
    write_conditions(writer, item->on, joiner);
}

static Feed *add_feed(Writer *writer, Feed model)
{
    Feed *feed = NEW(writer->session, Feed);
    *feed = model;
    feed->id = ++writer->session->last_id;
    g_ptr_array_add(writer->statement->feeds, feed);
    return feed;
}

static void write_item(Writer *writer, Item *item, Relation *streamed)
{
    const Source *source = item->source;
    if (stands_alone(item)) {
        GPtrArray *types = (streamed ? streamed : item->store->input)->types;
        g_string_append_printf(writer->sql, "t%d",
                               add_feed(writer, (Feed){.types = types,
                                                       .store = item->store,
                                                       .searched = item->sought_ends ? item : NULL,
                                                       .streamed = streamed})
                                   ->id);
    } else if (source->recursion) {
        g_string_append_printf(writer->sql, "r%d", source->recursion->id);
    } else {
        g_string_append_printf(writer->sql, "%s(", source->function ? source->function : "");
        if (source->function)
            write_expressions(writer, (Expr **)source->arguments->pdata, source->arguments->len);
        else
            write_query(writer, source->query, false);
        put(writer, ")");
    }
    g_string_append_printf(writer->sql, " AS i%d", item->id);
}

/* SQLite keeps the order of a CROSS JOIN. */
static void write_from(Writer *writer, const Block *block, Relation *streamed)
{
    static const char *const joins[] = {" CROSS JOIN ", " LEFT JOIN ", " RIGHT JOIN ",
                                        " FULL JOIN "};
    FOR_EACH (Item, item, block->items) {
        put(writer, item_index ? joins[item->join] : " FROM ");
        write_item(writer, item, item_index ? NULL : streamed);
        if (item_index)
            write_match(writer, item, &(const char *){" ON "});
    }
    const char *joiner = " WHERE ";
    FOR_EACH (Item, item, block->items) {
        if (item_index == 0)
            write_match(writer, item, &joiner);
        write_conditions(writer, item->after, &joiner);
    }
    write_conditions(writer, block->where, &joiner);
}

static void pack_sought_ends(Session *session, Item *item)
{
    if (!item->ranges || item->sought_ends || item->ranges->len * RANGE_ENDS > MOST_ARGUMENTS)
        return;
    GPtrArray *sought = list_new(session);
    FOR_EACH (Range, range, item->ranges) {
        for (const RangeEnd *end = range->ends; end < range->ends + RANGE_ENDS; end++) {
            if (end->own) {
                compile_expression(session, end->own);
                g_ptr_array_add(sought, end->sought);
            }
        }
    }
    item->sought_ends =
        EXPR_OF_LIST(session, (.type = &type_binary, .function = &function_pack), sought);
    make_routine(session, item->sought_ends);
    item->sought_ends->function = &function_try_routine;
}

/* Returns the first item's relation, if that can be streamed. */
static Relation *plan_items(Session *session, Block *block, bool runs_once)
{
    Relation *streamed = NULL;
    plan_joins(session, block);
    FOR_EACH (Item, item, block->items) {
        if (stands_alone(item) && item_index == 0 && runs_once)
            streamed = plan_item(session, item);
        else if (stands_alone(item))
            item_store(session, item);
        if (item->store)
            pack_sought_ends(session, item);
    }
    return streamed;
}

static void write_block(Writer *writer, Block *block, Expr *const *outputs, size_t count,
                        bool distinct, bool runs_once)
{
    Relation *streamed = plan_items(writer->session, block, runs_once);
    g_ptr_array_add(writer->blocks, block);
    put(writer, distinct ? "SELECT DISTINCT " : "SELECT ");
    for (size_t i = 0; i < count; i++) {
        put(writer, i ? ", " : "");
        write_expression(writer, outputs[i]);
        write_collation(writer, outputs[i]->collation);
        g_string_append_printf(writer->sql, " AS c%zu", i);
    }
    put(writer, count ? "" : "NULL");
    write_from(writer, block, streamed);
    FOR_EACH (Expr, group, block->groups) {
        put(writer, group_index ? ", " : " GROUP BY ");
        write_expression(writer, group);
        write_collation(writer, group->collation);
    }
    write_conditions(writer, block->having, &(const char *){" HAVING "});
}

static void write_order_and_limit(Writer *writer, const Query *query)
{
    FOR_EACH (Order, order, query->order) {
        put(writer, order_index ? ", " : " ORDER BY ");
        if (order->output < query->names->len)
            g_string_append_printf(writer->sql, "%zu", order->output + 1);
        else
            write_expression(writer, query_output(query, order->output));
        write_collation(writer, order->collation);
        put(writer, order->descending ? " DESC" : "");
        if (order->nulls_first == order->descending)
            put(writer, order->nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    Expr *counts[] = {query->limit, query->offset};
    for (size_t i = 0; i < 2 && counts[i]; i++) {
        put(writer, i ? " OFFSET " : " LIMIT ");
        write_expression(writer, counts[i]);
    }
}

static void write_query(Writer *writer, Query *query, bool runs_once)
{
    static const char *const compounds[] = {" UNION ALL ", " UNION ", " INTERSECT ", " EXCEPT "};
    guint depth = writer->blocks->len;
    if (query->recursive)
        g_string_append_printf(writer->sql, "WITH RECURSIVE r%d AS (", query->id);
    FOR_EACH (Block, block, query->blocks) {
        put(writer, block_index ? compounds[block->compound] : "");
        write_block(writer, block, (Expr **)block->outputs->pdata, query->names->len,
                    block->distinct, runs_once && !block->recursive);
    }
    write_order_and_limit(writer, query);
    if (query->recursive)
        g_string_append_printf(writer->sql, ") SELECT * FROM r%d", query->id);
    g_ptr_array_set_size(writer->blocks, (int)depth);
}

static Writer writer_new(Session *session)
{
    Statement *statement = NEW(session, Statement);
    *statement = (Statement){NULL, list_new(session), list_new(session), list_new(session)};
    g_ptr_array_add(session->statements, statement);
    return (Writer){session, statement, g_string_new(NULL), list_new(session),
                    .arguments = list_new(session)};
}

static Statement *finish(Writer *writer)
{
    writer->statement->sql =
        session_keep(writer->session, g_string_free(writer->sql, false), g_free);
    weir_log(writer->session->context, "SQLite runs: %s", writer->statement->sql);
    return writer->statement;
}

Statement *statement_over_frame(Session *session, Expr *expr)
{
    Writer writer = writer_new(session);
    writer.frame =
        add_feed(&writer, (Feed){.types = list_new(session), .columns = list_new(session)});
    put(&writer, "SELECT ");
    write_expression(&writer, expr);
    g_string_append_printf(writer.sql, " FROM t%d", writer.frame->id);
    return finish(&writer);
}

void make_routine(Session *session, Expr *expr)
{
    Writer writer = writer_new(session);
    put(&writer, "SELECT ");
    write_call(&writer, expr_new(session, expr, expr->arguments, expr->count));
    *expr = *EXPR_OF_LIST(session,
                          (.type = expr->type, .collation = expr->collation, .varies = true,
                           .is_volatile = writer.is_volatile, .function = &function_routine,
                           .routine = finish(&writer)),
                          writer.arguments);
}

Statement *statement_of_block(Session *session, Block *block, GPtrArray *outputs)
{
    Writer writer = writer_new(session);
    write_block(&writer, block, (Expr **)outputs->pdata, outputs->len, false, true);
    return finish(&writer);
}

Statement *statement_of_query(Session *session, Query *query)
{
    Writer writer = writer_new(session);
    write_query(&writer, query, true);
    return finish(&writer);
}
