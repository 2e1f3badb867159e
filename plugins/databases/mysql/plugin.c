#include "server.h"

static bool begin(SqlConnection *connection, GError **error)
{
    return sql_execute(connection, "START TRANSACTION", error);
}

static char *stage_statement(const char *stage, const char *table, const char *selected)
{
    return g_strdup_printf(
        "CREATE TEMPORARY TABLE %s (PRIMARY KEY (" SQL_ORDINAL ")) ENGINE = InnoDB "
        "SELECT %s, CAST(POW(2, 60) AS SIGNED) AS " SQL_ORDINAL " FROM %s LIMIT 0",
        stage, selected, table);
}

static char *update_statement(const SqlJoin *join)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "UPDATE %s AS t JOIN %s AS s ON %s SET", join->table, join->rows,
                    join->match);
    for (const char *const *name = join->changed; *name; name++)
        g_string_append_printf(sql, " t.%s = s.%s%s", *name, *name, name[1] ? "," : "");
    return g_string_free(sql, FALSE);
}

static char *delete_statement(const SqlJoin *join)
{
    return g_strdup_printf("DELETE t FROM %s AS t JOIN %s AS s ON %s", join->table, join->rows,
                           join->match);
}

const SqlDriver maria_driver = {
    .name = "mysql",
    .dialect =
        {
            .quotes = "``",
            .has_schemas = true,
            .longest_name = 64,
            .names_ignore_case = true,
            .backslash_escapes = true,
            .no_zones = true,
            .ddl_commits = true,
            .commit = "COMMIT",
            .savepoint = "SAVEPOINT weir",
            .keep = "SAVEPOINT weir",
            .undo = "ROLLBACK TO weir",
            .foreign_keys_off = "SET foreign_key_checks = 0",
            .foreign_keys_on = "SET foreign_key_checks = 1",
            .for_update = "FOR UPDATE",
            .table_options = " ENGINE = InnoDB DEFAULT CHARSET = utf8mb4",
            .drop_stage = "DROP TEMPORARY TABLE",
            .state_columns = "`key` varchar(700) COLLATE utf8mb4_bin PRIMARY KEY, "
                             "value longtext NOT NULL, updated_at datetime",
            .list_tables =
                "SELECT NULL, table_name FROM information_schema.tables "
                "WHERE table_schema = DATABASE() AND table_type <> 'SEQUENCE' ORDER BY 2",
        },
    .connect = maria_connect,
    .disconnect = maria_disconnect,
    .interrupt = maria_interrupt,
    .execute = maria_execute,
    .append_string = maria_append_string,
    .describe = maria_describe,
    .find_cascades = maria_find_cascades,
    .open_reader = maria_open_reader,
    .append_comparison = maria_append_comparison,
    .select = maria_select,
    .read = maria_read,
    .interrupt_reader = maria_interrupt_reader,
    .close_reader = maria_close_reader,
    .begin = begin,
    .type_name = maria_type_name,
    .stage_statement = stage_statement,
    .update_statement = update_statement,
    .delete_statement = delete_statement,
    .open_writer = maria_open_writer,
    .encode = maria_encode,
    .write = maria_write,
    .close_writer = maria_close_writer,
};

SQL_DEFINE_CLASSES(maria_driver, sql_server_source_options, sql_server_sink_options);

static const WeirPlugin plugin = {
    .size = sizeof(WeirPlugin),
    .name = "mysql",
    .aliases = "mariadb",
    .summary = "MySQL and MariaDB",
    .schemes = "mysql|mariadb",
    .source = &source_class,
    .sink = &sink_class,
};

WEIR_MODULE(&plugin)
