#include "server.h"

#define BEGIN_READING "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"

/* The leader's transaction keeps the view alive. It holds no locks, so it is in no one's way. */
struct Snapshot {
    GMutex mutex;
    Server *leader;
    char *name; /* quoted; NULL if the server cannot export one */
    bool utf8;
};

static void free_snapshot(void *data)
{
    Snapshot *snapshot = data;
    sql_disconnect((SqlConnection *)snapshot->leader);
    g_mutex_clear(&snapshot->mutex);
    g_free(snapshot->name);
    g_free(snapshot);
}

static void *new_snapshot(void *address, GError **error)
{
    g_autoptr(SqlConnection) leader = postgresql_connect(address, SQL_READING, error);
    if (!leader)
        return NULL;
    g_autoptr(GPtrArray) name =
        sql_query(leader, BEGIN_READING "; SELECT pg_export_snapshot()", NULL);
    if (!sql_execute(
            leader, name ? "SAVEPOINT weir" : "ROLLBACK; " BEGIN_READING "; SAVEPOINT weir", error))
        return NULL;
    Snapshot *snapshot = g_new0(Snapshot, 1);
    g_mutex_init(&snapshot->mutex);
    snapshot->leader = (Server *)g_steal_pointer(&leader);
    snapshot->utf8 =
        !g_strcmp0(PQparameterStatus(snapshot->leader->connection, "server_encoding"), "UTF8");
    snapshot->name = name ? sql_quote_string(&postgresql_driver, name->pdata[0]) : NULL;
    return snapshot;
}

Snapshot *snapshot_of(const SqlAddress *address, GError **error)
{
    g_autofree char *identity = sql_identity(&postgresql_driver, address);
    g_autofree char *key = g_strconcat("postgresql snapshot ", identity, NULL);
    return weir_shared(address->context, key, new_snapshot, (void *)address, free_snapshot, error);
}

bool snapshot_is_shared(const Snapshot *snapshot)
{
    return snapshot->name;
}

bool snapshot_is_utf8(const Snapshot *snapshot)
{
    return snapshot->utf8;
}

Server *snapshot_connect(const Snapshot *snapshot, const SqlAddress *address, GError **error)
{
    g_autoptr(SqlConnection) connection = postgresql_connect(address, SQL_READING, error);
    g_autofree char *sql = g_strconcat(
        BEGIN_READING, snapshot->name ? "; SET TRANSACTION SNAPSHOT " : NULL, snapshot->name, NULL);
    if (!connection || !sql_execute(connection, sql, error))
        return NULL;
    return (Server *)g_steal_pointer(&connection);
}

/* Leaves the transaction as it was, with no error and no lock. */
static PGresult *describe(Server *server, const char *sql, GError **error)
{
    PGconn *connection = server->connection;
    g_autoptr(PGresult) prepared =
        postgresql_success(server, PQsendPrepare(connection, "", sql, 0, NULL), error);
    g_autoptr(PGresult) described =
        prepared ? postgresql_success(server, PQsendDescribePrepared(connection, ""), error) : NULL;
    if (!sql_execute(&server->base, "ROLLBACK TO weir", described ? error : NULL))
        return NULL;
    return g_steal_pointer(&described);
}

static GPtrArray *type_names(Server *server, const PGresult *described, GError **error)
{
    g_autoptr(GString) sql =
        g_string_new("SELECT format_type(column2::oid, column3) FROM (VALUES ");
    for (int i = 0; i < PQnfields(described); i++)
        g_string_append_printf(sql, "%s(%d, %u, %d)", i ? ", " : "", i, PQftype(described, i),
                               PQfmod(described, i));
    g_string_append(sql, ") AS types ORDER BY column1");
    return sql_query(&server->base, sql->str, error);
}

SqlTable *snapshot_describe(Snapshot *snapshot, WeirContext *context, const char *sql,
                            bool *copyable, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&snapshot->mutex);
    Server *leader = snapshot->leader;
    leader->base.context = context;
    g_autoptr(PGresult) described = describe(leader, sql, error);
    if (described && !PQnfields(described))
        weir_fail(error, "a query is read-only and must return rows, unlike this statement");
    if (!described || !PQnfields(described))
        return NULL;
    g_autofree char *nested = g_strdup_printf("SELECT FROM (%s\n) AS q", sql);
    g_autoptr(PGresult) as_subquery = describe(leader, nested, NULL);
    *copyable = as_subquery != NULL;
    g_autoptr(GPtrArray) names = type_names(leader, described, error);
    if (!names)
        return NULL;

    SqlTable *table = sql_table_new(&postgresql_driver, "");
    for (int i = 0; i < PQnfields(described) && (guint)i < names->len; i++) {
        g_autofree char *native = g_strconcat("postgresql:", names->pdata[i], NULL);
        SqlColumn *column = sql_table_add_column(table, PQfname(described, i), native);
        if (*copyable)
            postgresql_read_type(column, PQftype(described, i), PQfmod(described, i));
        column->field.native = column->type;
    }
    return table;
}
