/* Which input column goes to which column of the table, and the DDL that makes room for them. */
#pragma once

#include "sqldb/connection.h"

typedef struct {
    size_t input; /* position in the input's schema */
    const SqlColumn *column;
    bool is_key; /* of an update, upsert or delete */
} SqlPair;

/* The table and the options, as far as they decide the columns. */
typedef struct {
    SqlConnection *connection;
    const SqlSinkConfig *config;
    const SqlTable *table;
} SqlLayout;

static inline bool sql_mode_is_keyed(int mode)
{
    return mode == SQL_UPDATE || mode == SQL_UPSERT || mode == SQL_DELETE;
}

/* The column that an input column of this name would go to, or NULL. */
const SqlColumn *sql_layout_find(const SqlLayout *layout, const char *input);
/* Sets the statement that creates the table or adds the columns that it lacks, and the one that
 * takes that back. Both stay NULL if there is nothing to do. */
bool sql_layout_define(const SqlLayout *layout, const WeirSchema *schema, char **define,
                       char **undo, GError **error);
/* A SqlPair for each input column that is loaded, once the table has all that it should. */
GArray *sql_layout_pair(const SqlLayout *layout, const WeirSchema *schema, GError **error);
