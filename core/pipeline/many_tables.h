/* A source's `tables`: which they are, and running the pipeline for each. */
#pragma once

#include "pipeline/unit.h"

/* Of TableChoice, in the order named; those that a wildcard finds are sorted. The names last as
 * long as the run. */
GArray *many_tables_list(const Plan *plan, Run *run, GError **error);
/* Several at once. One that fails does not stop the others. */
void many_tables_execute(const Unit *unit);
