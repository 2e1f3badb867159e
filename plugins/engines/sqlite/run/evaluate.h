/* Computes expressions over a frame: a column at a time where weir has the function, and through
 * the expression's statement where the planner gave it one. */
#pragma once

#include "run/frame.h"
#include "run/worker.h"

/* Fills the stores that it needs. */
bool expression_open(const Expr *expr, GError **error);
bool expressions_open(GPtrArray *exprs, GError **error);

/* The caller owns the column. */
WeirColumn *evaluate(Worker *worker, const Expr *expr, Frame *frame, GError **error);
/* Keeps the rows for which all hold. Each condition sees only rows that passed those before it. */
bool filter_frame(Worker *worker, GPtrArray *conditions, Frame *frame, GError **error);
