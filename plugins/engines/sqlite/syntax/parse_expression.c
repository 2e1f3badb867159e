#include "syntax/parser.h"

/* How tightly operators bind, as in SQLite. */
enum { OR = 1, AND, NOT, EQUALITY, ORDERING, BITS, SUM, PRODUCT, CONCATENATION, COLLATE, UNARY };

static Node *parse_above(Parser *parser, int level);

static Node *adopt(Parser *parser, Node *parent, Node *child)
{
    g_ptr_array_add(parent->children, child);
    parent->height = MAX(parent->height, child->height + 1);
    parser_check_depth(parser, parent->height);
    return parent;
}

static Node *node_over(Parser *parser, NodeKind kind, const char *text, Node *child)
{
    return adopt(parser, node_new(parser, kind, text), child);
}

static Node *operation(Parser *parser, const char *name, Node *left, Node *right)
{
    bool chains = g_str_equal(name, "or") || g_str_equal(name, "and") || g_str_equal(name, "||");
    if (chains && left->kind == NODE_OPERATOR && g_str_equal(left->text, name))
        return adopt(parser, left, right);
    return adopt(parser, node_over(parser, NODE_OPERATOR, name, left), right);
}

static Node *negated_if(Parser *parser, bool negated, Node *node)
{
    return negated ? node_over(parser, NODE_OPERATOR, "not", node) : node;
}

static void parse_children(Parser *parser, Node *parent)
{
    do
        adopt(parser, parent, parse_expression(parser));
    while (accept(parser, ","));
}

void parse_expressions(Parser *parser, GPtrArray *nodes)
{
    do
        g_ptr_array_add(nodes, parse_expression(parser));
    while (accept(parser, ","));
}

void parse_sort_terms(Parser *parser, GPtrArray *terms)
{
    do {
        SortTerm *term = NEW(parser->session, SortTerm);
        term->node = parse_expression(parser);
        term->descending = !accept(parser, "ASC") && accept(parser, "DESC");
        term->nulls_first =
            accept(parser, "NULLS FIRST") || (!accept(parser, "NULLS LAST") && !term->descending);
        g_ptr_array_add(terms, term);
    } while (accept(parser, ","));
}

static const char *accept_one_of(Parser *parser, const char *const *choices)
{
    while (*choices && !accept(parser, *choices))
        choices++;
    return *choices;
}

static const char *parse_frame_bound(Parser *parser, Window *window)
{
    static const char *const fixed[] = {"UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING", "CURRENT ROW",
                                        NULL};
    const char *bound = accept_one_of(parser, fixed);
    if (bound)
        return bound;
    g_ptr_array_add(window->offsets, parse_above(parser, AND));
    if (accept(parser, "FOLLOWING"))
        return "$ FOLLOWING";
    expect(parser, "PRECEDING");
    return "$ PRECEDING";
}

static void parse_frame(Parser *parser, Window *window)
{
    static const char *const units[] = {"ROWS", "RANGE", "GROUPS", NULL};
    static const char *const exclusions[] = {"EXCLUDE NO OTHERS", "EXCLUDE CURRENT ROW",
                                             "EXCLUDE GROUP", "EXCLUDE TIES", NULL};
    const char *unit = accept_one_of(parser, units);
    if (!unit)
        return;
    bool between = accept(parser, "BETWEEN");
    const char *start = parse_frame_bound(parser, window), *end = "CURRENT ROW";
    if (between) {
        expect(parser, "AND");
        end = parse_frame_bound(parser, window);
    }
    const char *exclusion = accept_one_of(parser, exclusions);
    window->frame = session_printf(parser->session, "%s BETWEEN %s AND %s %s", unit, start, end,
                                   exclusion ? exclusion : "");
}

Window *parse_window(Parser *parser)
{
    Window *window = NEW(parser->session, Window);
    window->partition = list_new(parser->session);
    window->order = list_new(parser->session);
    window->offsets = list_new(parser->session);
    if (!accept(parser, "(")) {
        window->base = parse_name(parser);
        return window;
    }
    if (is_name(parser->next) && !next_is(parser, "PARTITION") && !next_is(parser, "ROWS") &&
        !next_is(parser, "RANGE") && !next_is(parser, "GROUPS"))
        window->base = parse_name(parser);
    if (accept(parser, "PARTITION BY"))
        parse_expressions(parser, window->partition);
    if (accept(parser, "ORDER BY"))
        parse_sort_terms(parser, window->order);
    parse_frame(parser, window);
    expect(parser, ")");
    return window;
}

static const char *lower_case(Parser *parser, const char *text)
{
    return session_keep(parser->session, g_ascii_strdown(text, -1), g_free);
}

static Node *parse_call(Parser *parser, const char *name)
{
    Node *call = node_new(parser, NODE_CALL, lower_case(parser, name));
    call->distinct = !accept(parser, "ALL") && accept(parser, "DISTINCT");
    if (!accept(parser, "*") && !next_is(parser, ")"))
        parse_children(parser, call);
    expect(parser, ")");
    if (accept(parser, "FILTER ( WHERE")) {
        call->filter = parse_expression(parser);
        expect(parser, ")");
    }
    if (next_is(parser, "OVER") &&
        (is_name(parser->next + 1) || sql_token_is(parser->next + 1, "("))) {
        parser->next++;
        call->window = parse_window(parser);
    }
    return call;
}

