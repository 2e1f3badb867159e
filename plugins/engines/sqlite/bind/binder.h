/* Shared by the parts of the binder. After a failure they return stand-ins, never NULL. */
#pragma once

#include "bind/bind.h"

typedef struct Scope Scope;

typedef struct {
    const char *table; /* or NULL */
    const char *name;
    Expr *expr;
    bool hidden; /* from every `*` */
    bool merged; /* by USING into another, so it needs its table's name */
} Name;

/* A view, or a table of a WITH clause. */
typedef struct {
    const char *name;
    GPtrArray *column_names;
    WeirTable *table; /* or: */
    Select *select;
    Scope *scope;
    Source *source;   /* once bound, unless that is needed for each use */
    Query *binding;   /* meanwhile */
    GPtrArray *types; /* that the rows of a recursive query are taken to have */
} Definition;

typedef struct {
    const WeirQuery *request;
    GPtrArray *sources; /* of the tables that the query has named */
    int depth;
} Catalog;

struct Scope {
    Session *session;
    Catalog *catalog;
    Scope *outer;
    Query *query;
    GPtrArray *definitions;
    GPtrArray *names;
    Block *block;
    const SelectBlock *syntax;
    bool sees_aliases;
    const char *no_aggregates; /* what is being bound, if it allows none */
    const char *no_windows;
};

/* names.c */
Scope *scope_new(Scope *outer, Query *query);
Name *scope_add_name(Scope *scope, const char *table, const char *name, Expr *expr);
/* The column among `count` names from `first`, or NULL. */
Name *scope_find(Scope *scope, size_t first, size_t count, const char *table, const char *name);
/* Marks the queries from `scope` out to `owner` as using something of the latter. */
void scope_correlate(Scope *scope, const Scope *owner);
/* `shown`, if not NULL, is set to the name for a result that is this column. */
Expr *bind_name(Scope *scope, const Node *node, const char **shown);
void fail_unknown_column(Scope *scope, const char *name, GPtrArray *candidates);

/* select.c and from.c */
Query *bind_select(Scope *outer, const Select *select);
Source *bind_definition(Definition *definition);
void bind_from(Scope *scope, GPtrArray *terms);

/* expression.c, and the files that it calls on */
Expr *bind_expression(Scope *scope, const Node *node);
GPtrArray *bind_each(Scope *scope, GPtrArray *nodes);
Expr *bind_literal(Scope *scope, const Node *node);
Expr *number_literal(Session *session, const char *spelling);
/* true, current_date and the like; NULL for any other word. */
Expr *keyword_value(Session *session, const char *word);
Expr *bind_comparison(Scope *scope, const Node *node, int outcomes);
Expr *bind_between(Scope *scope, const Node *node);
Expr *bind_in(Scope *scope, const Node *node);
Expr *bind_scalar_subquery(Scope *scope, const Node *node, size_t column, size_t *width);
Expr *bind_exists(Scope *scope, const Node *node);
Expr *bind_in_subquery(Scope *scope, GPtrArray *operands, const Select *select);
Expr *bind_call(Scope *scope, const Node *node);
/* NULL if no aggregate or window function has the name. */
Expr *bind_aggregate(Scope *scope, const Node *node);
void add_aggregate_names(GPtrArray *names);
bool check_arguments(Session *session, const Node *call, size_t least, size_t most);
/* Casts each as its letter in the signature says; the last letter repeats. See call.c. */
void cast_arguments(Session *session, GPtrArray *arguments, const char *signature);

/* types.c */
Expr *failed(Session *session);
const char *type_shown(Session *session, const Type *type);
/* A literal as the kind of value that it meets, if it can be one; anything else as it is. */
Expr *adapt_literal(Session *session, Expr *expr, const Type *other);
const Type *decimal_holding(Session *session, const Expr *expr);
const Type *common_type(Session *session, const Type *a, const Type *b);
/* Casts the expressions to one type that holds them all, and returns it. */
const Type *unify(Session *session, GPtrArray *exprs);
Expr *as_condition(Session *session, Expr *expr);
Expr *as_number(Session *session, Expr *expr);
Expr *as_real(Session *session, Expr *expr);
Expr *as_text(Session *session, Expr *expr);

/* json_paths.c */
typedef enum { JSON_ARROW, JSON_DOUBLE_ARROW, JSON_EXTRACT } JsonAccess;

/* The JSON that an extracted member came from, with all its digits; anything else as it is. */
Expr *member_as_json(Expr *expr);
/* NULL if it is for SQLite to follow the path. */
Expr *json_member(Session *session, Expr *json, Expr *path, JsonAccess access);

/* compare.c and operators.c */
enum { NULLS_EQUAL = 8 }; /* with EQUAL, for IS */
/* Casts the two so that SQLite's own comparison is right for them. */
void make_comparable(Session *session, Expr **left, Expr **right, bool ordering);
Expr *connect(Session *session, bool any, GPtrArray *conditions);
Expr *negation(Session *session, Expr *condition);
/* Conditions and results in turn, then the ELSE. With `operand`, values stand for conditions. */
Expr *choice(Session *session, Expr *operand, GPtrArray *parts);
Expr *first_not_null(Session *session, GPtrArray *exprs);
Expr *arithmetic(Session *session, Expr *left, char operation, Expr *right);
Expr *concatenation(Session *session, GPtrArray *parts);
Expr *explicit_cast(Session *session, Expr *expr, const char *written_type, CastMode mode);
/* `first`, then `each` `count` times, then `last`. */
const char *repeated_sql(Session *session, const char *first, const char *each, size_t count,
                         const char *last);
GPtrArray *pair_of(Session *session, void *first, void *second);
