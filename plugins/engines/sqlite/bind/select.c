#include "bind/binder.h"

/* A block with the names of its results. */
typedef struct {
    Scope *scope;
    GPtrArray *names;
} Bound;

static void bind_star(Bound *bound, const Node *star)
{
    Scope *scope = bound->scope;
    GPtrArray *tables = list_new(scope->session);
    bool found = false;
    FOR_EACH (Name, name, scope->names) {
        bool matches = star->qualifier
                           ? name->table && !g_ascii_strcasecmp(name->table, star->qualifier)
                           : !name->merged;
        if (name->table && (!tables->len || tables->pdata[tables->len - 1] != name->table))
            g_ptr_array_add(tables, (char *)name->table);
        found |= matches;
        if (matches && name->expr->item)
            name->expr->item->source->starred = true;
        if (matches && !name->hidden) {
            g_ptr_array_add(bound->names, (char *)name->name);
            g_ptr_array_add(scope->block->outputs, name->expr);
        }
    }
    if (star->qualifier && !found)
        session_fail_unknown(scope->session, "table", star->qualifier, tables);
    else if (!scope->block->items->len)
        session_fail(scope->session, "SELECT * needs a FROM");
}

static void bind_result(Bound *bound, const ResultTerm *result)
{
    Scope *scope = bound->scope;
    const char *name = result->written;
    if (result->node->kind == NODE_STAR) {
        bind_star(bound, result->node);
        return;
    }
    g_ptr_array_add(scope->block->outputs, result->node->kind == NODE_NAME
                                               ? bind_name(scope, result->node, &name)
                                               : bind_expression(scope, result->node));
    g_ptr_array_add(bound->names, (char *)(result->alias ? result->alias : name));
}

/* The result that a number stands for, or -1 if the node is no whole number. */
static ptrdiff_t result_numbered(const Bound *bound, const Node *node, const char *clause)
{
    int64_t number;
    if (node->kind != NODE_NUMBER ||
        !weir_parse_int64((WeirText){node->text, strlen(node->text)}, &number))
        return -1;
    if (number >= 1 && number <= bound->names->len)
        return number - 1;
    session_fail(bound->scope->session, "%s %s is out of range: the query has %u columns", clause,
                 node->text, bound->names->len);
    return -1;
}

static ptrdiff_t result_named(const Bound *bound, const Node *node)
{
    ptrdiff_t found = -1;
    FOR_EACH (char, name, bound->names) {
        if (node->kind != NODE_NAME || node->qualifier)
            break;
        if (g_str_equal(name, node->text))
            return name_index;
        if (found < 0 && g_ascii_strcasecmp(name, node->text) == 0)
            found = name_index;
    }
    return found;
}

static Expr *find_aggregate(Expr *expr, void *found)
{
    *(bool *)found |= expr->kind > EXPR_CALL;
    return expr->query ? expr : NULL;
}

static Expr *bind_group(Bound *bound, const Node *node)
{
    Scope *scope = bound->scope;
    ptrdiff_t result = result_numbered(bound, node, "GROUP BY");
    if (node->kind == NODE_NAME && !node->qualifier &&
        !scope_find(scope, 0, scope->names->len, NULL, node->text))
        result = result_named(bound, node);
    if (result < 0)
        return bind_expression(scope, node);
    Expr *key = scope->block->outputs->pdata[result];
    bool has_aggregate = false;
    expr_rewrite(scope->session, key, find_aggregate, &has_aggregate);
    if (has_aggregate)
        session_fail(scope->session, "GROUP BY %s names an aggregate or a window function",
                     node->text);
    return key;
}

static Bound *bind_block(Scope *outer, const SelectBlock *syntax)
{
    Session *session = outer->session;
    Bound *bound = NEW(session, Bound);
    Scope *scope = bound->scope = scope_new(outer, outer->query);
    Block *block = scope->block = block_new(session, scope->query);
    bound->names = list_new(session);
    scope->syntax = syntax;
    block->compound = syntax->compound;
    block->distinct = syntax->distinct;
    bind_from(scope, syntax->from);

    scope->no_aggregates = scope->no_windows = NULL;
    FOR_EACH (ResultTerm, result, syntax->results)
        bind_result(bound, result);
    scope->sees_aliases = true;
    scope->no_aggregates = scope->no_windows = "WHERE; use HAVING, or a subquery";
    if (syntax->where)
        add_conditions(block->where, as_condition(session, bind_expression(scope, syntax->where)));
    scope->no_aggregates = scope->no_windows = "GROUP BY";
    FOR_EACH (Node, node, syntax->groups)
        g_ptr_array_add(block->groups, bind_group(bound, node));
    scope->no_aggregates = NULL;
    scope->no_windows = "HAVING";
    if (syntax->having)
        add_conditions(block->having,
                       as_condition(session, bind_expression(scope, syntax->having)));
    block->aggregated |= syntax->groups->len > 0;
    if (syntax->having && !block->aggregated)
        session_fail(session, "HAVING needs GROUP BY or an aggregate; use WHERE");
    scope->no_aggregates = block->aggregated ? NULL : "the ORDER BY of a query without aggregates";
    scope->no_windows = NULL;
    return bound;
}

static size_t output_for(Scope *scope, Expr *expr)
{
    size_t output = place_in(scope->block->outputs, expr);
    if (output >= scope->query->names->len && scope->query->blocks->len > 1)
        session_fail(scope->session, "the ORDER BY of a compound select must name its columns");
    return output;
}

