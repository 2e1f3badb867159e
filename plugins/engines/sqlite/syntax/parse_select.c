#include "syntax/parser.h"

/* A subquery takes more stack in each stage than an operator does. */
enum { SELECT_DEPTH = 4 };

static void parse_from(Parser *parser, GPtrArray *terms);

static bool starts_clause(const Parser *parser)
{
    static const char *const words[] = {"NATURAL", "LEFT",  "RIGHT", "FULL",
                                        "INNER",   "CROSS", "OUTER", "INDEXED"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (next_is(parser, words[i]))
            return true;
    }
    return next_is(parser, "WINDOW") && is_name(parser->next + 1);
}

static const char *parse_alias(Parser *parser)
{
    if (accept(parser, "AS"))
        return parser->next->kind == TOKEN_WORD && !next_is(parser, "FROM") ? parser->next++->text
                                                                            : parse_name(parser);
    bool named = is_name(parser->next) || parser->next->kind == TOKEN_STRING;
    return named && !starts_clause(parser) ? parse_name(parser) : NULL;
}

/* Names in parentheses, if there are any. */
static GPtrArray *parse_names(Parser *parser)
{
    GPtrArray *names = list_new(parser->session);
    if (!accept(parser, "("))
        return names;
    do
        g_ptr_array_add(names, (char *)parse_name(parser));
    while (accept(parser, ","));
    expect(parser, ")");
    return names;
}

static bool starts_nested_select(Parser *parser)
{
    const SqlToken *token = parser->next;
    if (!sql_accept(&token, "(") || !starts_select(token))
        return starts_select(parser->next);
    for (int depth = 1; depth && token->kind != TOKEN_END; token++)
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
    return sql_token_is(token, "UNION") || sql_token_is(token, "INTERSECT") ||
           sql_token_is(token, "EXCEPT");
}

static FromTerm *parse_table(Parser *parser)
{
    FromTerm *term = NEW(parser->session, FromTerm);
    term->column_names = term->using = list_new(parser->session);
    if (accept(parser, "(")) {
        if (starts_nested_select(parser))
            term->select = parse_select(parser);
        else
            parse_from(parser, term->joined = list_new(parser->session));
        expect(parser, ")");
    } else if (!sql_accept_path(parser->session->context, &parser->next, &term->path)) {
        accept(parser, "main .");
        /* A file's stem may start with a digit. */
        term->name = parser->next->kind == TOKEN_NUMBER ? parser->next++->text : parse_name(parser);
        while (accept(parser, "."))
            term->name = session_printf(parser->session, "%s.%s", term->name, parse_name(parser));
        if (accept(parser, "(")) {
            parse_expressions(parser, term->arguments = list_new(parser->session));
            expect(parser, ")");
        }
    }
    return term;
}

/* Returns false if no further table follows. */
static bool parse_join(Parser *parser, JoinKind *kind, bool *natural)
{
    const SqlToken *first = parser->next;
    *natural = accept(parser, "NATURAL");
    *kind = accept(parser, "LEFT")    ? JOIN_LEFT
            : accept(parser, "RIGHT") ? JOIN_RIGHT
            : accept(parser, "FULL")  ? JOIN_FULL
                                      : JOIN_INNER;
    if (*kind != JOIN_INNER)
        accept(parser, "OUTER");
    else if (!accept(parser, "INNER"))
        accept(parser, "CROSS");
    if (parser->next == first)
        return accept(parser, ",") || accept(parser, "JOIN");
    expect(parser, "JOIN");
    return true;
}

static void parse_from(Parser *parser, GPtrArray *terms)
{
    JoinKind kind = JOIN_INNER;
    bool natural = false;
    parser_check_depth(parser, parser->depth += SELECT_DEPTH);
    do {
        FromTerm *term = parse_table(parser);
        term->join = kind;
        term->natural = natural;
        term->alias = parse_alias(parser);
        if (term->alias)
            term->column_names = parse_names(parser);
        accept(parser, "NOT INDEXED");
        if (terms->len && accept(parser, "ON"))
            term->on = parse_expression(parser);
        else if (terms->len && accept(parser, "USING"))
            term->using = parse_names(parser);
        g_ptr_array_add(terms, term);
    } while (parse_join(parser, &kind, &natural));
    parser->depth -= SELECT_DEPTH;
}

static SelectBlock *add_block(Parser *parser, Select *select, Compound compound)
{
    SelectBlock *block = NEW(parser->session, SelectBlock);
    block->compound = compound;
    block->results = list_new(parser->session);
    block->from = list_new(parser->session);
    block->groups = list_new(parser->session);
    block->windows = list_new(parser->session);
    g_ptr_array_add(select->blocks, block);
    return block;
}

static ResultTerm *add_result(Parser *parser, SelectBlock *block, Node *node)
{
    ResultTerm *result = NEW(parser->session, ResultTerm);
    result->node = node;
    g_ptr_array_add(block->results, result);
    return result;
}

