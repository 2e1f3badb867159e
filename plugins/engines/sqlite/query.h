/* A query with its names resolved and a type for every expression. */
#pragma once

#include "syntax/syntax.h"
#include "values/value.h"

typedef struct Aggregate Aggregate;
typedef struct Block Block;
typedef struct Expr Expr;
typedef struct Function Function;
typedef struct Item Item;
typedef struct Query Query;
typedef struct Relation Relation;
typedef struct Statement Statement;
typedef struct Store Store;

typedef enum { EXPR_CONSTANT, EXPR_COLUMN, EXPR_CALL, EXPR_AGGREGATE, EXPR_WINDOW } ExprKind;
typedef enum { COLLATE_NONE, COLLATE_BINARY, COLLATE_NOCASE, COLLATE_RTRIM } Collation;

struct Expr {
    ExprKind kind;
    int id;
    const Type *type;
    Collation collation;
    bool varies;      /* from row to row */
    bool is_volatile; /* from call to call */
    bool has_query;   /* somewhere within */

    Value value;          /* a constant's */
    const char *spelling; /* a number's, where it was written as a literal */
    Item *item;           /* a column's */
    size_t column;

    Expr **arguments;
    size_t count;
    /* How SQLite is to compute it: `$` is the next argument, `$*` all that are
     * left, `@` the name given to `function` or `aggregate`, and `#` the query. Never has users'
     * text. NULL stands for "@($*)". */
    const char *sql;
    const Function *function; /* how weir computes it, if it can */
    const Aggregate *aggregate;
    int64_t option; /* for either of those */
    bool distinct;
    Block *block; /* whose rows an aggregate or window function sees */
    Query *query;

    /* Set by the planner. */
    Store *store;         /* the rows of a query that is not correlated */
    Statement *routine;   /* computes it for one set of arguments */
    Statement *statement; /* computes it over a frame */
};

/* What a FROM clause reads. Exactly one of `table`, `query`, `function` and `recursion` is set,
 * or none for a relation that the planner made. Items share a source where they can. */
typedef struct {
    WeirTable *table;
    const WeirSchema *schema;
    bool starred;
    Query *query;
    const char *function;
    GPtrArray *arguments;
    Query *recursion; /* the row that a recursive query has just made */
    size_t width;

    /* Set by the planner. */
    size_t uses;
    bool *used;
    size_t *slots; /* where each used column is in the relation */
    Relation *relation;
    int64_t size;
} Source;

/* Holds where comparing a value of an item's row with one of the rows before it has one of the
 * outcomes. `own` is NULL where there is no bound. */
typedef struct {
    Expr *own;
    Expr *sought;
    int64_t outcomes;
} RangeEnd;

/* A row's low end is at most one value, and its high end at least another. */
enum { RANGE_LOW, RANGE_HIGH, RANGE_ENDS };
typedef struct {
    RangeEnd ends[RANGE_ENDS];
} Range;

/* Lists of conditions all have to hold. */
struct Item {
    int id;
    Source *source;
    Block *block;
    JoinKind join;
    GPtrArray *on;

    /* Set by the planner. */
    GPtrArray *filters; /* on the source alone, before it is joined */
    Expr *own_key;      /* a hash of its row, */
    Expr *sought_key;   /* which a match shares with this hash of the rows before it */
    GPtrArray *ranges;  /* without those keys: a match is in one of these; or NULL */
    Expr *sought_ends;  /* of those, packed, where SQLite runs the join */
    GPtrArray *after;   /* once it is joined */
    Store *store;       /* its rows, unless they are streamed */
};

struct Block {
    Query *query;
    Compound compound;
    GPtrArray *items;
    GPtrArray *where;
    GPtrArray *groups;
    GPtrArray *having;
    GPtrArray *outputs; /* the query's columns, then any that only ORDER BY needs */
    bool distinct;
    bool aggregated;
    bool windowed;
    bool recursive; /* it reads its own query's rows */
    bool joins_planned;
};

typedef struct {
    size_t output;
    Collation collation;
    bool descending;
    bool nulls_first;
} Order;

struct Query {
    int id;
    GPtrArray *blocks;
    GPtrArray *names; /* of its columns */
    GPtrArray *order;
    Expr *limit;
    Expr *offset;
    bool correlated; /* it uses a column of a query around it */
    bool recursive;

    /* Set by the planner. */
    bool *used;   /* for each output */
    Store *store; /* of a subquery in an expression */
};

static inline Block *first_block(const Query *query)
{
    return query->blocks->pdata[0];
}

static inline Expr *query_output(const Query *query, size_t index)
{
    return first_block(query)->outputs->pdata[index];
}

Expr *expr_constant(Session *session, const Type *type, Value value);
Expr *expr_null(Session *session);
Expr *expr_column(Session *session, Item *item, size_t column, const Type *type);
/* Copies the model, with these arguments. */
Expr *expr_new(Session *session, const Expr *model, Expr *const *arguments, size_t count);
/* EXPR(session, (.type = ..., .sql = ...), arguments...) */
#define EXPR(session, fields, ...)                                                                 \
    expr_new(session, &(Expr){.kind = EXPR_CALL, EXPR_FIELDS fields}, (Expr *[]){__VA_ARGS__},     \
             G_N_ELEMENTS(((Expr *[]){__VA_ARGS__})))
#define EXPR_OF_LIST(session, fields, list)                                                        \
    expr_new(session, &(Expr){.kind = EXPR_CALL, EXPR_FIELDS fields}, (Expr **)(list)->pdata,      \
             (list)->len)
#define EXPR_FIELDS(...) __VA_ARGS__

bool expr_equal(const Expr *a, const Expr *b);
/* Where an equal expression is in the list, after adding it if there was none. */
size_t place_in(GPtrArray *exprs, Expr *expr);
GPtrArray *types_of(Session *session, GPtrArray *exprs);

/* Returns what is to stand for the expression, or NULL to go on into its parts. */
typedef Expr *(*ExprChange)(Expr *expr, void *data);
/* Expressions may be shared, so changed ones are copies. Goes into correlated subqueries too,
 * which are changed in place. Returning only NULL or `expr` itself makes it a plain walk. */
Expr *expr_rewrite(Session *session, Expr *expr, ExprChange change, void *data);
void list_rewrite(Session *session, GPtrArray *exprs, ExprChange change, void *data);

Query *query_new(Session *session);
Block *block_new(Session *session, Query *query);
Item *item_new(Session *session, Block *block, Source *source);
Source *source_of_query(Session *session, Query *query);
/* SELECT * FROM (query), for the caller to change. */
Query *query_around(Session *session, Query *query);

/* Where a column expression's values are in the batches of its item. */
static inline size_t column_slot(const Expr *column)
{
    const size_t *slots = column->item->source->slots;
    return slots ? slots[column->column] : column->column;
}
