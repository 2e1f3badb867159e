/* The life of a load, from looking at the table to the commit. */
#include "sqldb/replace.h"
#include "sqldb/sqldb.h"
#include "sqldb/state.h"
#include "sqldb/statements.h"

/* Enough that the round trips around each piece do not count. */
enum { PIECE_BYTES = 2 << 20 };

#define ENDS_TRANSACTION "COMMIT|ROLLBACK|ABORT|START|BEGIN(?:\\s+(?:TRANSACTION|WORK)|\\s*$)"
#define IS_DDL                                                                                     \
    "(?:CREATE|DROP)(?!\\s+TEMPORARY)|ALTER|TRUNCATE|RENAME|LOCK|GRANT|REVOKE|ANALYZE|OPTIMIZE|"   \
    "REPAIR|FLUSH"

typedef struct {
    SqlMember member;
    const SqlSinkConfig *config;
    SqlTable *table;
    SqlLayout layout;
    bool replaces;
    int64_t removed;
    SqlLoad *load;
} Sink;

static bool check_user_sql(const SqlDialect *dialect, const char *option, const char *const *items,
                           GError **error)
{
    for (; items && *items; items++) {
        g_autoptr(GPtrArray) statements = sql_split_statements(dialect, *items);
        for (guint i = 0; i < statements->len; i++) {
            const char *statement = statements->pdata[i];
            if (sql_starts_with(statement, ENDS_TRANSACTION) ||
                (dialect->ddl_commits && sql_starts_with(statement, IS_DDL)))
                return weir_fail(
                    error, "`%s` runs inside the load's transaction, which this would end: %s",
                    option, statement);
        }
    }
    return true;
}

static bool check_config(const Sink *sink, const SqlDialect *dialect, GError **error)
{
    const SqlSinkConfig *config = sink->config;
    double percent;
    if (!config->common.table || !*config->common.table)
        return weir_fail(error, "say which table to load with --table or ?table=");
    if (config->common.batch_size < 1)
        return weir_fail(error, "--batch-size must be at least 1");
    if ((config->replace_where || config->max_shrink) && config->mode != SQL_REPLACE &&
        !sink->replaces)
        return weir_fail(error, "%s needs --mode replace",
                         config->replace_where ? "replace_where" : "max_shrink");
    return sql_replace_shrink_limit(config, &percent, error) &&
           check_user_sql(dialect, "before", config->before, error) &&
           check_user_sql(dialect, "after", config->after, error);
}

static bool describe(Sink *sink, GError **error)
{
    SqlTable *table = sql_describe(sink->member.connection, sink->config->common.table, error);
    if (!table)
        return false;
    sql_table_free(sink->table);
    sink->table = table;
    sink->layout = (SqlLayout){sink->member.connection, sink->config, table};
    return !table->obstacle || weir_fail(error, "%s", table->obstacle);
}

static bool exists(const Sink *sink)
{
    return sink->table->columns->len;
}

static bool check_can_exist(const Sink *sink, GError **error)
{
    const SqlSinkConfig *config = sink->config;
    if (exists(sink))
        return true;
    if (!config->create)
        return sql_fail_no_table(sink->member.connection, config->common.table,
                                 "; --create makes it from the input's columns", error);
    if (sql_mode_is_keyed(config->mode) && (!config->key || !*config->key))
        return weir_fail(error, "a new table has no primary key; name the key with --key");
    return true;
}

static bool look_at_table(Sink *sink, GError **error)
{
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    /* The SQL in `before` may be what makes the table. */
    return describe(sink, error) && (sink->config->before || check_can_exist(sink, error));
}

