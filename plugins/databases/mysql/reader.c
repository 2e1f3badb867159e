/* Streams the rows of a prepared statement. Its binary values are exact, whereas the text protocol
 * gives a FLOAT only six digits. */
#include "server.h"

#include "sqldb/statements.h"

enum { FIRST_ROOM = 256, BYTES_FOR_A_CELL = 8, CURSOR_ROWS = 1000 };

/* A snapshot cannot pass from one connection to another, so the readers that need one take turns on
 * a single connection, each with a cursor on the server. */
typedef struct {
    GRecMutex mutex;
    SqlConnection *connection;
} Snapshot;

/* Where the library puts one column's value. */
typedef struct {
    union {
        int64_t integer;
        MYSQL_TIME time;
    };
    WeirBuffer bytes;
    unsigned long size;
    my_bool is_null, cut;
    bool is_bits;
} Slot;

typedef struct {
    SqlReader base;
    Server *server;
    Snapshot *snapshot; /* NULL if the connection is its own */
    WeirContext *context;
    gint executing;
    MYSQL_STMT *statement;
    bool executed, drained;
    WeirSchema *all, *selected;
    bool *is_bits; /* for each of all the columns */
    MYSQL_BIND *binds;
    Slot *slots;
    int64_t rows;
} Reader;

static void *new_snapshot(void *address, GError **error)
{
    SqlConnection *connection = maria_connect(address, SQL_READING, error);
    if (!connection)
        return NULL;
    Snapshot *snapshot = g_new(Snapshot, 1);
    g_rec_mutex_init(&snapshot->mutex);
    snapshot->connection = connection;
    return snapshot;
}

static void free_snapshot(void *data)
{
    Snapshot *snapshot = data;
    /* The address that stopping its statement would need went with the first table's run. */
    ((Server *)snapshot->connection)->cut_off = false;
    sql_disconnect(snapshot->connection);
    g_rec_mutex_clear(&snapshot->mutex);
    g_free(snapshot);
}

static Server *connect_reader(Reader *reader, const SqlAddress *address, GError **error)
{
    if (!weir_wants_snapshot(address->context))
        return (Server *)maria_connect(address, SQL_READING, error);
    g_autofree char *identity = sql_identity(&maria_driver, address);
    g_autofree char *key = g_strconcat("mysql snapshot ", identity, NULL);
    reader->snapshot =
        weir_shared(address->context, key, new_snapshot, (void *)address, free_snapshot, error);
    return reader->snapshot ? (Server *)reader->snapshot->connection : NULL;
}

static GRecMutexLocker *take_turn(Reader *reader)
{
    if (!reader->snapshot)
        return NULL;
    GRecMutexLocker *turn = g_rec_mutex_locker_new(&reader->snapshot->mutex);
    reader->server->base.context = reader->context;
    return turn;
}

static bool fail(Reader *reader, GError **error)
{
    MYSQL_STMT *statement = reader->statement;
    return maria_fail(reader->server, mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement),
                      mysql_stmt_error(statement), error);
}

static bool prepare(Reader *reader, const char *sql, GError **error)
{
    if (mysql_stmt_prepare(reader->statement, sql, strlen(sql)))
        return fail(reader, error);
    return !mysql_stmt_param_count(reader->statement) ||
           weir_fail(error, "a parameter in the query has no value");
}

static bool execute(Reader *reader, GError **error)
{
    if (reader->executed)
        return true;
    if (reader->snapshot) {
        mysql_stmt_attr_set(reader->statement, STMT_ATTR_CURSOR_TYPE,
                            &(unsigned long){CURSOR_TYPE_READ_ONLY});
        mysql_stmt_attr_set(reader->statement, STMT_ATTR_PREFETCH_ROWS,
                            &(unsigned long){CURSOR_ROWS});
    }
    g_atomic_int_set(&reader->executing, true);
    reader->executed = !mysql_stmt_execute(reader->statement);
    g_atomic_int_set(&reader->executing, false);
    /* The server opens no cursor for some statements, and then their rows are on the way. */
    bool in_the_way =
        reader->snapshot && !(reader->server->mysql->server_status & SERVER_STATUS_CURSOR_EXISTS);
    return (reader->executed && !(in_the_way && mysql_stmt_store_result(reader->statement))) ||
           fail(reader, error);
}