static const char *parse_type(Parser *parser, bool several_words)
{
    const SqlToken *first = parser->next;
    parse_name(parser);
    do {
        if (accept(parser, "(")) {
            while (parser->next->kind == TOKEN_NUMBER || next_is(parser, ","))
                parser->next++;
            expect(parser, ")");
        }
    } while (several_words && parser->next->kind == TOKEN_WORD && parser->next++);
    WeirText type = sql_text_between(first, parser->next);
    return lower_case(parser, session_printf(parser->session, "%.*s", (int)type.size, type.data));
}

static Node *parse_cast(Parser *parser, NodeKind kind)
{
    Node *cast = node_over(parser, kind, NULL, parse_expression(parser));
    expect(parser, "AS");
    cast->text = parse_type(parser, true);
    expect(parser, ")");
    return cast;
}

static Node *parse_extract(Parser *parser)
{
    Node *call = node_new(parser, NODE_CALL, lower_case(parser, parse_name(parser)));
    expect(parser, "FROM");
    adopt(parser, call, parse_expression(parser));
    expect(parser, ")");
    return call;
}

static Node *parse_case(Parser *parser)
{
    Node *node = next_is(parser, "WHEN")
                     ? node_new(parser, NODE_CASE, NULL)
                     : node_over(parser, NODE_CASE_OF, NULL, parse_expression(parser));
    expect(parser, "WHEN");
    do {
        adopt(parser, node, parse_expression(parser));
        expect(parser, "THEN");
        adopt(parser, node, parse_expression(parser));
    } while (accept(parser, "WHEN"));
    adopt(parser, node,
          accept(parser, "ELSE") ? parse_expression(parser) : node_new(parser, NODE_NULL, NULL));
    expect(parser, "END");
    return node;
}

/* After the opening parenthesis: a SELECT or a list, which may be empty. */
static Node *parse_contents(Parser *parser, Node *node)
{
    if (starts_select(parser->next))
        node->select = parse_select(parser);
    else if (node->kind == NODE_EXISTS)
        parser_fail(parser, "SELECT");
    else if (node->kind != NODE_IN || !next_is(parser, ")"))
        parse_children(parser, node);
    expect(parser, ")");
    return node;
}

static Node *parse_column(Parser *parser)
{
    Node *node = node_new(parser, NODE_NAME, parser->next->text);
    node->quoted = parser->next++->kind == TOKEN_QUOTED;
    while (node->kind == NODE_NAME && accept(parser, ".")) {
        node->qualifier =
            node->qualifier ? session_printf(parser->session, "%s.%s", node->qualifier, node->text)
                            : node->text;
        if (accept(parser, "*"))
            node->kind = NODE_STAR;
        else
            node->text =
                parser->next->kind == TOKEN_WORD ? parser->next++->text : parse_name(parser);
    }
    return node;
}

static bool starts_typed_literal(const Parser *parser)
{
    return (next_is(parser, "DATE") || next_is(parser, "TIME") || next_is(parser, "TIMESTAMP") ||
            next_is(parser, "TIMESTAMPTZ")) &&
           parser->next[1].kind == TOKEN_STRING;
}

static Node *parse_primary(Parser *parser)
{
    static const NodeKind literals[TOKEN_SYMBOL + 1] = {[TOKEN_STRING] = NODE_STRING,
                                                        [TOKEN_NUMBER] = NODE_NUMBER,
                                                        [TOKEN_BLOB] = NODE_BLOB,
                                                        [TOKEN_PARAMETER] = NODE_PARAMETER};
    const SqlToken *token = parser->next;
    if (literals[token->kind])
        return node_new(parser, literals[parser->next++->kind], token->text);
    if (accept(parser, "(")) {
        Node *row = parse_contents(parser, node_new(parser, NODE_ROW, NULL));
        row->kind = row->select ? NODE_SUBQUERY : NODE_ROW;
        return row->children->len == 1 ? row->children->pdata[0] : row;
    }
    if (accept(parser, "EXISTS ("))
        return parse_contents(parser, node_new(parser, NODE_EXISTS, NULL));
    if (accept(parser, "CAST ("))
        return parse_cast(parser, NODE_CAST);
    if (accept(parser, "TRY_CAST ("))
        return parse_cast(parser, NODE_TRY_CAST);
    if (accept(parser, "EXTRACT ("))
        return parse_extract(parser);
    if (accept(parser, "CASE"))
        return parse_case(parser);
    if (starts_typed_literal(parser)) {
        const char *type = parse_type(parser, false);
        return node_over(parser, NODE_CAST, type, parse_primary(parser));
    }
    if (is_name(token) && sql_token_is(token + 1, "(")) {
        parser->next += 2;
        return parse_call(parser, token->text);
    }
    if (is_name(token))
        return parse_column(parser);
    if (!accept(parser, "NULL"))
        parser_fail(parser, "an expression");
    return node_new(parser, NODE_NULL, NULL);
}

