#include "sqldb/layout.h"

/* The name that `map` gives the input column, or its own. The last `=` of an item parts them. */
static const char *mapped_name(const SqlSinkConfig *config, const char *input)
{
    for (const char *const *item = config->map; item && *item; item++) {
        const char *sign = strrchr(*item, '=');
        if (sign && (size_t)(sign - *item) == strlen(input) && g_str_has_prefix(*item, input))
            return sign + 1;
    }
    return input;
}

static bool fail_no_input(const WeirSchema *schema, const char *option, const char *name,
                          GError **error)
{
    g_autofree const char **names = g_new(const char *, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        names[i] = schema->fields[i].name;
    const char *nearest = weir_nearest_name(name, names, schema->count);
    return weir_fail(error, "%s column \"%s\" is not in the input%s%s%s", option, name,
                     nearest ? " (did you mean \"" : "", nearest ? nearest : "",
                     nearest ? "\"?)" : "");
}

static bool check_map(const SqlSinkConfig *config, const WeirSchema *schema, GError **error)
{
    for (const char *const *item = config->map; item && *item; item++) {
        const char *sign = strrchr(*item, '=');
        if (!sign || sign == *item || !sign[1])
            return weir_fail(error, "--map takes INPUT=COLUMN, not \"%s\"", *item);
        g_autofree char *input = g_strndup(*item, sign - *item);
        if (weir_schema_find(schema, input) < 0)
            return fail_no_input(schema, "the --map", input, error);
    }
    return true;
}

static const SqlColumn *find(const SqlLayout *layout, const char *name, bool *exact)
{
    return sql_table_find(layout->connection->driver, layout->table, name, exact);
}

/* A column that `map` gives to one input is not found by another. */
static bool is_mapped_to(const SqlLayout *layout, const SqlColumn *column)
{
    for (const char *const *item = layout->config->map; item && *item; item++) {
        const char *sign = strrchr(*item, '=');
        if (sign && find(layout, sign + 1, NULL) == column)
            return true;
    }
    return false;
}

static const SqlColumn *match(const SqlLayout *layout, const char *input, bool *exact)
{
    const char *name = mapped_name(layout->config, input);
    const SqlColumn *column = find(layout, name, exact);
    return column && name == input && is_mapped_to(layout, column) ? NULL : column;
}

/* A key is named as in the table or as in the input. */
static const SqlColumn *find_key(const SqlLayout *layout, const char *name)
{
    const SqlColumn *column = find(layout, name, NULL);
    return column ? column : match(layout, name, NULL);
}

static bool is_key(const SqlLayout *layout, const SqlColumn *column)
{
    const char *const *names = layout->config->key;
    if (!names || !*names)
        return column->key_position;
    for (; *names; names++) {
        if (find_key(layout, *names) == column)
            return true;
    }
    return false;
}

static bool is_loaded(const SqlLayout *layout, const SqlColumn *column)
{
    if (sql_mode_is_keyed(layout->config->mode) && is_key(layout, column))
        return true;
    return layout->config->mode != SQL_DELETE && !column->generated;
}

/* The columns of a file with no header are _c0, _c1... and go by position, unless the options or
 * the table's own names say otherwise. */
static const SqlColumn *match_position(const SqlLayout *layout, const char *input)
{
    const GPtrArray *columns = layout->table->columns;
    guint64 position;
    if (layout->config->map || layout->config->new_columns != SQL_NEW_ERROR || !columns->len ||
        !g_str_has_prefix(input, "_c") || g_hash_table_contains(layout->table->by_name, "_c0") ||
        !g_ascii_string_to_unsigned(input + strlen("_c"), 10, 0, columns->len - 1, &position, NULL))
        return NULL;
    return columns->pdata[position];
}

static bool goes_by_position(const SqlLayout *layout, const WeirSchema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        if (!match_position(layout, schema->fields[i].name))
            return false;
    }
    return schema->count == layout->table->columns->len;
}

const SqlColumn *sql_layout_find(const SqlLayout *layout, const char *input)
{
    const SqlColumn *column = match_position(layout, input);
    column = column ? column : match(layout, input, NULL);
    return column && is_loaded(layout, column) ? column : NULL;
}

