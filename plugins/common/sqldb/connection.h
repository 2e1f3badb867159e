/* What is asked of any connection, whatever its driver. */
#pragma once

#include "sqldb/driver.h"

/* Equal for two addresses of one database. */
char *sql_identity(const SqlDriver *driver, const SqlAddress *address);
SqlTable *sql_describe(SqlConnection *connection, const char *spelling, GError **error);
/* The number in the first cell of the result, or -1. */
int64_t sql_count(SqlConnection *connection, const char *sql, GError **error);
/* The tables and views, as the `table` option spells them. */
GPtrArray *sql_table_names(SqlConnection *connection, GError **error);
/* Fails, naming the nearest table that there is, and then the advice. */
bool sql_fail_no_table(SqlConnection *connection, const char *spelling, const char *advice,
                       GError **error);