/* Only a table's own description has types such as enum('a','b') in full. */
static void read_schema(Reader *reader, const SqlTable *table)
{
    unsigned count = mysql_stmt_field_count(reader->statement);
    const MYSQL_FIELD *columns = mariadb_stmt_fetch_fields(reader->statement);
    g_autofree WeirField *fields = g_new(WeirField, count);
    g_autoptr(GPtrArray) natives = g_ptr_array_new_with_free_func(g_free);
    reader->is_bits = g_new(bool, count);
    for (unsigned i = 0; i < count; i++) {
        fields[i] = maria_result_field(&columns[i]);
        reader->is_bits[i] = columns[i].type == MYSQL_TYPE_BIT;
        const SqlColumn *column =
            table ? g_hash_table_lookup(table->by_name, columns[i].name) : NULL;
        if (!column || fields[i].type == WEIR_JSON)
            continue;
        g_ptr_array_add(natives, g_strconcat("mysql:", column->type, NULL));
        fields[i].native = natives->pdata[natives->len - 1];
    }
    reader->base.schema = reader->all = weir_schema_new(fields, count);
}

static bool describe(Reader *reader, const SqlSelection *selection, GError **error)
{
    g_autofree char *sql = selection->table ? g_strconcat("SELECT * FROM ", selection->table, NULL)
                                            : g_strdup(selection->query);
    reader->statement = mysql_stmt_init(reader->server->mysql);
    /* These tell their columns only when they run. */
    if (!prepare(reader, sql, error) ||
        (sql_starts_with(sql, "SHOW|EXPLAIN|DESC|DESCRIBE") && !execute(reader, error)))
        return false;
    if (!mysql_stmt_field_count(reader->statement))
        return weir_fail(error, "a query is read-only and must return rows, unlike this statement");
    g_autoptr(SqlTable) table =
        selection->table ? sql_describe(&reader->server->base, selection->table, error) : NULL;
    if (selection->table && !table)
        return false;
    read_schema(reader, table);
    return true;
}

SqlReader *maria_open_reader(const SqlAddress *address, const SqlSelection *selection,
                             GError **error)
{
    Reader *reader = g_new0(Reader, 1);
    reader->context = address->context;
    reader->server = connect_reader(reader, address, error);
    g_autoptr(GRecMutexLocker) turn = take_turn(reader);
    if (reader->server && describe(reader, selection, error))
        return &reader->base;
    maria_close_reader(&reader->base);
    return NULL;
}

static void append_value(GString *sql, const WeirField *field, const WeirColumn *values, size_t row)
{
    g_auto(WeirBuffer) text = {0};
    if (field->type == WEIR_TEXT) {
        maria_append_string(sql, weir_column_text(values, row));
        return;
    }
    sql_write_tabbed(&text, field, values, row);
    const char *quote = field->type <= WEIR_DECIMAL ? "" : "'";
    g_string_append_printf(sql, "%s%s%s", quote, weir_buffer_string(&text), quote);
}

bool maria_append_comparison(SqlReader *self, size_t position, const WeirPredicate *predicate,
                             GString *sql)
{
    const WeirField *field = &self->schema->fields[position];
    const char *native = sql_native_type(&maria_driver, field);
    if (!native || sql_starts_with(native, "year|bit|float|double|uuid|inet4|inet6") ||
        field->type > WEIR_TEXT)
        return false;
    g_autofree char *name = sql_quote_name(&maria_driver, field->name);
    /* Under any collation, equality passes at least the equal texts; all else needs their bytes. */
    bool by_bytes = field->type == WEIR_TEXT &&
                    (predicate->comparison != WEIR_IN || !sql_is_ascii(predicate->values));
    if (by_bytes)
        g_string_append_printf(sql, "CAST(CONVERT(%s USING utf8mb4) AS BINARY)", name);
    else
        g_string_append(sql, name);
    sql_append_operands(sql, predicate, append_value);
    return true;
}

