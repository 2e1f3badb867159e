/* Reads with binary COPY. A large table is read as ranges of pages, on several connections. */
#include "server.h"

enum {
    RANGE_PAGES = 512,
    MOST_CONNECTIONS = 8,
    FIRST_VERSION_WITH_RANGE_SCANS = 140000,
    TURN_WAIT = 20000,
    COPY_HEAD = sizeof COPY_SIGNATURE - 1 + 8,
};

typedef struct {
    SqlReader base;
    SqlAddress address;
    Snapshot *snapshot;
    SqlTable *columns;
    bool copyable;
    WeirSchema *all, *selected;
    Form *forms;
    char *select;
    int64_t range_count, next_range; /* one range stands for the whole */
    int64_t rows;

    GMutex mutex;
    GCond changed;
    GPtrArray *servers; /* all that are open */
    GQueue idle;
    GQueue waiting; /* splits with no connection yet, oldest first */
    guint openable;
    bool interrupted;
} Reader;

typedef struct {
    char *sql;
    Server *server;
    bool in_rows; /* the head of the COPY has passed */
} Split;

SqlReader *postgresql_open_reader(const SqlAddress *address, const SqlSelection *selection,
                                  GError **error)
{
    Snapshot *snapshot = snapshot_of(address, error);
    g_autofree char *sql = selection->table ? g_strconcat("SELECT * FROM ", selection->table, NULL)
                                            : g_strdup(selection->query);
    bool copyable;
    SqlTable *columns =
        snapshot ? snapshot_describe(snapshot, address->context, sql, &copyable, error) : NULL;
    if (!columns)
        return NULL;
    g_autofree WeirField *fields = g_new(WeirField, columns->columns->len);
    for (guint i = 0; i < columns->columns->len; i++) {
        const SqlColumn *column = columns->columns->pdata[i];
        fields[i] = column->field;
        if (column->code == FORM_NUMBER)
            fields[i] = sql_exact_cells(&column->field);
    }
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){
        .address = *address, .snapshot = snapshot, .columns = columns, .copyable = copyable};
    reader->base.schema = reader->all = weir_schema_new(fields, columns->columns->len);
    reader->servers = g_ptr_array_new_with_free_func((GDestroyNotify)sql_disconnect);
    g_mutex_init(&reader->mutex);
    g_cond_init(&reader->changed);
    return &reader->base;
}

static void append_value(GString *sql, const WeirField *field, const WeirColumn *values, size_t row)
{
    g_auto(WeirBuffer) text = {0};
    weir_text_append_value(&text, field, values, row);
    postgresql_driver.append_string(sql, (WeirText){text.data, text.size});
}

bool postgresql_append_comparison(SqlReader *self, size_t position, const WeirPredicate *predicate,
                                  GString *sql)
{
    const Reader *reader = (Reader *)self;
    const SqlColumn *column = reader->columns->columns->pdata[position];
    WeirType type = column->field.type;
    /* character(n) ignores spaces at the end. */
    if (column->code != FORM_BINARY || type == WEIR_BINARY || type == WEIR_JSON ||
        g_str_has_prefix(column->type, "postgresql:character(") ||
        g_str_equal(column->type, "postgresql:bpchar"))
        return false;
    if (!snapshot_is_utf8(reader->snapshot) && !sql_is_ascii(predicate->values))
        return false;
    sql_append_name(sql, &postgresql_driver, column->name);
    if (type == WEIR_TEXT && predicate->comparison != WEIR_IN)
        g_string_append(sql, " COLLATE \"C\"");
    sql_append_operands(sql, predicate, append_value);
    return true;
}

/* A query's columns go by number, since their names may repeat. */
static char *select_statement(const Reader *reader, const SqlSelection *selection)
{
    GString *sql = g_string_new("SELECT ");
    for (size_t i = 0; i < selection->column_count; i++) {
        const SqlColumn *column = reader->columns->columns->pdata[selection->columns[i]];
        g_autofree char *name = selection->table ? sql_quote_name(&postgresql_driver, column->name)
                                                 : g_strdup_printf("c%zu", selection->columns[i]);
        g_string_append(sql, i ? ", " : "");
        /* format() spells a value as psql shows it, which a cast to text does not always do. */
        if (column->code == FORM_TEXT)
            g_string_append_printf(sql, "CASE num_nulls(%s) WHEN 0 THEN format('%%s', %s) END",
                                   name, name);
        else
            g_string_append_printf(sql, "%s%s", name, column->code == FORM_NUMBER ? "::text" : "");
    }
    if (selection->table) {
        sql_append_from(sql, selection);
        return g_string_free(sql, FALSE);
    }
    g_string_append_printf(sql, " FROM (%s\n) AS q (c0", selection->query);
    for (size_t i = 1; i < reader->all->count; i++)
        g_string_append_printf(sql, ", c%zu", i);
    g_string_append_c(sql, ')');
    return g_string_free(sql, FALSE);
}

