/* Turns a bound query into relations.
 *
 * Filters, inner and left joins, grouping, sorting and limits become weir's own operators, which
 * work on columns, in parallel. SQLite computes the expressions that those lack, a batch at a time,
 * and runs whole any block that needs a window, a full join, json_each() or an aggregate whose
 * parts cannot be merged, and any recursive query. */
#pragma once

#include "bind/bind.h"
#include "run/store.h"
#include "run/worker.h"

/* The relation starts with the query's columns. */
Relation *plan_result(Session *session, Query *query);

/* The rest are shared by the parts of the planner. */

/* usage.c: marks the columns that are needed, and counts each source's uses. */
void use_whole_query(Session *session, Query *query);
/* A guess at its bytes. */
int64_t source_size(Source *source);

/* joins.c: orders the items, and gives each its conditions and its keys. */
void plan_joins(Session *session, Block *block);
Expr *hash_of(Session *session, GPtrArray *exprs, int64_t nullable);

/* query.c */
bool runs_whole_in_sqlite(const Session *session, const Query *query);
/* The outputs that are used, in order. */
Relation *plan_query(Session *session, Query *query);
/* The outputs for each row of a block that weir is not to group. */
Relation *plan_rows(Session *session, Block *block, GPtrArray *outputs);

/* items.c */
/* Whether its rows are the same for every row of the queries around it. */
bool stands_alone(const Item *item);
/* The item's rows before its filters. */
Relation *plan_source(Session *session, Item *item);
/* Its used columns after its filters, then its own key if it has one. */
Relation *plan_item(Session *session, Item *item);
Store *item_store(Session *session, Item *item);
/* Gives an expression the store for its query, or makes it a routine. */
void plan_subquery(Session *session, Expr *expr);
/* An item that belongs to no block, for expressions over a relation's columns. */
Item *item_over(Relation *relation);
GPtrArray *item_columns(Session *session, Item *item);
/* The rows of an item_over() for which the condition, if any, holds. */
Relation *project(Item *item, Expr *condition, GPtrArray *outputs);

/* grouping.c */
/* NULL if SQLite has to group the block. */
Relation *plan_grouping(Session *session, Block *block, GPtrArray *outputs);
/* Keeps one of the rows whose first `width` columns are equal: the first, in its place, if
 * `in_order`. The models give the columns' collations. */
Relation *plan_distinct(Relation *input, GPtrArray *models, size_t width, bool in_order);
Relation *plan_intersect_or_except(Relation *left, Compound compound, Relation *right,
                                   GPtrArray *models);

/* expressions.c: decides what computes each part of an expression over a frame. */
void compile_expression(Session *session, Expr *expr);
void compile_expressions(Session *session, GPtrArray *exprs);
/* A new list, with the cheap conditions first. */
GPtrArray *compile_conditions(Session *session, GPtrArray *conditions);

/* write_sql.c */
Statement *statement_over_frame(Session *session, Expr *expr);
/* Changes it into the call of a statement of its own, whose arguments are the values that it uses
 * from outside. */
void make_routine(Session *session, Expr *expr);
Statement *statement_of_block(Session *session, Block *block, GPtrArray *outputs);
Statement *statement_of_query(Session *session, Query *query);
