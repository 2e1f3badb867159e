#include "sqldb/merge.h"

struct SqlMerge {
    SqlConnection *connection;
    int mode;
    char *table, *stage, *drop_index;
    GPtrArray *names, *keys, *changed; /* quoted; each ends in NULL */
    bool fills_every_column;
    bool repeats; /* some key is staged more than once */
};

/* The names, with commas between them; `@` in the pattern stands for the name. */
static char *join_names(const GPtrArray *names, const char *pattern, const char *separator)
{
    GString *sql = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        g_string_append(sql, i ? separator : "");
        for (const char *at = pattern; *at; at++) {
            if (*at == '@')
                g_string_append(sql, names->pdata[i]);
            else
                g_string_append_c(sql, *at);
        }
    }
    return g_string_free(sql, FALSE);
}

static bool create_stage(SqlMerge *merge, GError **error)
{
    const SqlDriver *driver = merge->connection->driver;
    g_autofree char *names = join_names(merge->names, "@", ", ");
    g_autofree char *sql =
        driver->stage_statement
            ? driver->stage_statement(merge->stage, merge->table, names)
            : g_strdup_printf(
                  "CREATE TEMPORARY TABLE %s AS SELECT %s, CAST(0 AS BIGINT) AS " SQL_ORDINAL
                  " FROM %s WHERE 1 = 0; CREATE INDEX %s_order ON %s (" SQL_ORDINAL ")",
                  merge->stage, names, merge->table, merge->stage, merge->stage);
    return sql_execute(merge->connection, sql, error);
}

SqlMerge *sql_merge_new(const SqlLayout *layout, const GArray *pairs, unsigned number,
                        GError **error)
{
    const SqlDriver *driver = layout->connection->driver;
    SqlMerge *merge = g_new0(SqlMerge, 1);
    merge->connection = layout->connection;
    merge->mode = layout->config->mode;
    merge->fills_every_column = pairs->len == layout->table->columns->len;
    merge->table = sql_table_quoted(driver, layout->table);
    merge->stage = g_strdup_printf("_weir_stage_%u", number);
    merge->names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    merge->keys = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    merge->changed = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (guint i = 0; i < pairs->len; i++) {
        const SqlPair *pair = &g_array_index(pairs, SqlPair, i);
        char *name = sql_quote_name(driver, pair->column->name);
        g_ptr_array_add(merge->names, name);
        g_ptr_array_add(pair->is_key ? merge->keys : merge->changed, name);
    }
    /* Without an index, each piece costs a pass over the whole table. */
    if (driver->index_key && layout->config->transaction == SQL_SINGLE)
        merge->drop_index = driver->index_key(merge->connection, merge->table,
                                              (const char *const *)merge->keys->pdata);
    if (!create_stage(merge, error))
        g_clear_pointer(&merge, sql_merge_free);
    return merge;
}

void sql_merge_free(SqlMerge *merge)
{
    g_ptr_array_unref(merge->names);
    g_ptr_array_unref(merge->keys);
    g_ptr_array_unref(merge->changed);
    g_free(merge->table);
    g_free(merge->stage);
    g_free(merge->drop_index);
    g_free(merge);
}

const char *sql_merge_stage(const SqlMerge *merge)
{
    return merge->stage;
}

static bool run_on_stage(SqlMerge *merge, const char *command, const char *usual, GError **error)
{
    g_autofree char *sql = g_strdup_printf("%s %s", command ? command : usual, merge->stage);
    return sql_execute(merge->connection, sql, error);
}

bool sql_merge_empty_stage(SqlMerge *merge, GError **error)
{
    return run_on_stage(merge, merge->connection->driver->dialect.empty_stage, "DELETE FROM",
                        error);
}

bool sql_merge_drop_stage(SqlMerge *merge, GError **error)
{
    return sql_execute(merge->connection, merge->drop_index, error) &&
           run_on_stage(merge, merge->connection->driver->dialect.drop_stage, "DROP TABLE", error);
}