static Node *parse_prefixed(Parser *parser)
{
    if (accept(parser, "NOT"))
        return negated_if(parser, true, parse_above(parser, NOT - 1));
    if (accept(parser, "+"))
        return parse_above(parser, COLLATE);
    if (accept(parser, "~"))
        return node_over(parser, NODE_OPERATOR, "~", parse_above(parser, COLLATE));
    if (!accept(parser, "-"))
        return parse_primary(parser);
    Node *operand = parse_above(parser, COLLATE);
    /* The least integer has no positive twin, so the sign must be part of the literal. */
    if (operand->kind == NODE_NUMBER && operand->text[0] != '-' && !strpbrk(operand->text, "xX"))
        return node_new(parser, NODE_NUMBER, session_printf(parser->session, "-%s", operand->text));
    return node_over(parser, NODE_OPERATOR, "negate", operand);
}

static Node *parse_match(Parser *parser, const char *function, Node *operand)
{
    Node *call = node_over(parser, NODE_CALL, function, parse_above(parser, EQUALITY));
    adopt(parser, call, operand);
    return accept(parser, "ESCAPE") ? adopt(parser, call, parse_above(parser, EQUALITY)) : call;
}

/* The operators that NOT may come before. Returns NULL if none is next. */
static Node *parse_negatable(Parser *parser, Node *left)
{
    if (accept(parser, "LIKE") || accept(parser, "ILIKE"))
        return parse_match(parser, "like", left);
    if (accept(parser, "GLOB"))
        return parse_match(parser, "glob", left);
    if (accept(parser, "REGEXP") || accept(parser, "RLIKE"))
        return parse_match(parser, "regexp", left);
    if (accept(parser, "BETWEEN")) {
        Node *between = operation(parser, "between", left, parse_above(parser, NOT));
        expect(parser, "AND");
        return adopt(parser, between, parse_above(parser, EQUALITY));
    }
    if (!accept(parser, "IN"))
        return NULL;
    Node *in = node_over(parser, NODE_IN, NULL, left);
    if (accept(parser, "("))
        return parse_contents(parser, in);
    in->select = parse_table_as_select(parser);
    return in;
}

/* The worded operators that bind as `=` does. Returns NULL if none is next. */
static Node *parse_test(Parser *parser, Node *left)
{
    bool not_null = accept(parser, "NOTNULL") || accept(parser, "NOT NULL");
    if (not_null || accept(parser, "ISNULL"))
        return negated_if(parser, not_null,
                          operation(parser, "is", left, node_new(parser, NODE_NULL, NULL)));
    if (accept(parser, "IS")) {
        bool negated = accept(parser, "NOT");
        negated ^= accept(parser, "DISTINCT FROM");
        return negated_if(parser, negated,
                          operation(parser, "is", left, parse_above(parser, EQUALITY)));
    }
    bool negated = accept(parser, "NOT");
    Node *test = parse_negatable(parser, left);
    if (negated && !test)
        parser_fail(parser, "IN, LIKE, GLOB, REGEXP, BETWEEN or NULL");
    return test ? negated_if(parser, negated, test) : NULL;
}

/* Applies the next operator to `left`, or returns NULL if it binds no tighter than `level`. */
static Node *parse_operator(Parser *parser, Node *left, int level)
{
    static const struct {
        const char *written;
        int level;
        const char *name;
    } operators[] = {
        {"or", OR},
        {"and", AND},
        {"=", EQUALITY},
        {"==", EQUALITY, "="},
        {"<>", EQUALITY},
        {"!=", EQUALITY, "<>"},
        {"<", ORDERING},
        {"<=", ORDERING},
        {">", ORDERING},
        {">=", ORDERING},
        {"&", BITS},
        {"|", BITS},
        {"<<", BITS},
        {">>", BITS},
        {"+", SUM},
        {"-", SUM},
        {"*", PRODUCT},
        {"/", PRODUCT},
        {"%", PRODUCT},
        {"div", PRODUCT},
        {"||", CONCATENATION},
        {"->", CONCATENATION},
        {"->>", CONCATENATION},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (operators[i].level > level && accept(parser, operators[i].written))
            return operation(parser, operators[i].name ? operators[i].name : operators[i].written,
                             left, parse_above(parser, operators[i].level));
    }
    if (accept(parser, "::"))
        return node_over(parser, NODE_CAST, parse_type(parser, false), left);
    if (level < COLLATE && accept(parser, "COLLATE"))
        return node_over(parser, NODE_COLLATE, parse_name(parser), left);
    return level < EQUALITY ? parse_test(parser, left) : NULL;
}

static Node *parse_above(Parser *parser, int level)
{
    parser_check_depth(parser, ++parser->depth);
    Node *node = parse_prefixed(parser);
    for (Node *longer; (longer = parse_operator(parser, node, level));)
        node = longer;
    parser->depth--;
    return node;
}

Node *parse_expression(Parser *parser)
{
    return parse_above(parser, 0);
}
