#include "sqldb/state.h"

#define RACE_MESSAGE "another run has saved this checkpoint since this one read it"

static bool table_exists(SqlConnection *connection, bool *exists, GError **error)
{
    g_autoptr(SqlTable) table = sql_describe(connection, SQL_STATE_TABLE, error);
    *exists = table && table->columns->len;
    return table != NULL;
}

static char *key_condition(const SqlDriver *driver, const char *key)
{
    g_autofree char *column = sql_quote_name(driver, "key");
    g_autofree char *value = sql_quote_string(driver, key);
    return g_strdup_printf("%s = %s", column, value);
}

/* The value, in an array that is empty if there is none. */
static GPtrArray *select_value(SqlConnection *connection, const char *key, const char *locking,
                               GError **error)
{
    g_autofree char *condition = key_condition(connection->driver, key);
    g_autofree char *sql = g_strdup_printf("SELECT value FROM " SQL_STATE_TABLE " WHERE %s %s",
                                           condition, locking ? locking : "");
    return sql_query(connection, sql, error);
}

static const char *value_in(const GPtrArray *cells)
{
    return cells->len && cells->pdata[0] ? cells->pdata[0] : "";
}

bool sql_state_load(SqlMember *member, const char *key, WeirBuffer *value, GError **error)
{
    bool exists;
    if (!table_exists(member->connection, &exists, error))
        return false;
    if (!exists)
        return true;
    g_autoptr(GPtrArray) cells = select_value(member->connection, key, NULL, error);
    if (cells)
        weir_buffer_append_string(value, value_in(cells));
    return cells != NULL;
}

static char *store_statement(const SqlDriver *driver, const char *key, bool present, WeirText value)
{
    g_autofree char *condition = key_condition(driver, key);
    if (!value.size)
        return g_strdup_printf("DELETE FROM " SQL_STATE_TABLE " WHERE %s", condition);
    GString *sql = g_string_new(NULL);
    if (present) {
        g_string_append(sql, "UPDATE " SQL_STATE_TABLE " SET value = ");
        driver->append_string(sql, value);
        g_string_append_printf(sql, ", updated_at = CURRENT_TIMESTAMP WHERE %s", condition);
    } else {
        g_autofree char *quoted = sql_quote_string(driver, key);
        g_string_append_printf(sql, "INSERT INTO " SQL_STATE_TABLE " VALUES (%s, ", quoted);
        driver->append_string(sql, value);
        g_string_append(sql, ", CURRENT_TIMESTAMP)");
    }
    return g_string_free(sql, FALSE);
}

static bool create_table(SqlMember *member, GError **error)
{
    const SqlDialect *dialect = &member->connection->driver->dialect;
    g_autofree char *sql = g_strdup_printf("CREATE TABLE IF NOT EXISTS " SQL_STATE_TABLE " (%s)%s",
                                           dialect->state_columns,
                                           dialect->table_options ? dialect->table_options : "");
    return sql_session_define(member, sql, NULL, error);
}

static bool swap_value(SqlMember *member, const char *key, WeirText before, WeirText after,
                       GError **error)
{
    SqlConnection *connection = member->connection;
    const SqlDriver *driver = connection->driver;
    bool exists;
    if (!table_exists(connection, &exists, error))
        return false;
    if (!exists && !before.size && !after.size)
        return true;
    if ((!exists && !create_table(member, error)) || !sql_session_write(member, error))
        return false;

    g_autoptr(GPtrArray) cells = select_value(connection, key, driver->dialect.for_update, error);
    if (!cells)
        return false;
    const char *stored = value_in(cells);
    if (strlen(stored) != before.size || (before.size && memcmp(stored, before.data, before.size)))
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT, RACE_MESSAGE);
    g_autofree char *sql = store_statement(driver, key, cells->len, after);
    return sql_execute(connection, sql, error);
}

bool sql_state_store(SqlMember *member, const char *key, WeirText before, WeirText after,
                     GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (swap_value(member, key, before, after, &failure))
        return true;
    /* Two first runs have no row to lock, and meet at the primary key instead. */
    if (weir_error_kind(failure) == WEIR_ERROR_BAD_ROW)
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT, RACE_MESSAGE " (%s)", failure->message);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
