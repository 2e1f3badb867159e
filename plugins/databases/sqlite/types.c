/* SQLite keeps any value in any column, so a declared type is only a name. Those that weir gives
 * are chosen for their affinity: one that contains TEXT keeps digits from being rounded. */
#include "database.h"

#include <float.h>
#include <math.h>

/* The first name of a type is the one that weir writes. */
static const struct {
    const char *name;
    WeirType type;
} type_names[] = {
    {"BOOLEAN", WEIR_BOOL},
    {"BOOL", WEIR_BOOL},
    {"TINYINT", WEIR_INT8},
    {"SMALLINT", WEIR_INT16},
    {"INT32", WEIR_INT32},
    {"INTEGER", WEIR_INT64},
    {"UINT8", WEIR_UINT8},
    {"UINT16", WEIR_UINT16},
    {"UINT32", WEIR_UINT32},
    {"UNSIGNED_TEXT", WEIR_UINT64},
    {"FLOAT32", WEIR_FLOAT32},
    {"REAL", WEIR_FLOAT64},
    {"DECIMAL", WEIR_DECIMAL},
    {"DECIMAL_TEXT", WEIR_DECIMAL},
    {"NUMERIC", WEIR_DECIMAL},
    {"DATE", WEIR_DATE},
    {"TIME", WEIR_TIME},
    {"TIMESTAMP", WEIR_TIMESTAMP},
    {"DATETIME", WEIR_TIMESTAMP},
    {"TIMESTAMPTZ", WEIR_TIMESTAMPTZ},
    {"TIMESTAMP WITH TIME ZONE", WEIR_TIMESTAMPTZ},
    {"UUID", WEIR_UUID},
    {"TEXT", WEIR_TEXT},
    {"BLOB", WEIR_BINARY},
    {"JSON_TEXT", WEIR_JSON},
    {"JSON", WEIR_JSON},
};

/* "VARCHAR(20)" has a name and one size. */
typedef struct {
    char name[64];
    int sizes[2];
    int size_count;
} Declared;

static Declared parse_declared(const char *text)
{
    Declared declared = {0};
    for (size_t i = 0; text && text[i] && text[i] != '(' && i + 1 < sizeof declared.name; i++)
        declared.name[i] = g_ascii_toupper(text[i]);
    g_strchomp(declared.name);
    char *at = text ? strchr(text, '(') : NULL;
    for (; at && declared.size_count < 2; at = strchr(at, ',')) {
        int64_t size = g_ascii_strtoll(at + 1, &at, 10);
        declared.sizes[declared.size_count++] = (int)CLAMP(size, -1, G_MAXINT);
    }
    return declared;
}

/* By SQLite's own rules, in their order. */
static WeirType type_by_affinity(const char *name)
{
    if (strstr(name, "INT"))
        return WEIR_INT64;
    if (strstr(name, "CHAR") || strstr(name, "CLOB") || strstr(name, "TEXT"))
        return WEIR_TEXT;
    if (strstr(name, "BLOB"))
        return WEIR_BINARY;
    if (strstr(name, "REAL") || strstr(name, "FLOA") || strstr(name, "DOUB"))
        return WEIR_FLOAT64;
    return WEIR_CELLS;
}

static bool has_unit(WeirType type)
{
    return type == WEIR_TIME || type == WEIR_TIMESTAMP || type == WEIR_TIMESTAMPTZ;
}

void sqlite_read_type(const char *text, WeirField *field)
{
    Declared declared = parse_declared(text);
    field->type = type_by_affinity(declared.name);
    for (size_t i = 0; i < G_N_ELEMENTS(type_names); i++) {
        if (g_str_equal(declared.name, type_names[i].name))
            field->type = type_names[i].type;
    }
    int first = declared.sizes[0], second = declared.sizes[1];
    if (has_unit(field->type))
        field->unit = declared.size_count ? sql_unit(first) : WEIR_MICROS;
    if (field->type != WEIR_DECIMAL)
        return;
    if (first < 1 || first > WEIR_MAX_PRECISION || second < 0 || second > first) {
        field->type = WEIR_CELLS;
        return;
    }
    field->precision = first;
    field->scale = second;
}

char *sqlite_type_name(SqlConnection *connection G_GNUC_UNUSED, const WeirField *field,
                       size_t key_count G_GNUC_UNUSED)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(type_names) && type_names[i].type != field->type)
        i++;
    const char *name = type_names[i].name;
    if (field->type == WEIR_DECIMAL)
        return g_strdup_printf("%s%s(%d,%d)", name, field->precision > DBL_DIG ? "_TEXT" : "",
                               field->precision, field->scale);
    if (has_unit(field->type) && field->unit != WEIR_MICROS)
        return g_strdup_printf("%s(%d)", name, (int)field->unit);
    return g_strdup(name);
}

static bool reads_back(double real, WeirInt128 value, int scale)
{
    char text[WEIR_FORMAT_SIZE];
    WeirText shortest = {text, weir_format_float64(text, real)};
    WeirInt128 again;
    return weir_parse_decimal(shortest, WEIR_MAX_PRECISION, scale, &again) && again == value;
}

