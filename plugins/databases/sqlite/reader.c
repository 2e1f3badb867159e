/* Columns come in their declared types. In a batch where a value is of another kind, its column
 * comes as cells, and the core finds a type that holds them all. */
#include "database.h"

enum { BATCH_BYTES = 512 << 10, BYTES_FOR_A_CELL = 8, DAY_SECONDS = 86400 };

typedef struct {
    SqlReader base;
    Database *database;
    sqlite3_stmt *statement;
    WeirSchema *all, *selected;
} Reader;

static bool prepare(Reader *reader, const char *sql, GError **error)
{
    g_clear_pointer(&reader->statement, sqlite3_finalize);
    if (sqlite3_prepare_v2(reader->database->database, sql, -1, &reader->statement, NULL))
        return sqlite_fail(reader->database, error);
    if (!sqlite3_stmt_readonly(reader->statement) || !sqlite3_column_count(reader->statement))
        return weir_fail(error, "a query is read-only and must return rows, unlike this statement");
    if (sqlite3_bind_parameter_count(reader->statement))
        return weir_fail(error, "a parameter in the query has no value");
    return true;
}

SqlReader *sqlite_open_reader(const SqlAddress *address, const SqlSelection *selection,
                              GError **error)
{
    Reader *reader = g_new0(Reader, 1);
    reader->database = (Database *)sqlite_connect(address, SQL_READING, error);
    g_autoptr(GRecMutexLocker) turn = sqlite_take_turn(reader->database);
    g_autofree char *sql = selection->table ? g_strconcat("SELECT * FROM ", selection->table, NULL)
                                            : g_strdup(selection->query);
    if (!reader->database || !prepare(reader, sql, error)) {
        sqlite_close_reader(&reader->base);
        return NULL;
    }
    int count = sqlite3_column_count(reader->statement);
    g_autofree WeirField *fields = g_new0(WeirField, count);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(names, g_utf8_make_valid(sqlite3_column_name(reader->statement, i), -1));
        fields[i].name = names->pdata[i];
        sqlite_read_type(sqlite3_column_decltype(reader->statement, i), &fields[i]);
    }
    reader->base.schema = reader->all = weir_schema_new(fields, (size_t)count);
    return &reader->base;
}

static void append_value(GString *sql, const WeirField *field, const WeirColumn *values, size_t row)
{
    g_auto(WeirBuffer) text = {0};
    weir_text_append_value(&text, field, values, row);
    if (weir_type_is_integer(field->type))
        g_string_append_len(sql, text.data, (gssize)text.size);
    else
        sqlite_driver.append_string(sql, (WeirText){text.data, text.size});
}

/* Times are stored as text in many spellings and zones, which only their dates sort by. Numbers
 * sort before all text, and pass too. */
static bool append_day_bound(GString *sql, const char *name, const WeirPredicate *predicate)
{
    WeirComparison comparison = predicate->comparison;
    if (comparison == WEIR_IN || comparison == WEIR_NOT_EQUAL)
        return false;
    const WeirField *field = predicate->field;
    int64_t day = weir_column_integer(predicate->values, 0);
    if (field->type != WEIR_DATE)
        day /= DAY_SECONDS * (int64_t)weir_power_of_ten((int)field->unit);
    bool lower = comparison == WEIR_GREATER || comparison == WEIR_GREATER_OR_EQUAL;
    char date[WEIR_FORMAT_SIZE];
    size_t size = weir_format_date(date, (int32_t)day + (lower ? -2 : 2));
    if (size != strlen("2000-01-01"))
        return false;
    g_string_append_printf(sql, "%s %s '%.*s' OR %s < '1'", name, lower ? ">" : "<", (int)size,
                           date, name);
    if (!lower)
        g_string_append_printf(sql, " OR %s >= ':'", name);
    return true;
}

bool sqlite_append_comparison(SqlReader *self, size_t column, const WeirPredicate *predicate,
                              GString *sql)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GRecMutexLocker) turn = sqlite_take_turn(reader->database);
    WeirType type = predicate->field->type;
    g_autofree char *name =
        sql_quote_name(&sqlite_driver, sqlite3_column_name(reader->statement, (int)column));
    if (type == WEIR_DATE || type == WEIR_TIMESTAMP || type == WEIR_TIMESTAMPTZ)
        return append_day_bound(sql, name, predicate);
    /* The order of text depends on the file's encoding. */
    bool equality = predicate->comparison == WEIR_IN || predicate->comparison == WEIR_NOT_EQUAL;
    if (type == WEIR_TEXT ? !equality : !weir_type_is_integer(type) || type == WEIR_UINT64)
        return false;
    g_string_append_printf(sql, "%s COLLATE BINARY", name);
    sql_append_operands(sql, predicate, append_value);
    return true;
}

