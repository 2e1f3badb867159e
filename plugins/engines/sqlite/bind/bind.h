/* Resolves names, and gives every expression a type and the casts that it needs. */
#pragma once

#include "values/aggregate.h"

/* The last statement's query, which has no columns and no rows if that made a view. A failure is
 * left in the session. */
Query *bind_script(Session *session, const WeirQuery *request);

/* The rest are for the planner too. */

Expr *cast_to(Session *session, Expr *expr, const Type *type, CastMode mode);
/* What to group or sort by, so that values which compare equal are the same bytes. */
Expr *sort_key(Session *session, Expr *expr, Collation collation);
/* `outcomes` is a set of LESS, EQUAL and GREATER. */
Expr *comparison(Session *session, Expr *left, int outcomes, Expr *right);
Expr *integer_constant(Session *session, int64_t integer);
/* Adds the parts of an AND one by one. */
void add_conditions(GPtrArray *conditions, Expr *condition);
