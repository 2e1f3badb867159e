/* Reads a table or a query, and turns hints into SQL. */
#include "sqldb/connection.h"
#include "sqldb/sqldb.h"
#include "sqldb/statements.h"

enum { MOST_LISTED_VALUES = 1000, MOST_LISTED_TABLES = 30 };

typedef struct {
    const SqlDriver *driver;
    SqlReader *reader;
    char *table, *query;
    GArray *columns;
    GString *where;
    SqlSelection selection;
    bool started;
} Source;

static SqlAddress address_of(const WeirSourceRequest *request)
{
    const char *path = request->input ? weir_input_info(request->input)->local_path : NULL;
    return (SqlAddress){request->context, request->config, request->url, path};
}

bool sql_source_list(const SqlDriver *driver, const WeirSourceRequest *request,
                     void (*found)(void *data, const char *name), void *data, GError **error)
{
    SqlAddress address = address_of(request);
    g_autoptr(SqlConnection) connection = driver->connect(&address, SQL_READING, error);
    g_autoptr(GPtrArray) names = connection ? sql_table_names(connection, error) : NULL;
    for (guint i = 0; names && i < names->len; i++)
        found(data, names->pdata[i]);
    return names != NULL;
}

/* A file with one table needs no name for it. */
static char *only_table(SqlConnection *connection, bool file, GError **error)
{
    g_autoptr(GPtrArray) names = sql_table_names(connection, error);
    if (!names)
        return NULL;
    if (file && names->len == 1)
        return g_strdup(names->pdata[0]);
    g_autoptr(GString) list = g_string_new(names->len ? NULL : "none");
    for (guint i = 0; i < MIN(names->len, MOST_LISTED_TABLES); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    weir_fail(error, "say which table to read with --source-table or ?table=; its tables are: %s%s",
              list->str, names->len > MOST_LISTED_TABLES ? ", ..." : "");
    return NULL;
}

static void tell_primary_key(WeirContext *context, const SqlTable *table)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < table->columns->len; i++) {
        const SqlColumn *column = table->columns->pdata[i];
        if (column->key_position)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", column->name);
    }
    if (names->len)
        weir_detected(context, "primary_key", names->str);
}

static char *find_table(const SqlDriver *driver, const SqlAddress *address, GError **error)
{
    g_autoptr(SqlConnection) connection = driver->connect(address, SQL_READING, error);
    if (!connection)
        return NULL;
    const char *given = address->config->table;
    g_autofree char *spelling =
        given ? g_strdup(given) : only_table(connection, !driver->dialect.has_schemas, error);
    g_autoptr(SqlTable) table = spelling ? sql_describe(connection, spelling, error) : NULL;
    if (!table || (!table->columns->len && !sql_fail_no_table(connection, spelling, "", error)))
        return NULL;
    tell_primary_key(address->context, table);
    return sql_table_quoted(driver, table);
}

static char *only_statement(const SqlDriver *driver, WeirContext *context, const char *query,
                            GError **error)
{
    g_autoptr(GPtrArray) statements = sql_split_statements(&driver->dialect, query);
    if (statements->len == 1)
        return sql_fill_parameters(driver, context, statements->pdata[0]);
    weir_fail(error, "the query must be one statement, and has %u", statements->len);
    return NULL;
}

static void select_columns(Source *source, const WeirHints *hints)
{
    const WeirSchema *schema = source->reader->schema;
    g_array_set_size(source->columns, 0);
    for (size_t i = 0; i < schema->count; i++) {
        if (!hints || weir_hints_want(hints, schema->fields[i].name))
            g_array_append_val(source->columns, i);
    }
    if (!source->columns->len)
        g_array_set_size(source->columns, 1);
    source->selection.columns = (const size_t *)(void *)source->columns->data;
    source->selection.column_count = source->columns->len;
}