bool sqlite_select(SqlReader *self, const SqlSelection *selection, GError **error)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GRecMutexLocker) turn = sqlite_take_turn(reader->database);
    reader->selected = sql_selected_schema(self, selection);
    if (!selection->table)
        return true;
    g_autoptr(GString) sql = g_string_new("SELECT ");
    for (size_t i = 0; i < selection->column_count; i++) {
        g_string_append(sql, i ? ", " : "");
        sql_append_name(sql, &sqlite_driver,
                        sqlite3_column_name(reader->statement, (int)selection->columns[i]));
    }
    sql_append_from(sql, selection);
    return prepare(reader, sql->str, error);
}

static WeirText bytes_of(sqlite3_value *value, int kind)
{
    const void *data = kind == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
    return (WeirText){data ? data : "", (size_t)sqlite3_value_bytes(value)};
}

static WeirText spell_number(sqlite3_value *value, int kind, char *text)
{
    return (WeirText){text, kind == SQLITE_INTEGER
                                ? weir_format_int64(text, sqlite3_value_int64(value))
                                : weir_format_float64(text, sqlite3_value_double(value))};
}

static bool append_number(WeirColumn *column, const WeirField *field, sqlite3_value *value,
                          int kind)
{
    if (kind == SQLITE_INTEGER && field->type == WEIR_INT64) {
        weir_column_append_integer(column, sqlite3_value_int64(value));
        return true;
    }
    if (kind == SQLITE_FLOAT && (field->type == WEIR_FLOAT64 || field->type == WEIR_FLOAT32)) {
        double real = sqlite3_value_double(value);
        float narrow = (float)real;
        if (field->type == WEIR_FLOAT64)
            weir_column_append(column, &real, sizeof real);
        else if (narrow == real)
            weir_column_append(column, &narrow, sizeof narrow);
        return field->type == WEIR_FLOAT64 || narrow == real;
    }
    char text[WEIR_FORMAT_SIZE];
    return (field->type <= WEIR_DECIMAL || field->type == WEIR_JSON) &&
           weir_column_append_parsed(column, field, spell_number(value, kind, text));
}

static bool append_typed(WeirColumn *column, const WeirField *field, sqlite3_value *value, int kind)
{
    if (kind == SQLITE_INTEGER || kind == SQLITE_FLOAT)
        return append_number(column, field, value, kind);
    WeirText bytes = bytes_of(value, kind);
    if ((kind == SQLITE_BLOB) != (field->type == WEIR_BINARY))
        return false;
    if (kind == SQLITE_TEXT && field->type != WEIR_TEXT)
        return weir_column_append_parsed(column, field, bytes);
    if (kind == SQLITE_TEXT && !weir_utf8_is_valid(bytes.data, bytes.size))
        return false;
    weir_column_append(column, bytes.data, bytes.size);
    return true;
}

static bool is_moment(WeirType type)
{
    return type >= WEIR_DATE && type <= WEIR_TIMESTAMPTZ;
}

static void append_cell(WeirColumn *cells, const WeirField *field, sqlite3_value *value, int kind)
{
    char digits[WEIR_FORMAT_SIZE];
    bool number = kind == SQLITE_INTEGER || kind == SQLITE_FLOAT;
    WeirText text = number ? spell_number(value, kind, digits) : bytes_of(value, kind);
    int64_t moment;
    bool zoned;
    WeirCellKind cell = number                ? WEIR_CELL_NUMBER
                        : kind == SQLITE_BLOB ? WEIR_CELL_BINARY
                                              : WEIR_CELL_TEXT;
    if (cell == WEIR_CELL_TEXT && is_moment(field->type) &&
        (weir_parse_timestamp(text, WEIR_MICROS, &moment, &zoned) ||
         weir_parse_timestamp(text, WEIR_NANOS, &moment, &zoned)))
        cell = WEIR_CELL_MOMENT;
    weir_column_append_cell(cells, cell, text.data, text.size);
}