void *sql_sink_open(const SqlDriver *driver, const WeirSinkRequest *request, GError **error)
{
    const SqlSinkConfig *config = request->config;
    Sink *sink = g_new0(Sink, 1);
    sink->config = config;
    sink->member.address = (SqlAddress){request->context, &config->common, request->url, NULL};
    sink->member.disable_fk_checks = config->disable_fk_checks;
    /* Update and delete bring no rows that could take the place of the old ones. */
    sink->replaces =
        config->mode == SQL_REPLACE ||
        (request->full_refresh && config->mode != SQL_UPDATE && config->mode != SQL_DELETE);
    if (check_config(sink, &driver->dialect, error) &&
        sql_session_join(&sink->member, driver, !sql_sink_can_roll_back(sink), error) &&
        look_at_table(sink, error))
        return sink;
    sql_sink_close(sink);
    return NULL;
}

/* A replace is all or nothing, whatever `transaction` says. */
bool sql_sink_can_roll_back(void *self)
{
    const Sink *sink = self;
    return sink->config->transaction == SQL_SINGLE || sink->replaces;
}

const WeirField *sql_sink_target(void *self, const char *column)
{
    const Sink *sink = self;
    const SqlColumn *found = sql_layout_find(&sink->layout, column);
    return found && found->field.type != WEIR_CELLS ? &found->field : NULL;
}

bool sql_sink_load_checkpoint(void *self, const char *key, WeirBuffer *value, GError **error)
{
    Sink *sink = self;
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    return sql_state_load(&sink->member, key, value, error);
}

static void plan_statements(WeirBuffer *text, const char *const *statements)
{
    for (; statements && *statements; statements++)
        weir_buffer_printf(text, "%s%s\n", *statements,
                           g_str_has_suffix(*statements, ";") ? "" : ";");
}

bool sql_sink_plan(void *self, const WeirSchema *schema, WeirBuffer *text, GError **error)
{
    static const char *const actions[] = {"append the rows to", "update matching rows of",
                                          "upsert the rows into", "delete matching rows from",
                                          "load the rows into"};
    Sink *sink = self;
    const SqlSinkConfig *config = sink->config;
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    g_autofree char *define = NULL, *undo = NULL;
    if (schema->count && (exists(sink) || config->create) &&
        !sql_layout_define(&sink->layout, schema, &define, &undo, error))
        return false;
    if (schema->count && exists(sink) && !define) {
        g_autoptr(GArray) pairs = sql_layout_pair(&sink->layout, schema, error);
        if (!pairs)
            return false;
    }
    g_autofree char *removal =
        sink->replaces && exists(sink) ? sql_replace_statement(&sink->layout) : NULL;
    plan_statements(text, config->before);
    plan_statements(text, (const char *[]){define, NULL});
    plan_statements(text, (const char *[]){removal, NULL});
    weir_buffer_printf(text, "-- %s %s, in %s\n", actions[config->mode], config->common.table,
                       sql_sink_can_roll_back(sink) ? "one transaction" : "a transaction a batch");
    plan_statements(text, config->after);
    return true;
}

/* What the user's own SQL breaks is no bad row. */
static bool fail_in(const char *step, const GError *failure, GError **error)
{
    WeirErrorKind kind = weir_error_kind(failure);
    return weir_fail_as(error, kind == WEIR_ERROR_BAD_ROW ? WEIR_ERROR_FATAL : kind, "%s: %s", step,
                        failure->message);
}

static bool run_user_sql(Sink *sink, const char *option, const char *const *items, GError **error)
{
    for (; items && *items; items++) {
        g_autoptr(GError) failure = NULL;
        if (!sql_session_write(&sink->member, error))
            return false;
        SqlConnection *connection = sink->member.connection;
        g_autofree char *sql = sql_fill_parameters(connection->driver, connection->context, *items);
        if (!sql_execute(connection, sql, &failure))
            return fail_in(option, failure, error);
    }
    return true;
}

static bool define_table(Sink *sink, const WeirSchema *schema, GError **error)
{
    if (!check_can_exist(sink, error))
        return false;
    if (!schema->count)
        return true;
    g_autofree char *define = NULL, *undo = NULL;
    if (!sql_layout_define(&sink->layout, schema, &define, &undo, error))
        return false;
    if (define &&
        !(sql_session_define(&sink->member, define, undo, error) && describe(sink, error)))
        return false;
    return exists(sink) || weir_fail(error, "the database made table %s under another name",
                                     sink->config->common.table);
}

