#include "sqldb/connection.h"

char *sql_identity(const SqlDriver *driver, const SqlAddress *address)
{
    if (driver->identity)
        return driver->identity(address);
    const SqlServerConfig *server = &address->config->server;
    const TunnelConfig *tunnel = &server->tunnel;
    g_autofree char *hops = tunnel->ssh ? g_strjoinv(" ", (char **)tunnel->ssh) : g_strdup("");
    return g_strdup_printf("%s\n%s\n%s\n%s\n%d", address->url,
                           server->database ? server->database : "", hops,
                           tunnel->proxy ? tunnel->proxy : "", server->tls);
}

bool sql_keep_going(SqlConnection *connection, GError **error)
{
    if (!weir_keep_going(connection->context, error))
        return false;
    return !g_atomic_int_get(&connection->interrupted) ||
           weir_fail_as(error, WEIR_ERROR_CANCELLED, "interrupted");
}

void sql_interrupt(SqlConnection *connection)
{
    g_atomic_int_set(&connection->interrupted, true);
    if (connection->driver->interrupt)
        connection->driver->interrupt(connection);
}

bool sql_execute(SqlConnection *connection, const char *sql, GError **error)
{
    return !sql || connection->driver->execute(connection, sql, NULL, NULL, error);
}

GPtrArray *sql_query(SqlConnection *connection, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    if (!connection->driver->execute(connection, sql, NULL, cells, error))
        return NULL;
    return g_steal_pointer(&cells);
}

int64_t sql_count(SqlConnection *connection, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) cells = sql_query(connection, sql, error);
    if (!cells)
        return -1;
    return cells->len && cells->pdata[0] ? g_ascii_strtoll(cells->pdata[0], NULL, 10) : 0;
}

void sql_disconnect(SqlConnection *connection)
{
    if (connection)
        connection->driver->disconnect(connection);
}

SqlTable *sql_describe(SqlConnection *connection, const char *spelling, GError **error)
{
    g_autoptr(SqlTable) table = sql_table_new(connection->driver, spelling);
    if (!connection->driver->describe(connection, table, error))
        return NULL;
    return g_steal_pointer(&table);
}

GPtrArray *sql_table_names(SqlConnection *connection, GError **error)
{
    const SqlDriver *driver = connection->driver;
    g_autoptr(GPtrArray) cells = sql_query(connection, driver->dialect.list_tables, error);
    if (!cells)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i + 1 < cells->len; i += 2) {
        const char *name = cells->pdata[i + 1];
        if (name && strcmp(name, SQL_STATE_TABLE) != 0)
            g_ptr_array_add(names, sql_table_spelling(driver, cells->pdata[i], name));
    }
    return names;
}

bool sql_fail_no_table(SqlConnection *connection, const char *spelling, const char *advice,
                       GError **error)
{
    g_autoptr(GPtrArray) names = sql_table_names(connection, error);
    if (!names)
        return false;
    const char *nearest =
        weir_nearest_name(spelling, (const char *const *)names->pdata, names->len);
    g_autofree char *hint = nearest ? g_strdup_printf(" (did you mean %s?)", nearest) : NULL;
    return weir_fail_as(error, WEIR_ERROR_NOT_FOUND, "there is no table %s%s%s", spelling,
                        hint ? hint : "", advice);
}
