#include "syntax/parser.h"

static void skip_to_end(Parser *parser)
{
    while (parser->next->kind != TOKEN_END)
        parser->next++;
}

void parser_fail(Parser *parser, const char *expected)
{
    sql_fail_expecting(parser->next, expected, session_error(parser->session));
    skip_to_end(parser);
}

void expect(Parser *parser, const char *words)
{
    if (!accept(parser, words))
        parser_fail(parser, words);
}

void parser_check_depth(Parser *parser, int depth)
{
    if (depth <= WEIR_MAX_NESTING)
        return;
    session_fail(parser->session, "the query is nested more than %d deep", WEIR_MAX_NESTING);
    skip_to_end(parser);
}

bool is_name(const SqlToken *token)
{
    static const char *const reserved[] = {
        "ALL",    "AND",    "AS",    "BETWEEN", "CASE",    "COLLATE", "DISTINCT",  "ELSE", "ESCAPE",
        "EXCEPT", "EXISTS", "FROM",  "GROUP",   "HAVING",  "IN",      "INTERSECT", "INTO", "IS",
        "ISNULL", "JOIN",   "LIMIT", "NOT",     "NOTNULL", "NULL",    "ON",        "OR",   "ORDER",
        "SELECT", "THEN",   "UNION", "USING",   "VALUES",  "WHEN",    "WHERE",
    };
    for (size_t i = 0; token->kind == TOKEN_WORD && i < G_N_ELEMENTS(reserved); i++) {
        if (sql_token_is(token, reserved[i]))
            return false;
    }
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED;
}

const char *parse_name(Parser *parser)
{
    if (is_name(parser->next) || parser->next->kind == TOKEN_STRING)
        return parser->next++->text;
    parser_fail(parser, "a name");
    return "";
}

bool starts_select(const SqlToken *token)
{
    return sql_token_is(token, "SELECT") || sql_token_is(token, "WITH") ||
           sql_token_is(token, "VALUES");
}

Node *node_new(Parser *parser, NodeKind kind, const char *text)
{
    Node *node = NEW(parser->session, Node);
    *node = (Node){.kind = kind, .text = text, .children = list_new(parser->session)};
    return node;
}

Select *parse_statement(Session *session, const SqlToken *tokens)
{
    Parser parser = {session, tokens};
    if (!starts_select(tokens) && !sql_token_is(tokens, "("))
        parser_fail(&parser, "SELECT, WITH, VALUES or CREATE TEMPORARY VIEW (a query only reads)");
    Select *select = parse_select(&parser);
    if (parser.next->kind != TOKEN_END)
        parser_fail(&parser, "the end of the statement");
    return select;
}