/* The column of each input, or NULL. No column is given twice, and exact names choose first. */
static const SqlColumn **match_all(const SqlLayout *layout, const WeirSchema *schema)
{
    const SqlColumn **columns = g_new0(const SqlColumn *, schema->count + 1);
    if (goes_by_position(layout, schema)) {
        for (size_t i = 0; i < schema->count; i++)
            columns[i] = match_position(layout, schema->fields[i].name);
        return columns;
    }
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (int loosely = 0; loosely < 2; loosely++) {
        for (size_t i = 0; i < schema->count; i++) {
            bool exact;
            const SqlColumn *column = match(layout, schema->fields[i].name, &exact);
            if (column && exact != loosely && g_hash_table_add(taken, (void *)column))
                columns[i] = column;
        }
    }
    return columns;
}

static bool fail_no_column(const SqlLayout *layout, const char *input, GError **error)
{
    const char *name = mapped_name(layout->config, input);
    const char *table = layout->config->common.table;
    const SqlColumn *taken = find(layout, name, NULL);
    if (taken)
        return weir_fail(error,
                         "\"%s\" and another input column both lead to column \"%s\" of %s; "
                         "--map pairs one with another column, and --new-columns ignore drops it",
                         input, taken->name, table);
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(layout->table->by_name, NULL);
    const char *nearest = weir_nearest_name(name, names, layout->table->columns->len);
    g_autofree char *hint = nearest ? g_strdup_printf(" (did you mean \"%s\"?)", nearest) : NULL;
    return weir_fail(error,
                     "table %s has no column \"%s\"%s; pair it with --map, or use "
                     "--new-columns add or --new-columns ignore",
                     table, name, hint ? hint : "");
}

/* Adds a column for the input's field to `table`, which only collects the names. */
static SqlColumn *add_name(const SqlLayout *layout, SqlTable *table, const WeirField *field)
{
    const char *wanted = mapped_name(layout->config, field->name);
    g_autofree char *name = sql_column_name(layout->connection->driver, table, wanted);
    if (strcmp(name, wanted) != 0)
        weir_warn(layout->connection->context,
                  "the database cannot keep the name \"%s\" apart, so its column is \"%s\"", wanted,
                  name);
    return sql_table_add_column(table, name, NULL);
}

static void append_definition(const SqlLayout *layout, GString *sql, const SqlColumn *column,
                              const WeirField *field, size_t key_count)
{
    const SqlDriver *driver = layout->connection->driver;
    g_autofree char *type = driver->type_name(layout->connection, field, key_count);
    sql_append_name(sql, driver, column->name);
    g_string_append_printf(sql, " %s%s", type, key_count ? " NOT NULL" : "");
}

static char *create_statement(const SqlLayout *layout, const WeirSchema *schema, const char *quoted,
                              GError **error)
{
    const SqlDriver *driver = layout->connection->driver;
    g_autoptr(SqlTable) table = sql_table_new(driver, "");
    for (size_t i = 0; i < schema->count; i++)
        add_name(layout, table, &schema->fields[i]);

    SqlLayout planned = {layout->connection, layout->config, table};
    g_autoptr(GString) key = g_string_new(NULL);
    size_t key_count = 0;
    for (const char *const *name = layout->config->key; name && *name; name++) {
        const SqlColumn *column = find_key(&planned, *name);
        if (!column && !fail_no_input(schema, "the key", *name, error))
            return NULL;
        g_string_append(key, key_count++ ? ", " : ",\n  PRIMARY KEY (");
        sql_append_name(key, driver, column->name);
    }

    GString *sql = g_string_new(NULL);
    if (layout->table->schema_is_missing) {
        g_autofree char *name = sql_quote_name(driver, layout->table->schema);
        g_string_printf(sql, "CREATE SCHEMA IF NOT EXISTS %s;\n", name);
    }
    g_string_append_printf(sql, "CREATE TABLE %s (", quoted);
    for (size_t i = 0; i < schema->count; i++) {
        const SqlColumn *column = table->columns->pdata[i];
        g_string_append(sql, i ? ",\n  " : "\n  ");
        append_definition(layout, sql, column, &schema->fields[i],
                          is_key(&planned, column) ? key_count : 0);
    }
    const char *options = driver->dialect.table_options;
    g_string_append_printf(sql, "%s%s\n)%s", key->str, key_count ? ")" : "",
                           options ? options : "");
    return g_string_free(sql, FALSE);
}