bool sql_sink_begin(void *self, const WeirSchema *schema, GError **error)
{
    Sink *sink = self;
    const char *const *before = sink->config->before;
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    /* DDL from a second connection would wait for the locks that `before` takes. */
    bool define_first = sink->member.connection->driver->dialect.ddl_commits;
    if (!sql_session_write(&sink->member, error) ||
        !run_user_sql(sink, "before", define_first ? NULL : before, error) ||
        !describe(sink, error) || !define_table(sink, schema, error) ||
        !run_user_sql(sink, "before", define_first ? before : NULL, error))
        return false;
    if (sink->replaces && exists(sink) && !sql_replace_begin(&sink->layout, &sink->removed, error))
        return false;
    if (!schema->count) {
        if (!exists(sink))
            weir_warn(sink->member.address.context,
                      "the input has no columns, so table %s was not created",
                      sink->config->common.table);
        return true;
    }
    int64_t batch_size = sql_sink_can_roll_back(sink) ? 0 : sink->config->common.batch_size;
    sink->load = sql_load_new(&sink->member, &sink->layout, schema, batch_size, error);
    return sink->load != NULL;
}

size_t sql_sink_group_bytes(void *self)
{
    return sql_sink_can_roll_back(self) ? PIECE_BYTES : 0;
}

bool sql_sink_encode(void *self, WeirPiece *piece, GError **error)
{
    const Sink *sink = self;
    if (!sink->load)
        return weir_fail(error, "the input's rows have no columns");
    sql_load_encode(sink->load, piece);
    return true;
}

bool sql_sink_write(void *self, const WeirPiece *piece, GError **error)
{
    Sink *sink = self;
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    return sql_load_write(sink->load, piece, error);
}

static void report_unmatched(const Sink *sink, int64_t unmatched)
{
    WeirContext *context = sink->member.address.context;
    if (sink->config->mode == SQL_UPDATE || sink->config->mode == SQL_DELETE)
        weir_count(context, "rows_unmatched", unmatched);
    if (unmatched)
        weir_warn(context, "%" G_GINT64_FORMAT " %s no row of %s", unmatched,
                  unmatched == 1 ? "row matched" : "rows matched", sink->config->common.table);
}

bool sql_sink_prepare(void *self, GError **error)
{
    Sink *sink = self;
    SqlConnection *connection = sink->member.connection;
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    if (!sql_session_write(&sink->member, error) ||
        (sink->load && !sql_load_finish(sink->load, error)))
        return false;
    SqlTally tally = sink->load ? *sql_load_tally(sink->load) : (SqlTally){0};
    if (sink->replaces && !sql_replace_check(&sink->layout, sink->removed, &tally, error))
        return false;
    if (!run_user_sql(sink, "after", sink->config->after, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (connection->driver->check_deferred &&
        !connection->driver->check_deferred(connection, &failure))
        return fail_in("a deferred constraint", failure, error);
    report_unmatched(sink, tally.unmatched);
    return true;
}

bool sql_sink_store_checkpoint(void *self, const char *key, WeirText before, WeirText after,
                               GError **error)
{
    Sink *sink = self;
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    return sql_state_store(&sink->member, key, before, after, error);
}

bool sql_sink_commit(void *self, GError **error)
{
    Sink *sink = self;
    g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
    if (!sql_session_commit(&sink->member, error))
        return false;
    if (sink->load)
        sql_load_committed(sink->load);
    return true;
}

void sql_sink_interrupt(void *self)
{
    sql_interrupt(((Sink *)self)->member.connection);
}

void sql_sink_close(void *self)
{
    Sink *sink = self;
    if (sink->load) {
        g_autoptr(GMutexLocker) locker = sql_session_lock(&sink->member);
        sql_load_free(sink->load);
    }
    sql_session_leave(&sink->member);
    sql_table_free(sink->table);
    g_free(sink);
}