static WeirColumn *as_cells(const WeirColumn *typed, const WeirField *field)
{
    WeirCellKind kind = field->type <= WEIR_DECIMAL  ? WEIR_CELL_NUMBER
                        : is_moment(field->type)     ? WEIR_CELL_MOMENT
                        : field->type == WEIR_BINARY ? WEIR_CELL_BINARY
                                                     : WEIR_CELL_TEXT;
    WeirField spelt = *field;
    WeirColumn stored = *typed;
    if (field->type == WEIR_BOOL)
        spelt.type = stored.type = WEIR_UINT8;
    g_autoptr(WeirColumn) texts = weir_type_has_offsets(field->type)
                                      ? weir_column_ref(typed)
                                      : weir_column_to_text(&spelt, &stored);
    WeirColumn *cells = weir_column_new(WEIR_CELLS, typed->capacity);
    for (size_t row = 0; row < typed->length; row++) {
        WeirText text = weir_column_text(texts, row);
        weir_column_append_cell(cells, weir_column_is_null(typed, row) ? WEIR_CELL_NULL : kind,
                                text.data, text.size);
    }
    return cells;
}

/* Adds the statement's row to the columns, and to `bytes` its size. */
static bool append_row(Reader *reader, WeirColumn **columns, size_t *bytes, GError **error)
{
    for (size_t i = 0; i < reader->selected->count; i++) {
        const WeirField *field = &reader->selected->fields[i];
        sqlite3_value *value = sqlite3_column_value(reader->statement, (int)i);
        int kind = sqlite3_value_type(value);
        size_t size =
            kind == SQLITE_TEXT || kind == SQLITE_BLOB ? (size_t)sqlite3_value_bytes(value) : 0;
        if (size > WEIR_MAX_CELL_SIZE)
            return weir_fail(error, "a value in column %s is over 256 MiB", field->name);
        *bytes += size + BYTES_FOR_A_CELL;
        if (columns[i]->type != WEIR_CELLS && kind == SQLITE_NULL) {
            weir_column_append_null(columns[i]);
            continue;
        }
        if (columns[i]->type != WEIR_CELLS) {
            if (append_typed(columns[i], field, value, kind))
                continue;
            g_autoptr(WeirColumn) typed = columns[i];
            columns[i] = as_cells(typed, field);
        }
        if (kind == SQLITE_NULL)
            weir_column_append_cell(columns[i], WEIR_CELL_NULL, "", 0);
        else
            append_cell(columns[i], field, value, kind);
    }
    return true;
}

static void fit_schema_to_columns(WeirBatch *batch)
{
    g_autoptr(WeirSchema) declared = batch->schema;
    g_autofree WeirField *fields = g_new(WeirField, declared->count);
    bool changed = false;
    for (size_t i = 0; i < declared->count; i++) {
        fields[i] = declared->fields[i];
        if (batch->columns[i]->type != WEIR_CELLS)
            continue;
        changed |= fields[i].type != WEIR_CELLS;
        fields[i] = (WeirField){fields[i].name, WEIR_CELLS};
        batch->unchecked_text = true;
    }
    batch->schema = changed ? weir_schema_new(fields, declared->count) : weir_schema_ref(declared);
}

WeirStep sqlite_read(SqlReader *self, void *split G_GNUC_UNUSED, WeirBatch **out, GError **error)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GRecMutexLocker) turn = sqlite_take_turn(reader->database);
    g_autoptr(WeirBatch) batch = weir_batch_new_empty(reader->selected, 0);
    int result = SQLITE_ROW;
    for (size_t bytes = 0; bytes < BATCH_BYTES; batch->length++) {
        result = sqlite3_step(reader->statement);
        if (result == SQLITE_DONE)
            break;
        if (result == SQLITE_ROW ? !append_row(reader, batch->columns, &bytes, error)
                                 : !sqlite_fail(reader->database, error))
            return WEIR_FAILED;
    }
    fit_schema_to_columns(batch);
    *out = batch->length ? g_steal_pointer(&batch) : NULL;
    return result == SQLITE_DONE ? WEIR_DONE : WEIR_MORE;
}

void sqlite_interrupt_reader(SqlReader *self)
{
    sql_interrupt(&((Reader *)self)->database->base);
}

void sqlite_close_reader(SqlReader *self)
{
    Reader *reader = (Reader *)self;
    g_autoptr(GRecMutexLocker) turn = sqlite_take_turn(reader->database);
    sqlite3_finalize(reader->statement);
    sql_disconnect((SqlConnection *)reader->database);
    weir_schema_unref(reader->all);
    weir_schema_unref(reader->selected);
    g_free(reader);
}
