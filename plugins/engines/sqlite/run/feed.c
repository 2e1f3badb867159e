/* The virtual tables through which SQLite reads rows.
 *
 * They take over no ordering, limit or comparison, only the look-up of a store's key or ranges,
 * which the planner asks for by name. Their columns have no declared type, so no affinity changes a
 * value. */
#include "run/search.h"
#include "run/worker.h"

typedef struct {
    sqlite3_vtab base;
    Worker *worker;
    const Feed *feed;
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    Worker *worker;
    const Feed *feed;
    StoreCursor stored;
    Search *search;
    WeirBuffer sought; /* for it; every row is tried if this is empty */
    Reader reader;
    WeirBatch *batch; /* the reader's */
    WeirColumn **frame_columns;
    WeirColumn *const *columns; /* from whichever of those it reads */
    size_t row;
    size_t length; /* the cursor is at its end when `row` reaches it */
    int64_t row_id;
} Cursor;

static int connect_table(sqlite3 *database, void *model, G_GNUC_UNUSED int count,
                         G_GNUC_UNUSED const char *const *arguments, sqlite3_vtab **result,
                         G_GNUC_UNUSED char **message)
{
    g_autoptr(GString) sql = g_string_new("CREATE TABLE x(c0");
    for (size_t i = 1; i < ((Table *)model)->feed->types->len; i++)
        g_string_append_printf(sql, ", c%zu", i);
    if (((Table *)model)->feed->searched)
        g_string_append(sql, ", sought HIDDEN");
    int status = sqlite3_declare_vtab(database, g_string_append_c(sql, ')')->str);
    int most = sqlite3_limit(database, SQLITE_LIMIT_COLUMN, -1);
    if (status == SQLITE_OK)
        *result = g_memdup2(model, sizeof(Table));
    else if (((Table *)model)->feed->types->len > (guint)most)
        *message =
            sqlite3_mprintf("SQLite runs this query, and allows only %d columns of a table", most);
    return status;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

/* The column that it is looked up by. A table has at least one before the hidden one. */
static int key_column(const Feed *feed)
{
    return feed->searched ? (int)MAX(feed->types->len, 1) : (int)feed->types->len - 1;
}

/* The costs leave SQLite no reason to change the planner's order of joins. */
static int choose_index(sqlite3_vtab *table, sqlite3_index_info *info)
{
    const Feed *feed = ((Table *)table)->feed;
    bool keyed = feed->searched || (feed->store && feed->store->keyed);
    info->estimatedCost = keyed ? 1e15 : 1e3;
    info->estimatedRows = keyed ? 1000000000 : 1000;
    for (int i = 0; keyed && i < info->nConstraint && !info->idxNum; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (!constraint->usable || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ ||
            constraint->iColumn != key_column(feed))
            continue;
        info->aConstraintUsage[i] =
            (struct sqlite3_index_constraint_usage){.argvIndex = 1, .omit = true};
        info->idxNum = 1;
        info->estimatedCost = info->estimatedRows = 2;
    }
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    const Table *table = (Table *)base;
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){.worker = table->worker, .feed = table->feed};
    if (table->feed->store)
        cursor->stored = store_cursor(table->feed->store);
    if (table->feed->searched && table->feed->store->index)
        cursor->search = search_new(table->feed->store, true);
    if (table->feed->columns)
        cursor->frame_columns = g_new(WeirColumn *, table->feed->columns->len);
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    store_cursor_clear(&cursor->stored);
    g_clear_pointer(&cursor->search, search_free);
    weir_buffer_clear(&cursor->sought);
    reader_close(&cursor->reader);
    weir_batch_unref(cursor->batch);
    g_free(cursor->frame_columns);
    g_free(cursor);
    return SQLITE_OK;
}

static int next_stored(Cursor *cursor)
{
    uint32_t row = 0;
    store_cursor_renew(&cursor->stored, BATCH_ROWS);
    bool read = true;
    if (cursor->search && cursor->sought.size)
        cursor->stored.row_id = row = search_next(cursor->search);
    else
        read = store_next(&cursor->stored, &row, &cursor->worker->error);
    cursor->columns = cursor->stored.batch->columns;
    cursor->row = row;
    cursor->length = row ? row + 1 : 0;
    cursor->row_id = cursor->stored.row_id;
    return read ? SQLITE_OK : SQLITE_ERROR;
}