static Server *open_server(Reader *reader, GError **error)
{
    Server *server = snapshot_connect(reader->snapshot, &reader->address, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->mutex);
    if (server) {
        server->base.interrupted = reader->interrupted;
        g_ptr_array_add(reader->servers, server);
    }
    return server;
}

/* 0 for what cannot be read by ranges. The lock that this takes keeps rows on their pages. */
static int64_t count_pages(Server *server, const char *table, GError **error)
{
    g_autofree char *name = sql_quote_string(&postgresql_driver, table);
    g_autofree char *sql = g_strdup_printf(
        "SELECT FROM %s LIMIT 0; SELECT pg_relation_size(oid) / current_setting('block_size')::int "
        "FROM pg_class WHERE oid = %s::regclass AND relkind IN ('r', 'm') AND NOT relhassubclass "
        "AND "
        "relam = (SELECT oid FROM pg_am WHERE amname = 'heap') AND has_table_privilege(oid, "
        "'SELECT')",
        table, name);
    return sql_count(&server->base, sql, error);
}

bool postgresql_select(SqlReader *self, const SqlSelection *selection, GError **error)
{
    Reader *reader = (Reader *)self;
    reader->selected = sql_selected_schema(self, selection);
    reader->forms = g_new(Form, selection->column_count);
    for (size_t i = 0; i < selection->column_count; i++)
        reader->forms[i] =
            (Form)((SqlColumn *)reader->columns->columns->pdata[selection->columns[i]])->code;
    reader->select =
        reader->copyable ? select_statement(reader, selection) : g_strdup(selection->query);
    Server *server = open_server(reader, error);
    if (!server)
        return false;
    g_queue_push_tail(&reader->idle, server);

    int threads = weir_thread_count(reader->address.context);
    bool divisible = selection->table && !selection->where && selection->limit < 0 && threads > 1 &&
                     snapshot_is_shared(reader->snapshot) &&
                     PQserverVersion(server->connection) >= FIRST_VERSION_WITH_RANGE_SCANS;
    int64_t pages = divisible ? count_pages(server, selection->table, error) : 0;
    reader->range_count = MAX(pages / RANGE_PAGES, 1);
    reader->openable = (guint)MIN(threads, MOST_CONNECTIONS) - 1;
    return pages >= 0;
}

WeirStep postgresql_next_split(SqlReader *self, void **out, GError **error G_GNUC_UNUSED)
{
    Reader *reader = (Reader *)self;
    if (reader->next_range == reader->range_count)
        return WEIR_DONE;
    int64_t range = reader->next_range++;
    GString *sql = g_string_new(reader->select);
    if (reader->range_count > 1)
        g_string_append_printf(sql, " WHERE ctid >= '(%" G_GINT64_FORMAT ",0)'",
                               range * RANGE_PAGES);
    if (reader->next_range < reader->range_count)
        g_string_append_printf(sql, " AND ctid < '(%" G_GINT64_FORMAT ",0)'",
                               (range + 1) * RANGE_PAGES);
    if (reader->copyable)
        g_string_append(g_string_prepend(sql, "COPY ("), ") TO STDOUT (FORMAT binary)");

    Split *split = *out = g_new0(Split, 1);
    split->sql = g_string_free(sql, FALSE);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->mutex);
    g_queue_push_tail(&reader->waiting, split);
    return WEIR_MORE;
}

/* Connections go to splits in their order, so the oldest never waits for a later one. A split
 * waits only briefly, since its thread may be needed for another. */
static void take_turn(Reader *reader, Split *split)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->mutex);
    int64_t deadline = g_get_monotonic_time() + TURN_WAIT;
    while (g_queue_peek_head(&reader->waiting) != split || !reader->idle.length) {
        if (reader->openable && !reader->idle.length) {
            reader->openable--;
            g_mutex_unlock(&reader->mutex);
            /* A server that takes no more connections is read on those that there are. */
            Server *server = open_server(reader, NULL);
            g_mutex_lock(&reader->mutex);
            if (server)
                g_queue_push_tail(&reader->idle, server);
            g_cond_broadcast(&reader->changed);
        } else if (!g_cond_wait_until(&reader->changed, &reader->mutex, deadline)) {
            return;
        }
    }
    g_queue_pop_head(&reader->waiting);
    split->server = g_queue_pop_head(&reader->idle);
    g_cond_broadcast(&reader->changed);
}