bool sql_merge_inspect(SqlMerge *merge, GError **error)
{
    if (merge->mode == SQL_DELETE)
        return true;
    g_autofree char *keys = join_names(merge->keys, "@", ", ");
    g_autofree char *sql = g_strdup_printf(
        "SELECT count(*) FROM (SELECT 1 AS one FROM %s GROUP BY %s HAVING count(*) > 1) AS s",
        merge->stage, keys);
    int64_t repeated = sql_count(merge->connection, sql, error);
    merge->repeats = repeated > 0;
    return repeated >= 0;
}

/* The server decides which keys are equal, since that depends on their collation. */
static char *last_of_each_key(const SqlMerge *merge, const char *rows)
{
    if (!merge->repeats)
        return g_strdup(rows);
    g_autofree char *keys = join_names(merge->keys, "@", ", ");
    return g_strdup_printf(
        "(SELECT * FROM (SELECT s.*, row_number() OVER (PARTITION BY %s ORDER BY " SQL_ORDINAL
        " DESC) AS _weir_age FROM %s AS s) AS s WHERE _weir_age = 1)",
        keys, rows);
}

/* A join, because it is the form for which every planner makes up for a key with no index. */
static char *from_unmatched(const SqlMerge *merge, const char *rows, const char *match)
{
    return g_strdup_printf("FROM %s AS s LEFT JOIN %s AS t ON %s WHERE t.%s IS NULL", rows,
                           merge->table, match, (char *)merge->keys->pdata[0]);
}

static int64_t count_unmatched(const SqlMerge *merge, const char *rows, const char *match,
                               GError **error)
{
    g_autofree char *from = from_unmatched(merge, rows, match);
    g_autofree char *sql = g_strdup_printf("SELECT count(*) %s", from);
    return sql_count(merge->connection, sql, error);
}

static char *change_statement(const SqlMerge *merge, const SqlJoin *join)
{
    const SqlDriver *driver = merge->connection->driver;
    if (merge->mode == SQL_DELETE && driver->delete_statement)
        return driver->delete_statement(join);
    if (merge->mode == SQL_DELETE) {
        g_autofree char *keys = join_names(merge->keys, "@", ", ");
        return g_strdup_printf("DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s AS s)", join->table,
                               keys, keys, join->rows);
    }
    if (!merge->changed->len)
        return NULL;
    if (driver->update_statement)
        return driver->update_statement(join);
    g_autofree char *changes = join_names(merge->changed, "@ = s.@", ", ");
    return g_strdup_printf("UPDATE %s AS t SET %s FROM %s AS s WHERE %s", join->table, changes,
                           join->rows, join->match);
}

static char *insert_statement(const SqlMerge *merge, const SqlJoin *join)
{
    const char *override = merge->connection->driver->dialect.insert_override;
    g_autofree char *names = join_names(merge->names, "@", ", ");
    g_autofree char *values = join_names(merge->names, "s.@", ", ");
    g_autofree char *from = from_unmatched(merge, join->rows, join->match);
    return g_strdup_printf("INSERT INTO %s (%s) %s SELECT %s %s ORDER BY s." SQL_ORDINAL,
                           join->table, names, override ? override : "", values, from);
}

bool sql_merge_apply(SqlMerge *merge, size_t first, size_t count, int64_t *unmatched,
                     GError **error)
{
    g_autofree char *rows =
        g_strdup_printf("(SELECT * FROM %s WHERE " SQL_ORDINAL " BETWEEN %zu AND %zu)",
                        merge->stage, first, first + count - 1);
    g_autofree char *latest = last_of_each_key(merge, rows);
    g_autofree char *match = join_names(merge->keys, "t.@ = s.@", " AND ");
    SqlJoin join = {merge->table, latest, match, (const char *const *)merge->changed->pdata};
    g_autofree char *change = change_statement(merge, &join);
    g_autofree char *insert = merge->mode == SQL_UPSERT ? insert_statement(merge, &join) : NULL;
    /* An INSERT that leaves out a required column can fail even when it has no rows. */
    int64_t missing =
        insert && merge->fills_every_column ? 1 : count_unmatched(merge, rows, match, error);
    if (missing < 0 || !sql_execute(merge->connection, change, error))
        return false;
    *unmatched += insert ? 0 : missing;
    return !missing || sql_execute(merge->connection, insert, error);
}