static MYSQL_BIND bind_to(Slot *slot, WeirType type)
{
    MYSQL_BIND bind = {.length = &slot->size,
                       .is_null = &slot->is_null,
                       .error = &slot->cut,
                       .buffer = &slot->time,
                       .buffer_length = sizeof slot->time};
    if (weir_type_is_integer(type) && !slot->is_bits) {
        bind.buffer_type = MYSQL_TYPE_LONGLONG;
        bind.is_unsigned = type >= WEIR_UINT8;
    } else if (type == WEIR_FLOAT32 || type == WEIR_FLOAT64) {
        bind.buffer_type = type == WEIR_FLOAT32 ? MYSQL_TYPE_FLOAT : MYSQL_TYPE_DOUBLE;
    } else if (type >= WEIR_DATE && type <= WEIR_TIMESTAMPTZ) {
        bind.buffer_type = type == WEIR_TIME ? MYSQL_TYPE_TIME : MYSQL_TYPE_DATETIME;
    } else {
        bind.buffer_type = MYSQL_TYPE_BLOB;
        bind.buffer = weir_buffer_reserve(&slot->bytes, MAX(slot->size, FIRST_ROOM));
        bind.buffer_length = slot->bytes.capacity;
    }
    return bind;
}

bool maria_select(SqlReader *self, const SqlSelection *selection, GError **error)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GRecMutexLocker) turn = take_turn(reader);
    reader->selected = sql_selected_schema(self, selection);
    reader->binds = g_new(MYSQL_BIND, selection->column_count);
    reader->slots = g_new0(Slot, selection->column_count);
    g_autoptr(GString) sql = g_string_new("SELECT ");
    for (size_t i = 0; i < selection->column_count; i++) {
        reader->slots[i].is_bits = reader->is_bits[selection->columns[i]];
        reader->binds[i] = bind_to(&reader->slots[i], reader->selected->fields[i].type);
        g_string_append(sql, i ? ", " : "");
        sql_append_name(sql, &maria_driver, reader->selected->fields[i].name);
    }
    if (selection->table)
        sql_append_from(sql, selection);
    if ((selection->table && !prepare(reader, sql->str, error)) || !execute(reader, error))
        return false;
    if (mysql_stmt_field_count(reader->statement) != selection->column_count)
        return weir_fail(error, "the query's columns have changed");
    return !mysql_stmt_bind_result(reader->statement, reader->binds) || fail(reader, error);
}

static bool fetch_long_values(Reader *reader, GError **error)
{
    for (unsigned i = 0; i < reader->selected->count; i++) {
        Slot *slot = &reader->slots[i];
        if (slot->is_null || !slot->cut)
            continue;
        if (!slot->bytes.data)
            return weir_fail(error, "column %s does not have the type that the server gave for it",
                             reader->selected->fields[i].name);
        reader->binds[i] = bind_to(slot, reader->selected->fields[i].type);
        if (mysql_stmt_fetch_column(reader->statement, &reader->binds[i], i, 0))
            return fail(reader, error);
    }
    return true;
}

static bool is_real_date(const MYSQL_TIME *time)
{
    enum { CALENDAR_CYCLE = 400 };
    return g_date_valid_dmy((GDateDay)time->day, (GDateMonth)time->month,
                            (GDateYear)(time->year + CALENDAR_CYCLE));
}

static void add_stray_moment(SqlResult *result, size_t column, WeirType type,
                             const MYSQL_TIME *time)
{
    g_auto(WeirBuffer) text = {0};
    if (type != WEIR_TIME)
        weir_buffer_printf(&text, "%04u-%02u-%02u%s", time->year, time->month, time->day,
                           type == WEIR_DATE ? "" : " ");
    if (type != WEIR_DATE)
        weir_buffer_printf(&text, "%s%02u:%02u:%02u", time->neg ? "-" : "", time->hour,
                           time->minute, time->second);
    if (time->second_part)
        weir_buffer_printf(&text, ".%06lu", time->second_part);
    sql_result_add_stray(result, column, (WeirText){text.data, text.size});
}

