#include "server.h"

static void append_string(GString *sql, WeirText text)
{
    sql_append_quoted(sql, text, '\'', '\'');
}

static bool begin(SqlConnection *connection, GError **error)
{
    return sql_execute(connection, "BEGIN", error);
}

static bool check_deferred(SqlConnection *connection, GError **error)
{
    return sql_execute(connection, "SET CONSTRAINTS ALL IMMEDIATE", error);
}

const SqlDriver postgresql_driver = {
    .name = "postgresql",
    .dialect =
        {
            .quotes = "\"\"",
            .has_schemas = true,
            .longest_name = 63,
            .commit = "COMMIT",
            .savepoint = "SAVEPOINT weir",
            .keep = "RELEASE weir; SAVEPOINT weir",
            .undo = "ROLLBACK TO weir",
            .release = "RELEASE weir",
            .foreign_keys_off = "SET session_replication_role = replica",
            .foreign_keys_on = "RESET session_replication_role",
            .lock_table = "LOCK TABLE",
            .lock_mode = "IN SHARE ROW EXCLUSIVE MODE",
            .for_update = "FOR UPDATE",
            .insert_override = "OVERRIDING SYSTEM VALUE",
            .empty_stage = "TRUNCATE",
            .state_columns = "key text PRIMARY KEY, value text NOT NULL, updated_at timestamptz",
            .list_tables =
                "SELECT nullif(nspname, current_schema()), relname FROM pg_class JOIN pg_namespace "
                "AS n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT "
                "relispartition AND nspname !~ '^(pg_|information_schema$)' "
                "ORDER BY 1 NULLS FIRST, 2",
        },
    .connect = postgresql_connect,
    .disconnect = postgresql_disconnect,
    .execute = postgresql_execute,
    .append_string = append_string,
    .describe = postgresql_describe,
    .open_reader = postgresql_open_reader,
    .append_comparison = postgresql_append_comparison,
    .select = postgresql_select,
    .next_split = postgresql_next_split,
    .read = postgresql_read,
    .free_split = postgresql_free_split,
    .interrupt_reader = postgresql_interrupt_reader,
    .close_reader = postgresql_close_reader,
    .begin = begin,
    .check_deferred = check_deferred,
    .find_cascades = postgresql_find_cascades,
    .type_name = postgresql_type_name,
    .open_writer = postgresql_open_writer,
    .encode = postgresql_encode,
    .write = postgresql_write,
    .close_writer = postgresql_close_writer,
};

SQL_DEFINE_CLASSES(postgresql_driver, sql_server_source_options, sql_server_sink_options);

static const WeirPlugin plugin = {
    .size = sizeof(WeirPlugin),
    .name = "postgresql",
    .aliases = "postgres",
    .summary = "PostgreSQL, through binary COPY",
    .schemes = "postgresql|postgres",
    .source = &source_class,
    .sink = &sink_class,
};

WEIR_MODULE(&plugin)