static void end_turn(Reader *reader, Split *split)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->mutex);
    g_queue_push_tail(&reader->idle, g_steal_pointer(&split->server));
    g_cond_broadcast(&reader->changed);
}

/* For SHOW, EXPLAIN and the like, whose few rows come as text. */
static WeirStep add_plain_rows(SqlResult *result, const PGresult *rows, GError **error)
{
    size_t count = result->batch->schema->count;
    if ((size_t)PQnfields(rows) != count && !weir_fail(error, "the query's columns have changed"))
        return WEIR_FAILED;
    for (int row = 0; row < PQntuples(rows); row++, result->batch->length++) {
        for (int i = 0; i < (int)count; i++) {
            WeirText text = {PQgetvalue(rows, row, i), (size_t)PQgetlength(rows, row, i)};
            if (PQgetisnull(rows, row, i))
                sql_result_add_null(result, (size_t)i);
            else
                sql_result_add_bytes(result, (size_t)i, text);
        }
    }
    return WEIR_DONE;
}

/* Each message is a row. The first comes after the head, and the last is an end mark. */
static bool add_message(const Reader *reader, Split *split, SqlResult *result, WeirText message)
{
    if (!split->in_rows) {
        if (message.size < COPY_HEAD)
            return false;
        message = (WeirText){message.data + COPY_HEAD, message.size - COPY_HEAD};
        split->in_rows = true;
    }
    return message.size <= 2 || postgresql_decode_row(result, reader->forms, message);
}

static WeirStep add_copied_rows(const Reader *reader, Split *split, SqlResult *result,
                                GError **error)
{
    Server *server = split->server;
    while (!sql_result_is_full(result)) {
        char *data;
        int size = PQgetCopyData(server->connection, &data, true);
        if (size < 0) {
            g_autoptr(PGresult) end = postgresql_success(server, size == -1, error);
            return end ? WEIR_DONE : WEIR_FAILED;
        }
        if (!size && !postgresql_receive(server, error))
            return WEIR_FAILED;
        bool sound = !size || add_message(reader, split, result, (WeirText){data, (size_t)size});
        PQfreemem(data);
        if (!sound && !weir_fail(error, "the server sent a row that does not match its columns"))
            return WEIR_FAILED;
    }
    return WEIR_MORE;
}

WeirStep postgresql_read(SqlReader *self, void *data, WeirBatch **batch, GError **error)
{
    Reader *reader = (Reader *)self;
    Split *split = data;
    g_autoptr(PGresult) first = NULL;
    if (!split->server) {
        take_turn(reader, split);
        if (!split->server)
            return weir_keep_going(reader->address.context, error) ? WEIR_MORE : WEIR_FAILED;
        first = postgresql_success(split->server,
                                   PQsendQuery(split->server->connection, split->sql), error);
        if (!first)
            return WEIR_FAILED;
    }
    g_auto(SqlResult) result = sql_result_new(reader->selected);
    WeirStep step = reader->copyable ? add_copied_rows(reader, split, &result, error)
                                     : add_plain_rows(&result, first, error);
    if (step == WEIR_DONE)
        end_turn(reader, split);
    if (step != WEIR_FAILED)
        *batch = sql_result_finish(&result, reader->range_count == 1 ? &reader->rows : NULL);
    return step;
}

void postgresql_free_split(SqlReader *self, void *data)
{
    Reader *reader = (Reader *)self;
    Split *split = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->mutex);
    g_queue_remove(&reader->waiting, split);
    if (split->server && g_ptr_array_remove(reader->servers, split->server))
        reader->openable++;
    g_cond_broadcast(&reader->changed);
    g_free(split->sql);
    g_free(split);
}

void postgresql_interrupt_reader(SqlReader *self)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->mutex);
    reader->interrupted = true;
    for (guint i = 0; i < reader->servers->len; i++)
        sql_interrupt(reader->servers->pdata[i]);
}

void postgresql_close_reader(SqlReader *self)
{
    Reader *reader = (Reader *)self;
    g_ptr_array_unref(reader->servers);
    g_queue_clear(&reader->idle);
    g_mutex_clear(&reader->mutex);
    g_cond_clear(&reader->changed);
    sql_table_free(reader->columns);
    weir_schema_unref(reader->all);
    weir_schema_unref(reader->selected);
    g_free(reader->forms);
    g_free(reader->select);
    g_free(reader);
}