/* MySQL also has dates with zeros in them, and times that are durations. */
static void add_moment(SqlResult *result, size_t column, const MYSQL_TIME *time)
{
    const WeirField *field = &result->batch->schema->fields[column];
    bool dated = field->type != WEIR_TIME;
    int64_t step = (int64_t)weir_power_of_ten(WEIR_MICROS - (int)field->unit);
    if ((dated ? !is_real_date(time) : time->neg || time->hour > 23) ||
        (int64_t)time->second_part % step) {
        add_stray_moment(result, column, field->type, time);
        return;
    }
    int64_t days =
        dated ? weir_days_from_civil((int)time->year, (int)time->month, (int)time->day) : 0;
    int64_t seconds = ((days * 24 + time->hour) * 60 + time->minute) * 60 + time->second;
    int64_t units = seconds * (G_USEC_PER_SEC / step) + (int64_t)time->second_part / step;
    weir_column_append_integer(result->batch->columns[column],
                               field->type == WEIR_DATE ? days : units);
}

static void add_value(SqlResult *result, size_t column, const Slot *slot)
{
    WeirColumn *values = result->batch->columns[column];
    result->bytes += BYTES_FOR_A_CELL;
    if (slot->is_null) {
        sql_result_add_null(result, column);
    } else if (slot->is_bits) {
        uint64_t bits = 0;
        for (unsigned long i = 0; i < slot->size; i++)
            bits = bits << 8 | (uint8_t)slot->bytes.data[i];
        weir_column_append(values, &bits, sizeof bits);
    } else if (slot->bytes.data) {
        sql_result_add_bytes(result, column, (WeirText){slot->bytes.data, slot->size});
        result->bytes += slot->size;
    } else if (values->type >= WEIR_DATE) {
        add_moment(result, column, &slot->time);
    } else if (weir_type_is_integer(values->type)) {
        weir_column_append_integer(values, slot->integer);
    } else {
        weir_column_append(values, &slot->integer, weir_type_width(values->type));
    }
}

WeirStep maria_read(SqlReader *self, void *split G_GNUC_UNUSED, WeirBatch **batch, GError **error)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GRecMutexLocker) turn = take_turn(reader);
    g_auto(SqlResult) result = sql_result_new(reader->selected);
    for (; !sql_result_is_full(&result); result.batch->length++) {
        int status = mysql_stmt_fetch(reader->statement);
        reader->drained = status == MYSQL_NO_DATA;
        if (reader->drained)
            break;
        if (status && !(status == MYSQL_DATA_TRUNCATED ? fetch_long_values(reader, error)
                                                       : fail(reader, error)))
            return WEIR_FAILED;
        for (size_t i = 0; i < reader->selected->count; i++)
            add_value(&result, i, &reader->slots[i]);
        /* The grown buffers are bound only now, since some releases of the library (that of
         * MariaDB 10.11.18, for one) zero the lengths when they bind. */
        if (status && mysql_stmt_bind_result(reader->statement, reader->binds) &&
            !fail(reader, error))
            return WEIR_FAILED;
    }
    *batch = sql_result_finish(&result, &reader->rows);
    return reader->drained ? WEIR_DONE : WEIR_MORE;
}

void maria_interrupt_reader(SqlReader *self)
{
    Reader *reader = (Reader *)self;
    if (!reader->snapshot || g_atomic_int_get(&reader->executing))
        sql_interrupt(&reader->server->base);
}

void maria_close_reader(SqlReader *self)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GRecMutexLocker) turn = take_turn(reader);
    /* Closing the statement would first read all the rows that are left. */
    if (reader->executed && !reader->drained && !reader->snapshot)
        maria_interrupt(&reader->server->base);
    if (reader->statement)
        mysql_stmt_close(reader->statement);
    if (!reader->snapshot)
        sql_disconnect((SqlConnection *)reader->server);
    for (size_t i = 0; reader->selected && i < reader->selected->count; i++)
        weir_buffer_clear(&reader->slots[i].bytes);
    weir_schema_unref(reader->all);
    weir_schema_unref(reader->selected);
    g_free(reader->is_bits);
    g_free(reader->binds);
    g_free(reader->slots);
    g_free(reader);
}
