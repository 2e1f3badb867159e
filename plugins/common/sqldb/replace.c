#include "sqldb/replace.h"

#include "sqldb/statements.h"

bool sql_replace_shrink_limit(const SqlSinkConfig *config, double *percent, GError **error)
{
    *percent = 100;
    if (!config->max_shrink)
        return true;
    char *end;
    *percent = g_ascii_strtod(config->max_shrink, &end);
    if (end == config->max_shrink || strcmp(end, "%") != 0 || !(*percent >= 0 && *percent <= 100))
        return weir_fail(error, "--max-shrink takes a percentage such as 20%%, not \"%s\"",
                         config->max_shrink);
    return true;
}

static char *on_replaced_rows(const SqlLayout *layout, const char *verb)
{
    g_autofree char *table = sql_table_quoted(layout->connection->driver, layout->table);
    if (!layout->config->replace_where)
        return g_strdup_printf("%s FROM %s", verb, table);
    g_autofree char *where = sql_fill_parameters(
        layout->connection->driver, layout->connection->context, layout->config->replace_where);
    return g_strdup_printf("%s FROM %s WHERE (%s%s)", verb, table, where,
                           strpbrk(where, "-#") ? "\n" : "");
}

char *sql_replace_statement(const SqlLayout *layout)
{
    return on_replaced_rows(layout, "DELETE");
}

static bool check_cascades(const SqlLayout *layout, GError **error)
{
    const SqlDriver *driver = layout->connection->driver;
    if (layout->config->disable_fk_checks || !driver->find_cascades)
        return true;
    g_autoptr(GPtrArray) cascades = driver->find_cascades(layout->connection, layout->table, error);
    if (!cascades)
        return false;
    for (guint i = 0; i < cascades->len; i++) {
        const char *other = cascades->pdata[i];
        g_autofree char *sql =
            g_strdup_printf("SELECT CASE WHEN EXISTS (SELECT 1 FROM %s) THEN 1 ELSE 0 END", other);
        int64_t has_rows = sql_count(layout->connection, sql, error);
        if (has_rows)
            return has_rows > 0 &&
                   weir_fail(error,
                             "emptying %s would also delete or change rows of %s, through a "
                             "foreign key; use --mode upsert, or --disable-fk-checks",
                             layout->config->common.table, other);
    }
    return true;
}

bool sql_replace_begin(const SqlLayout *layout, int64_t *removed, GError **error)
{
    SqlConnection *connection = layout->connection;
    const SqlDialect *dialect = &connection->driver->dialect;
    g_autofree char *table = sql_table_quoted(connection->driver, layout->table);
    g_autofree char *lock =
        dialect->lock_table ? g_strjoin(" ", dialect->lock_table, table, dialect->lock_mode, NULL)
                            : NULL;
    if (!sql_execute(connection, lock, error) || !check_cascades(layout, error))
        return false;

    g_autofree char *sql = sql_replace_statement(layout);
    g_autoptr(GError) failure = NULL;
    if (connection->driver->execute(connection, sql, removed, NULL, &failure))
        return true;
    bool constraint = weir_error_kind(failure) == WEIR_ERROR_BAD_ROW;
    return weir_fail_as(error, constraint ? WEIR_ERROR_FATAL : weir_error_kind(failure),
                        "cannot remove the old rows of %s: %s%s", layout->config->common.table,
                        failure->message,
                        constraint ? "; --mode upsert or --disable-fk-checks may help" : "");
}

/* Rows outside the condition would be loaded once more by every rerun. */
static bool check_all_inside(const SqlLayout *layout, int64_t written, GError **error)
{
    g_autofree char *sql = on_replaced_rows(layout, "SELECT count(*)");
    int64_t inside = sql_count(layout->connection, sql, error);
    if (inside >= 0 && inside < written)
        return weir_fail(error,
                         "%" G_GINT64_FORMAT " of the input's rows do not meet replace_where "
                         "(%s); filter them out with a query",
                         written - inside, layout->config->replace_where);
    return inside >= 0;
}

bool sql_replace_check(const SqlLayout *layout, int64_t removed, const SqlTally *tally,
                       GError **error)
{
    const SqlSinkConfig *config = layout->config;
    if (!tally->written && !config->allow_empty)
        return weir_fail(error,
                         "%s, so the rows of %s were not replaced; --allow-empty (allow_empty) "
                         "lets it empty the table",
                         tally->rejected ? "every row was bad" : "the input has no rows",
                         config->common.table);
    double percent;
    if (!sql_replace_shrink_limit(config, &percent, error))
        return false;
    if ((double)(removed - tally->written) * 100 > (double)removed * percent)
        return weir_fail(error,
                         "%" G_GINT64_FORMAT " rows would replace %" G_GINT64_FORMAT
                         " in %s, which is more than the %s fewer that --max-shrink (max_shrink) "
                         "allows",
                         tally->written, removed, config->common.table, config->max_shrink);
    return !config->replace_where || config->mode != SQL_REPLACE ||
           check_all_inside(layout, tally->written, error);
}