static Select *select_new(Parser *parser)
{
    Select *select = NEW(parser->session, Select);
    select->with = list_new(parser->session);
    select->blocks = list_new(parser->session);
    select->order = list_new(parser->session);
    return select;
}

static void select_all_from(Parser *parser, SelectBlock *block, FromTerm *term)
{
    add_result(parser, block, node_new(parser, NODE_STAR, NULL));
    g_ptr_array_add(block->from, term);
}

Select *parse_table_as_select(Parser *parser)
{
    Select *select = select_new(parser);
    select_all_from(parser, add_block(parser, select, UNION_ALL), parse_table(parser));
    return select;
}

static void parse_values(Parser *parser, Select *select)
{
    do {
        SelectBlock *block = add_block(parser, select, UNION_ALL);
        expect(parser, "(");
        do {
            ResultTerm *result = add_result(parser, block, parse_expression(parser));
            result->alias = session_printf(parser->session, "column%u", block->results->len);
        } while (accept(parser, ","));
        expect(parser, ")");
    } while (accept(parser, ","));
}

static void parse_result(Parser *parser, SelectBlock *block)
{
    const SqlToken *first = parser->next;
    Node *node = accept(parser, "*") ? node_new(parser, NODE_STAR, NULL) : parse_expression(parser);
    ResultTerm *result = add_result(parser, block, node);
    WeirText written = sql_text_between(first, parser->next);
    result->written = session_printf(parser->session, "%.*s", (int)written.size, written.data);
    if (node->kind != NODE_STAR)
        result->alias = parse_alias(parser);
}

static void parse_clauses(Parser *parser, SelectBlock *block)
{
    expect(parser, "SELECT");
    block->distinct = !accept(parser, "ALL") && accept(parser, "DISTINCT");
    do
        parse_result(parser, block);
    while (accept(parser, ","));
    if (accept(parser, "FROM"))
        parse_from(parser, block->from);
    if (accept(parser, "WHERE"))
        block->where = parse_expression(parser);
    if (accept(parser, "GROUP BY"))
        parse_expressions(parser, block->groups);
    if (accept(parser, "HAVING"))
        block->having = parse_expression(parser);
    for (bool more = accept(parser, "WINDOW"); more; more = accept(parser, ",")) {
        const char *name = parse_name(parser);
        expect(parser, "AS");
        Window *window = parse_window(parser);
        window->name = name;
        g_ptr_array_add(block->windows, window);
    }
}

static void parse_block(Parser *parser, Select *select, Compound compound)
{
    if (next_is(parser, "(")) {
        select_all_from(parser, add_block(parser, select, compound), parse_table(parser));
    } else if (!accept(parser, "VALUES")) {
        parse_clauses(parser, add_block(parser, select, compound));
    } else if (compound == UNION_ALL) {
        parse_values(parser, select);
    } else {
        FromTerm *rows = NEW(parser->session, FromTerm);
        rows->column_names = rows->using = list_new(parser->session);
        parse_values(parser, rows->select = select_new(parser));
        select_all_from(parser, add_block(parser, select, compound), rows);
    }
}

static bool parse_compound(Parser *parser, Compound *compound)
{
    static const char *const words[] = {"UNION ALL", "UNION", "INTERSECT", "EXCEPT"};
    for (*compound = UNION_ALL; *compound <= EXCEPT; ++*compound) {
        if (accept(parser, words[*compound])) {
            accept(parser, "DISTINCT");
            return true;
        }
    }
    return false;
}

static void parse_with(Parser *parser, Select *select)
{
    accept(parser, "RECURSIVE");
    do {
        WithTerm *term = NEW(parser->session, WithTerm);
        term->name = parse_name(parser);
        term->column_names = parse_names(parser);
        expect(parser, "AS");
        if (!accept(parser, "MATERIALIZED"))
            accept(parser, "NOT MATERIALIZED");
        expect(parser, "(");
        if (parser->session->error)
            return;
        term->select = parse_select(parser);
        expect(parser, ")");
        g_ptr_array_add(select->with, term);
    } while (accept(parser, ","));
}

Select *parse_select(Parser *parser)
{
    Select *select = select_new(parser);
    parser_check_depth(parser, parser->depth += SELECT_DEPTH);
    if (accept(parser, "WITH"))
        parse_with(parser, select);
    Compound compound = UNION_ALL;
    do
        parse_block(parser, select, compound);
    while (parse_compound(parser, &compound));
    if (accept(parser, "ORDER BY"))
        parse_sort_terms(parser, select->order);
    if (accept(parser, "LIMIT")) {
        select->limit = parse_expression(parser);
        if (accept(parser, "OFFSET")) {
            select->offset = parse_expression(parser);
        } else if (accept(parser, ",")) {
            select->offset = select->limit;
            select->limit = parse_expression(parser);
        }
    }
    parser->depth -= SELECT_DEPTH;
    return select;
}