void *sql_source_open(const SqlDriver *driver, const WeirSourceRequest *request, GError **error)
{
    const SqlSourceConfig *config = request->config;
    SqlAddress address = address_of(request);
    bool has_query = config->query && (*config->query || !config->common.table);
    Source *source = g_new0(Source, 1);
    source->driver = driver;
    source->columns = g_array_new(FALSE, TRUE, sizeof(size_t));
    source->where = g_string_new(NULL);
    if (has_query && config->common.table)
        weir_fail(error, "give a table or a query, not both");
    else if (has_query)
        source->query = only_statement(driver, request->context, config->query, error);
    else
        source->table = find_table(driver, &address, error);

    source->selection = (SqlSelection){.table = source->table, .query = source->query, .limit = -1};
    if (source->table || source->query)
        source->reader = driver->open_reader(&address, &source->selection, error);
    if (!source->reader) {
        sql_source_close(source);
        return NULL;
    }
    select_columns(source, NULL);
    return source;
}

const WeirSchema *sql_source_schema(void *self)
{
    return ((Source *)self)->reader->schema;
}

WeirSchema *sql_selected_schema(const SqlReader *reader, const SqlSelection *selection)
{
    g_autofree WeirField *fields = g_new(WeirField, selection->column_count);
    for (size_t i = 0; i < selection->column_count; i++)
        fields[i] = reader->schema->fields[selection->columns[i]];
    return weir_schema_new(fields, selection->column_count);
}

static bool append_test(const Source *source, const WeirPredicate *predicate, GString *sql)
{
    const WeirSchema *schema = source->reader->schema;
    ptrdiff_t position = weir_schema_find(schema, predicate->field->name);
    if (position < 0 || !weir_field_same_type(predicate->field, &schema->fields[position]))
        return false;
    g_autofree char *name = sql_quote_name(source->driver, predicate->field->name);
    const WeirColumn *values = predicate->values;
    if (predicate->comparison == WEIR_IS_NULL || predicate->comparison == WEIR_IS_NOT_NULL)
        g_string_append_printf(sql, "%s IS %sNULL", name,
                               predicate->comparison == WEIR_IS_NULL ? "" : "NOT ");
    else if (!values->length || values->length > MOST_LISTED_VALUES ||
             !sql_years_are_plain(predicate->field, values) ||
             (values->data.size && memchr(values->data.data, 0, values->data.size)) ||
             !source->driver->append_comparison(source->reader, (size_t)position, predicate, sql))
        return false;
    if (predicate->or_null)
        g_string_append_printf(sql, " OR %s IS NULL", name);
    return true;
}

void sql_source_hint(void *self, const WeirHints *hints)
{
    Source *source = self;
    if (source->started || !source->table)
        return;
    select_columns(source, hints);
    for (size_t i = 0; i < hints->predicate_count; i++) {
        g_autoptr(GString) test = g_string_new(NULL);
        if (append_test(source, &hints->predicates[i], test))
            g_string_append_printf(source->where, "%s(%s)", source->where->len ? " AND " : "",
                                   test->str);
    }
    source->selection.where = source->where->len ? source->where->str : NULL;
    source->selection.limit = hints->predicate_count ? -1 : hints->limit;
}

WeirStep sql_source_next_split(void *self, void **split, GError **error)
{
    Source *source = self;
    bool first = !source->started;
    source->started = true;
    if (first && !source->driver->select(source->reader, &source->selection, error))
        return WEIR_FAILED;
    if (source->driver->next_split)
        return source->driver->next_split(source->reader, split, error);
    *split = NULL;
    return first ? WEIR_MORE : WEIR_DONE;
}

WeirStep sql_source_read(void *self, void *split, WeirBatch **batch, GError **error)
{
    Source *source = self;
    return source->driver->read(source->reader, split, batch, error);
}

void sql_source_free_split(void *self, void *split)
{
    Source *source = self;
    if (split)
        source->driver->free_split(source->reader, split);
}

void sql_source_interrupt(void *self)
{
    Source *source = self;
    source->driver->interrupt_reader(source->reader);
}

void sql_source_close(void *self)
{
    Source *source = self;
    if (source->reader)
        source->driver->close_reader(source->reader);
    g_array_unref(source->columns);
    g_string_free(source->where, TRUE);
    g_free(source->table);
    g_free(source->query);
    g_free(source);
}
