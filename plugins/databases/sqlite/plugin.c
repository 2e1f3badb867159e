#include "database.h"

static void append_string(GString *sql, WeirText text)
{
    sql_append_quoted(sql, text, '\'', '\'');
}

static char *index_key(SqlConnection *connection, const char *table, const char *const *keys)
{
    g_autofree char *tests = g_strjoinv(" = 1 AND ", (char **)keys);
    g_autofree char *explain =
        g_strdup_printf("EXPLAIN QUERY PLAN SELECT 1 FROM %s WHERE %s = 1", table, tests);
    g_autoptr(GPtrArray) plan = sql_query(connection, explain, NULL);
    if (!plan || !plan->len || !g_str_has_prefix(plan->pdata[plan->len - 1], "SCAN"))
        return NULL;
    g_autofree char *list = g_strjoinv(", ", (char **)keys);
    g_autofree char *name = g_strdup_printf("_weir_key_%x", g_str_hash(explain));
    g_autofree char *create = g_strdup_printf("CREATE INDEX %s ON %s (%s)", name, table, list);
    return sql_execute(connection, create, NULL) ? g_strconcat("DROP INDEX ", name, NULL) : NULL;
}

const SqlDriver sqlite_driver = {
    .name = "sqlite",
    .dialect =
        {
            .quotes = "\"\"",
            .names_ignore_case = true,
            .commit = "COMMIT",
            .savepoint = "SAVEPOINT weir",
            .keep = "RELEASE weir; SAVEPOINT weir",
            .undo = "ROLLBACK TO weir",
            .release = "RELEASE weir",
            .foreign_keys_off = "PRAGMA foreign_keys = OFF",
            .foreign_keys_on = "PRAGMA foreign_keys = ON",
            .state_columns = "key TEXT PRIMARY KEY, value TEXT NOT NULL, updated_at TIMESTAMP",
            .list_tables = "SELECT NULL, name FROM sqlite_master WHERE type IN ('table', 'view') "
                           "AND name NOT GLOB 'sqlite_*' ORDER BY name",
        },
    .identity = sqlite_identity,
    .connect = sqlite_connect,
    .disconnect = sqlite_disconnect,
    .execute = sqlite_execute,
    .append_string = append_string,
    .describe = sqlite_describe,
    .open_reader = sqlite_open_reader,
    .append_comparison = sqlite_append_comparison,
    .select = sqlite_select,
    .read = sqlite_read,
    .interrupt_reader = sqlite_interrupt_reader,
    .close_reader = sqlite_close_reader,
    .begin = sqlite_begin,
    .check_deferred = sqlite_check_deferred,
    .find_cascades = sqlite_find_cascades,
    .type_name = sqlite_type_name,
    .index_key = index_key,
    .open_writer = sqlite_open_writer,
    .encode = sqlite_encode,
    .write = sqlite_write,
    .close_writer = sqlite_close_writer,
};

SQL_DEFINE_CLASSES(sqlite_driver, sql_source_options, sql_sink_options);

static const WeirPlugin plugin = {
    .size = sizeof(WeirPlugin),
    .name = "sqlite",
    .aliases = "sqlite3",
    .summary = "SQLite databases, by URL or as plain files",
    .flags = WEIR_FORMAT_LOCAL_FILE | WEIR_FORMAT_BINARY | WEIR_LOOSE_TYPES,
    .schemes = "sqlite|sqlite3",
    .suffixes = "db|sqlite|sqlite3",
    .magic = "53514c69746520666f726d6174203300",
    .media_types = "application/vnd.sqlite3",
    .source = &source_class,
    .sink = &sink_class,
    .reader = &source_class,
};

WEIR_MODULE(&plugin)