static void bind_order(GPtrArray *blocks, const SortTerm *term)
{
    Bound *first = blocks->pdata[0];
    Scope *scope = first->scope;
    Node *node = term->node->kind == NODE_COLLATE ? term->node->children->pdata[0] : term->node;
    ptrdiff_t result = result_numbered(first, node, "ORDER BY");
    FOR_EACH (Bound, bound, blocks)
        result = result < 0 ? result_named(bound, node) : result;
    Expr *key =
        result < 0 ? bind_expression(scope, term->node) : scope->block->outputs->pdata[result];
    Order *order = NEW(scope->session, Order);
    *order = (Order){result < 0 ? output_for(scope, key) : (size_t)result, key->collation,
                     term->descending, term->nulls_first};
    if (result >= 0 && node != term->node) {
        Node collate = *term->node;
        collate.children = list_of(scope->session, &(Node){NODE_NULL});
        order->collation = bind_expression(scope, &collate)->collation;
    }
    g_ptr_array_add(scope->query->order, order);
}

/* Gives each column one type in all blocks, which holds the assumed one too. */
static void unify_blocks(Session *session, Query *query, GPtrArray *assumed)
{
    for (size_t i = 0; i < query->names->len; i++) {
        GPtrArray *column = list_new(session);
        FOR_EACH (Block, block, query->blocks)
            g_ptr_array_add(column, block->outputs->pdata[i]);
        if (assumed)
            g_ptr_array_add(column, expr_column(session, NULL, i, assumed->pdata[i]));
        Collation collation = query_output(query, i)->collation;
        unify(session, column);
        FOR_EACH (Block, block, query->blocks)
            block->outputs->pdata[i] = column->pdata[block_index];
        query_output(query, i)->collation = collation;
    }
}

static void name_columns(Session *session, Query *query, GPtrArray *names,
                         const Definition *definition)
{
    bool declared = definition && definition->column_names->len;
    if (declared && definition->column_names->len != names->len)
        session_fail(session, "%s has %u names for %u columns", definition->name,
                     definition->column_names->len, names->len);
    g_ptr_array_extend(query->names, declared && !session->error ? definition->column_names : names,
                       NULL, NULL);
}

static Expr *bind_count(Scope *scope, const Node *node)
{
    return node ? cast_to(scope->session, bind_expression(scope, node), &type_integer, CAST_EXACT)
                : NULL;
}

static Query *bind_query(Scope *outer, const Select *select, Definition *definition)
{
    Session *session = outer->session;
    Query *query = query_new(session);
    Scope *scope = scope_new(outer, query);
    FOR_EACH (WithTerm, term, select->with) {
        Definition *table = NEW(session, Definition);
        *table =
            (Definition){term->name, term->column_names, .select = term->select, .scope = scope};
        g_ptr_array_add(scope->definitions, table);
    }
    if (definition)
        definition->binding = query;
    GPtrArray *blocks = list_new(session);
    FOR_EACH (SelectBlock, syntax, select->blocks) {
        Bound *bound = bind_block(scope, syntax);
        g_ptr_array_add(blocks, bound);
        if (syntax_index == 0)
            name_columns(session, query, bound->names, definition);
        if (bound->names->len != query->names->len)
            session_fail(session, "the parts of a compound select have %u and %u columns",
                         query->names->len, bound->names->len);
        if (session->error)
            return query;
        if (definition && !definition->types)
            definition->types = types_of(session, first_block(query)->outputs);
    }
    FOR_EACH (SortTerm, term, select->order)
        bind_order(blocks, term);
    query->limit = bind_count(scope, select->limit);
    query->offset = bind_count(scope, select->offset);
    if (blocks->len > 1 && !session->error)
        unify_blocks(session, query, query->recursive ? definition->types : NULL);
    return query;
}

Query *bind_select(Scope *outer, const Select *select)
{
    return bind_query(outer, select, NULL);
}

/* Widens the types that a recursive query was taken to have. Returns whether they held. */
static bool types_hold(Session *session, Definition *definition, const Query *query)
{
    bool hold = true;
    FOR_EACH (Type, assumed, definition->types) {
        const Type *type = query_output(query, assumed_index)->type;
        if (weir_field_same_type(type, assumed) && (type == &type_null) == (assumed == &type_null))
            continue;
        hold = false;
        if (type->type == WEIR_DECIMAL)
            type = type_decimal(session, WEIR_MAX_PRECISION, type->scale);
        definition->types->pdata[assumed_index] = (Type *)type;
    }
    return hold;
}

Source *bind_definition(Definition *definition)
{
    enum { MOST_WIDENINGS = 6, DEFINITION_DEPTH = 4 };
    if (definition->source)
        return definition->source;
    Session *session = definition->scope->session;
    Query *query;
    definition->types = NULL;
    definition->scope->catalog->depth += DEFINITION_DEPTH;
    if (definition->scope->catalog->depth > 2 * WEIR_MAX_NESTING)
        session_fail(session, "the query is nested too deeply");
    int widenings = 0;
    do {
        query = bind_query(definition->scope, definition->select, definition);
        if (++widenings > MOST_WIDENINGS)
            session_fail(session, "the columns of %s change their types with every step; CAST them",
                         definition->name);
    } while (query->recursive && !session->error && !types_hold(session, definition, query));
    definition->scope->catalog->depth -= DEFINITION_DEPTH;
    definition->binding = NULL;
    Source *source = source_of_query(session, query);
    definition->source = query->correlated ? NULL : source;
    return source;
}
