#include "sqldb/driver.h"

enum { HASH_DIGITS = 8 };

static void free_column(void *data)
{
    SqlColumn *column = data;
    g_free(column->name);
    g_free(column->type);
    g_free(column);
}

/* Takes a name off the front: a quoted one, or what comes before `stop`. */
static char *take_name(const char **rest, const char *stop)
{
    const char *at = *rest;
    char quote = *at;
    if (quote != '"' && quote != '`') {
        *rest += strcspn(at, stop);
        return g_strndup(at, *rest - at);
    }
    GString *name = g_string_new(NULL);
    for (at++; *at && (*at != quote || *++at == quote); at++)
        g_string_append_c(name, *at);
    *rest = at;
    return g_string_free(name, FALSE);
}

SqlTable *sql_table_new(const SqlDriver *driver, const char *spelling)
{
    SqlTable *table = g_new0(SqlTable, 1);
    const char *rest = spelling;
    table->name = take_name(&rest, driver->dialect.has_schemas ? "." : "");
    if (*rest == '.' && driver->dialect.has_schemas) {
        rest++;
        table->schema = table->name;
        table->name = take_name(&rest, "");
    }
    if (*rest) {
        g_clear_pointer(&table->schema, g_free);
        g_free(table->name);
        table->name = g_strdup(spelling);
    }
    table->columns = g_ptr_array_new_with_free_func(free_column);

    table->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    table->by_loose_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return table;
}

void sql_table_free(SqlTable *table)
{
    if (!table)
        return;
    g_hash_table_unref(table->by_name);
    g_hash_table_unref(table->by_loose_name);
    g_ptr_array_unref(table->columns);

    g_free(table->obstacle);
    g_free(table->schema);
    g_free(table->name);
    g_free(table);
}

static char *loose_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    char *loose = g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
    char *out = loose;
    for (const char *at = loose; *at; at++) {
        if (!g_ascii_isspace(*at) && *at != '_' && *at != '-')
            *out++ = *at;
    }
    *out = '\0';
    return loose;
}

SqlColumn *sql_table_add_column(SqlTable *table, const char *name, const char *type)
{
    SqlColumn *column = g_new0(SqlColumn, 1);
    column->name = g_strdup(name);
    column->type = g_strdup(type);
    column->field = (WeirField){.name = column->name, .type = WEIR_TEXT};
    column->max_decimals = -1;
    g_ptr_array_add(table->columns, column);
    g_hash_table_insert(table->by_name, column->name, column);

    char *loose = loose_name(name);
    bool ambiguous = g_hash_table_contains(table->by_loose_name, loose);
    g_hash_table_insert(table->by_loose_name, loose, ambiguous ? NULL : column);
    return column;
}

WeirUnit sql_unit(int digits)
{
    return digits <= 0   ? WEIR_SECONDS
           : digits <= 3 ? WEIR_MILLIS
           : digits <= 6 ? WEIR_MICROS
                         : WEIR_NANOS;
}

void sql_column_set_moment(SqlColumn *column, WeirType type, int digits)
{
    column->field.type = type;
    column->field.unit = sql_unit(digits);
    column->max_decimals = digits < (int)column->field.unit ? digits : -1;
}

char *sql_table_quoted(const SqlDriver *driver, const SqlTable *table)
{
    GString *sql = g_string_new(NULL);
    if (table->schema) {
        sql_append_name(sql, driver, table->schema);
        g_string_append_c(sql, '.');
    }
    sql_append_name(sql, driver, table->name);
    return g_string_free(sql, FALSE);
}

static void append_spelt(GString *text, const SqlDriver *driver, const char *name)
{
    if (*name == '"' || *name == '`' || (driver->dialect.has_schemas && strchr(name, '.')))
        sql_append_quoted(text, (WeirText){name, strlen(name)}, '"', '"');
    else
        g_string_append(text, name);
}

char *sql_table_spelling(const SqlDriver *driver, const char *schema, const char *name)
{
    GString *text = g_string_new(NULL);
    if (schema) {
        append_spelt(text, driver, schema);
        g_string_append_c(text, '.');
    }
    append_spelt(text, driver, name);
    return g_string_free(text, FALSE);
}

/* How many bytes of the name fit, in whole characters. */
static int fitting_size(const char *name, size_t room)
{
    size_t size = strlen(name);
    if (size <= room)
        return (int)size;
    while (room && (name[room] & 0xC0) == 0x80)
        room--;
    return (int)room;
}

static char *hashed_name(const SqlDriver *driver, const char *name)
{
    size_t longest = driver->dialect.longest_name;
    int size = fitting_size(name, longest ? longest - HASH_DIGITS - 1 : SIZE_MAX);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return g_strdup_printf("%.*s_%.*s", size, name, HASH_DIGITS, hash);
}

const SqlColumn *sql_table_find(const SqlDriver *driver, const SqlTable *table, const char *name,
                                bool *exact)
{
    g_autofree char *hashed = hashed_name(driver, name);
    const SqlColumn *column = g_hash_table_lookup(table->by_name, name);
    if (!column)
        column = g_hash_table_lookup(table->by_name, hashed);
    if (exact)
        *exact = column != NULL;
    if (column)
        return column;

    /* The server may have cut the name itself, when someone else made the table. */
    size_t longest = driver->dialect.longest_name;
    g_autofree char *cut = g_strndup(name, fitting_size(name, longest ? longest : SIZE_MAX));
    g_autofree char *loose = loose_name(name);
    column = g_hash_table_lookup(table->by_loose_name, loose);
    return column ? column : g_hash_table_lookup(table->by_name, cut);
}

static bool differs_only_in_case(const SqlTable *table, const char *name)
{
    g_autofree char *loose = loose_name(name);
    if (!g_hash_table_contains(table->by_loose_name, loose))
        return false;
    g_autofree char *folded = g_utf8_casefold(name, -1);
    for (guint i = 0; i < table->columns->len; i++) {
        const SqlColumn *column = table->columns->pdata[i];
        g_autofree char *other = g_utf8_casefold(column->name, -1);
        if (!strcmp(folded, other))
            return true;
    }
    return false;
}

char *sql_column_name(const SqlDriver *driver, const SqlTable *table, const char *name)
{
    const SqlDialect *dialect = &driver->dialect;
    bool too_long = dialect->longest_name && strlen(name) > dialect->longest_name;
    if (too_long || (dialect->names_ignore_case && differs_only_in_case(table, name)))
        return hashed_name(driver, name);
    return g_strdup(name);
}