Number sqlite_number(const WeirField *field, const WeirColumn *values, size_t row)
{
    bool decimal = field->type == WEIR_DECIMAL;
    int scale = decimal ? field->scale : 0;
    WeirInt128 value = decimal ? ((const WeirInt128 *)values->values)[row]
                               : ((const uint64_t *)values->values)[row];
    WeirInt128 one = weir_power_of_ten(scale), safe = weir_power_of_ten(DBL_DIG);
    if (scale && scale <= DBL_DIG && value < safe && value > -safe)
        return (Number){SQLITE_FLOAT, .real = (double)(int64_t)value / (double)(int64_t)one};
    WeirInt128 whole = value / one;
    if (whole * one == value && whole >= INT64_MIN && whole <= INT64_MAX)
        return (Number){SQLITE_INTEGER, .integer = (int64_t)whole};
    char text[WEIR_FORMAT_SIZE];
    Number number = {SQLITE_FLOAT};
    if (!weir_parse_float64((WeirText){text, weir_format_decimal(text, value, scale)},
                            &number.real) ||
        !reads_back(number.real, value, scale))
        number.kind = SQLITE_TEXT;
    return number;
}

static bool keeps_its_spelling(WeirText text)
{
    g_autofree char *stripped = g_strstrip(g_strndup(text.data, text.size));
    WeirText bare = {stripped, strlen(stripped)};
    double real;
    if (!strpbrk(stripped, "0123456789") || !weir_parse_float64(bare, &real))
        return true;
    int64_t integer;
    char again[WEIR_FORMAT_SIZE];
    bool whole = weir_parse_int64(bare, &integer);
    size_t size = whole ? weir_format_int64(again, integer) : weir_format_float64(again, real);
    return size == text.size && !memcmp(again, text.data, size) && (whole || real != trunc(real));
}

static const char *check_numeric(const SqlColumn *column G_GNUC_UNUSED, const WeirField *field,
                                 const WeirColumn *values, size_t row)
{
    if (field->type == WEIR_TEXT || field->type == WEIR_JSON)
        return keeps_its_spelling(weir_column_text(values, row))
                   ? NULL
                   : "SQLite would turn it into a number; declare the column as TEXT";
    bool exact = field->type == WEIR_DECIMAL || field->type == WEIR_UINT64;
    return exact && sqlite_number(field, values, row).kind == SQLITE_TEXT
               ? "SQLite would round it; declare the column as TEXT or DECIMAL_TEXT(p,s)"
               : NULL;
}

static void describe_column(SqlColumn *column)
{
    Declared declared = parse_declared(column->type);
    WeirField *field = &column->field;
    sqlite_read_type(column->type, field);
    WeirType usual = type_by_affinity(declared.name);
    bool untyped = !*declared.name || g_str_equal(declared.name, "ANY");
    column->code = usual == WEIR_TEXT                ? AFFINITY_TEXT
                   : usual == WEIR_BINARY || untyped ? AFFINITY_NONE
                                                     : AFFINITY_NUMERIC;
    if (field->type == WEIR_TEXT && declared.size_count)
        column->max_characters = MAX(declared.sizes[0], 0);
    bool at_risk = field->type == WEIR_CELLS || field->type == WEIR_JSON ||
                   (field->type == WEIR_DECIMAL && field->precision > DBL_DIG);
    if (column->code == AFFINITY_NUMERIC && at_risk)
        column->check = check_numeric;
}

bool sqlite_describe(SqlConnection *connection, SqlTable *table, GError **error)
{
    g_autofree char *name = sql_quote_string(&sqlite_driver, table->name);
    g_autofree char *columns_sql = g_strdup_printf(
        "SELECT name, type, pk, hidden FROM pragma_table_xinfo(%s) WHERE hidden <> 1", name);
    g_autoptr(GPtrArray) cells = sql_query(connection, columns_sql, error);
    if (!cells)
        return false;
    for (guint i = 0; i < cells->len; i += 4) {
        char **row = (char **)cells->pdata + i;
        SqlColumn *column = sql_table_add_column(table, row[0], row[1]);
        column->key_position = (int)g_ascii_strtoll(row[2], NULL, 10);
        column->generated = *row[3] != '0';
        describe_column(column);
    }
    return true;
}

GPtrArray *sqlite_find_cascades(SqlConnection *connection, const SqlTable *table, GError **error)
{
    g_autofree char *name = sql_quote_string(&sqlite_driver, table->name);
    g_autofree char *sql =
        g_strdup_printf("SELECT DISTINCT printf('\"%%w\"', t.name) FROM sqlite_master AS t, "
                        "pragma_foreign_key_list(t.name) AS k "
                        "WHERE t.type = 'table' AND k.\"table\" = %s COLLATE NOCASE AND t.name <> "
                        "%s COLLATE NOCASE "
                        "AND k.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')",
                        name, name);
    return sql_query(connection, sql, error);
}
