/* Just enough of SQL's grammar to tell where the user's statements begin and end. */
#pragma once

#include "sqldb/driver.h"

/* Each statement, without its semicolon or the comments before it. The semicolons inside a
 * trigger's body part it too, so the parts are to be looked at; only a lone one can be run. */
GPtrArray *sql_split_statements(const SqlDialect *dialect, const char *sql);
/* Whether the statement starts with one of these words, which are written "a|b|c". */
bool sql_starts_with(const char *statement, const char *words);
/* The SQL with a literal in place of each :name that weir_parameters() has. Literals work where
 * bound values do not: in COPY, in DDL and in several statements at once. */
char *sql_fill_parameters(const SqlDriver *driver, WeirContext *context, const char *sql);