static int next_batch(Cursor *cursor)
{
    g_clear_pointer(&cursor->batch, weir_batch_unref);
    WeirStep step = reader_next(&cursor->reader, &cursor->batch, &cursor->worker->error);
    cursor->row = 0;
    cursor->length = cursor->batch ? cursor->batch->length : 0;
    cursor->columns = cursor->batch ? cursor->batch->columns : NULL;
    return step == WEIR_FAILED ? SQLITE_ERROR : SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    cursor->row_id++;
    if (++cursor->row < cursor->length || cursor->feed->columns)
        return SQLITE_OK;
    return cursor->feed->store ? next_stored(cursor) : next_batch(cursor);
}

/* Should SQLite scan a stream twice after all, it is read again. */
static int start_stream(Cursor *cursor)
{
    Worker *worker = cursor->worker;
    Relation *relation = cursor->feed->streamed;
    reader_close(&cursor->reader);
    if (!g_hash_table_steal_extended(worker->streams, cursor->feed, NULL,
                                     (void **)&cursor->reader.stream))
        cursor->reader.stream = relation->open(relation, -1, &worker->error);
    return cursor->reader.stream ? next_batch(cursor) : SQLITE_ERROR;
}

static void start_search(Cursor *cursor, sqlite3_value *given)
{
    WeirText packed = take_value(&type_binary, given).text;
    store_rewind(&cursor->stored);
    if (!cursor->search || !packed.size)
        return;
    weir_buffer_append(&cursor->sought, packed.data, packed.size);
    search_seek_packed(cursor->search, (WeirText){cursor->sought.data, cursor->sought.size});
}

static int start(sqlite3_vtab_cursor *base, int by_key, G_GNUC_UNUSED const char *name,
                 G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    Cursor *cursor = (Cursor *)base;
    cursor->row_id = cursor->row = cursor->length = cursor->sought.size = 0;
    if (cursor->feed->streamed)
        return start_stream(cursor);
    if (cursor->feed->columns) {
        FOR_EACH (Expr, column, cursor->feed->columns)
            cursor->frame_columns[column_index] = frame_column(cursor->worker->frame, column);
        cursor->columns = cursor->frame_columns;
        cursor->length = cursor->worker->frame->length;
        return SQLITE_OK;
    }
    if (!by_key)
        store_rewind(&cursor->stored);
    else if (cursor->feed->searched)
        start_search(cursor, arguments[0]);
    else if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        store_seek(&cursor->stored, (uint64_t)sqlite3_value_int64(arguments[0]));
    else
        return SQLITE_OK;
    return next_stored(cursor);
}

static int at_end(sqlite3_vtab_cursor *base)
{
    return ((Cursor *)base)->row >= ((Cursor *)base)->length;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    const Cursor *cursor = (Cursor *)base;
    if (cursor->feed->searched && index == key_column(cursor->feed)) {
        weir_fail(&cursor->worker->error,
                  "SQLite did not use a join's index; set WEIR_SQL_DISABLE=hashjoin");
        return SQLITE_ERROR;
    }
    const Type *type = cursor->feed->types->pdata[index];
    Value value = value_read(type, cursor->columns[index], cursor->row);
    give_result(context, type, &value);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *row_id)
{
    *row_id = ((Cursor *)base)->row_id;
    return SQLITE_OK;
}

int register_feed(Worker *worker, const Feed *feed)
{
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = choose_index,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start,
                                          .xNext = next_row,
                                          .xEof = at_end,
                                          .xColumn = give_column,
                                          .xRowid = give_row_id};
    g_autofree char *name = g_strdup_printf("t%d", feed->id);
    Table model = {.worker = worker, .feed = feed};
    return sqlite3_create_module_v2(worker->database, name, &module,
                                    g_memdup2(&model, sizeof model), g_free);
}
