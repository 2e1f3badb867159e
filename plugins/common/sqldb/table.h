/* A table as its database describes it, and the names that lead to its columns. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

struct SqlDriver;
typedef struct SqlColumn SqlColumn;

/* Why the database would not keep this value, which is not NULL, as it is; or NULL. */
typedef const char *(*SqlCheck)(const SqlColumn *column, const WeirField *field,
                                const WeirColumn *values, size_t row);

struct SqlColumn {
    char *name;
    char *type;      /* as the database spells it */
    WeirField field; /* the type in which it wants values: text where only the server can judge
                        them, and WEIR_CELLS for the input's own */
    int code;        /* for the driver's own use */
    bool not_null;   /* set only where neither a default nor a trigger replaces a NULL */
    bool generated;  /* takes no values */
    bool refuses_nul;
    int key_position;       /* in the primary key, from 1; or 0 */
    int64_t max_characters; /* or 0 */
    int max_decimals;       /* of a second, or of a number that is sent as text; or -1 */
    SqlCheck check;         /* or NULL */
};

typedef struct {
    char *schema; /* or NULL */
    char *name;
    GPtrArray *columns; /* of SqlColumn; empty if there is no such table */

    bool schema_is_missing; /* and can be made along with the table */
    char *obstacle;         /* why it cannot be loaded safely; or NULL */
    GHashTable *by_name, *by_loose_name;
} SqlTable;

/* `spelling` is `name` or `schema.name`; either part may be in double quotes. */
SqlTable *sql_table_new(const struct SqlDriver *driver, const char *spelling);
void sql_table_free(SqlTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlTable, sql_table_free)

/* Adds a text column with no limits, for the driver to refine. */
SqlColumn *sql_table_add_column(SqlTable *table, const char *name, const char *type);
/* Makes it a time or a timestamp that keeps this many digits of a second. */
void sql_column_set_moment(SqlColumn *column, WeirType type, int digits);
/* The coarsest unit that holds this many digits of a second. */
WeirUnit sql_unit(int digits);
char *sql_table_quoted(const struct SqlDriver *driver, const SqlTable *table);
/* The reverse of sql_table_new(). */
char *sql_table_spelling(const struct SqlDriver *driver, const char *schema, const char *name);

/* The column of this name, or the one that sql_column_name() made for it, or the only one that
 * differs from it just in case, spaces, `_` and `-`. `exact` tells the first two from the last. */
const SqlColumn *sql_table_find(const struct SqlDriver *driver, const SqlTable *table,
                                const char *name, bool *exact);
/* The name for a new column of the table. Where the database would cut it short or take it for
 * another, it ends in a hash of the whole, so that later loads find it again. */
char *sql_column_name(const struct SqlDriver *driver, const SqlTable *table, const char *name);