static bool add_columns(const SqlLayout *layout, const WeirSchema *schema, const char *quoted,
                        GString *define, GString *undo, GError **error)
{
    const SqlDriver *driver = layout->connection->driver;
    g_autofree const SqlColumn **columns = match_all(layout, schema);
    g_autoptr(SqlTable) names = sql_table_new(driver, "");
    for (guint i = 0; i < layout->table->columns->len; i++)
        sql_table_add_column(names, ((SqlColumn *)layout->table->columns->pdata[i])->name, NULL);

    for (size_t i = 0; i < schema->count; i++) {
        const WeirField *field = &schema->fields[i];
        if (columns[i] || layout->config->new_columns == SQL_NEW_IGNORE)
            continue;
        if (layout->config->new_columns == SQL_NEW_ERROR)
            return fail_no_column(layout, field->name, error);
        if (layout->config->mode == SQL_DELETE)
            continue;
        const SqlColumn *column = add_name(layout, names, field);
        g_string_append_printf(define, "%sALTER TABLE %s ADD ", define->len ? ";\n" : "", quoted);
        append_definition(layout, define, column, field, 0);
        g_string_append_printf(undo, "%sALTER TABLE %s DROP COLUMN ", undo->len ? ";\n" : "",
                               quoted);
        sql_append_name(undo, driver, column->name);
    }
    return true;
}

bool sql_layout_define(const SqlLayout *layout, const WeirSchema *schema, char **define,
                       char **undo, GError **error)
{
    g_autofree char *quoted = sql_table_quoted(layout->connection->driver, layout->table);
    if (!check_map(layout->config, schema, error))
        return false;
    if (!layout->table->columns->len) {
        *define = create_statement(layout, schema, quoted, error);
        *undo = g_strdup_printf("DROP TABLE %s", quoted);
        return *define != NULL;
    }
    g_autoptr(GString) additions = g_string_new(NULL);
    g_autoptr(GString) removals = g_string_new(NULL);
    if (!add_columns(layout, schema, quoted, additions, removals, error))
        return false;
    if (additions->len) {
        *define = g_strdup(additions->str);
        *undo = g_strdup(removals->str);
    }
    return true;
}

static bool check_key(const SqlLayout *layout, const WeirSchema *schema, const GArray *pairs,
                      GError **error)
{
    const char *table = layout->config->common.table;
    for (const char *const *name = layout->config->key; name && *name; name++) {
        if (!find_key(layout, *name))
            return weir_fail(error, "the key column \"%s\" is not in table %s", *name, table);
    }
    guint key_count = 0;
    for (guint i = 0; i < layout->table->columns->len; i++) {
        const SqlColumn *column = layout->table->columns->pdata[i];
        if (!is_key(layout, column))
            continue;
        key_count++;
        bool given = false;
        for (guint j = 0; j < pairs->len; j++)
            given |= g_array_index(pairs, SqlPair, j).column == column;
        if (!given)
            return fail_no_input(schema, "the key", column->name, error);
    }
    if (!key_count)
        return weir_fail(error, "table %s has no primary key; name the key with --key", table);
    if (layout->config->mode == SQL_UPDATE && key_count == pairs->len)
        return weir_fail(error, "the input has only the key, so there is nothing to update");
    return true;
}

GArray *sql_layout_pair(const SqlLayout *layout, const WeirSchema *schema, GError **error)
{
    bool keyed = sql_mode_is_keyed(layout->config->mode);
    g_autofree const SqlColumn **columns = match_all(layout, schema);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(SqlPair));
    for (size_t i = 0; i < schema->count; i++) {
        const SqlColumn *column = columns[i];
        if (column && is_loaded(layout, column)) {
            SqlPair pair = {i, column, keyed && is_key(layout, column)};
            g_array_append_val(pairs, pair);
        } else if (column && layout->config->mode != SQL_DELETE) {
            weir_warn(layout->connection->context,
                      "the table computes column \"%s\", so the input's values are not loaded",
                      column->name);
        }
    }
    if (keyed && !check_key(layout, schema, pairs, error))
        return NULL;
    if (!pairs->len) {
        weir_fail(error, "no input column matches a column of table %s; pair them with --map",
                  layout->config->common.table);
        return NULL;
    }
    return g_steal_pointer(&pairs);
}
