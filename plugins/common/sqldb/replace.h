/* Emptying a table before a load, and the guards against losing its rows for nothing. */
#pragma once

#include "sqldb/layout.h"
#include "sqldb/load.h"

/* The share of rows that `max_shrink` lets a replace lose, in percent. */
bool sql_replace_shrink_limit(const SqlSinkConfig *config, double *percent, GError **error);
/* It is a DELETE: that rolls back everywhere, and readers keep the old rows until the commit. */
char *sql_replace_statement(const SqlLayout *layout);
bool sql_replace_begin(const SqlLayout *layout, int64_t *removed, GError **error);
bool sql_replace_check(const SqlLayout *layout, int64_t removed, const SqlTally *tally,
                       GError **error);
