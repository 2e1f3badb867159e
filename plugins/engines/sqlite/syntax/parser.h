/* Shared by the two halves of the parser. After a failure the next token is always the end. */
#pragma once

#include "syntax/syntax.h"

typedef struct {
    Session *session;
    const SqlToken *next;
    int depth;
} Parser;

static inline bool accept(Parser *parser, const char *words)
{
    return sql_accept(&parser->next, words);
}

static inline bool next_is(const Parser *parser, const char *word)
{
    return sql_token_is(parser->next, word);
}

void parser_fail(Parser *parser, const char *expected);
void expect(Parser *parser, const char *words);
/* Fails if `depth` is more than the later stages, which recurse, should have to follow. */
void parser_check_depth(Parser *parser, int depth);
bool is_name(const SqlToken *token);
const char *parse_name(Parser *parser);
bool starts_select(const SqlToken *token);

Node *node_new(Parser *parser, NodeKind kind, const char *text);
Node *parse_expression(Parser *parser);
void parse_expressions(Parser *parser, GPtrArray *nodes);
void parse_sort_terms(Parser *parser, GPtrArray *terms);
Window *parse_window(Parser *parser);
Select *parse_select(Parser *parser);
/* SELECT * FROM the table that is next. */
Select *parse_table_as_select(Parser *parser);
