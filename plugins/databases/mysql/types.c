#include "server.h"

#include <math.h>

enum { BINARY_CHARSET = 63, KEY_CHARACTERS = 720, FIRST_YEAR = 1901, LAST_YEAR = 2155 };

static const struct {
    const char *name;
    WeirType type;
} column_types[] = {
    {"tinyint", WEIR_INT8},       {"smallint", WEIR_INT16},
    {"mediumint", WEIR_INT32},    {"int", WEIR_INT32},
    {"bigint", WEIR_INT64},       {"year", WEIR_INT16},
    {"bit", WEIR_UINT64},         {"float", WEIR_FLOAT32},
    {"double", WEIR_FLOAT64},     {"decimal", WEIR_DECIMAL},
    {"date", WEIR_DATE},          {"time", WEIR_TIME},
    {"datetime", WEIR_TIMESTAMP}, {"timestamp", WEIR_TIMESTAMPTZ},
    {"json", WEIR_JSON},          {"uuid", WEIR_UUID},
};

#define BINARY_TYPES "binary|blob|geom|point|linestring|polygon|vector"

static WeirType unsigned_twin(WeirType type)
{
    return type >= WEIR_INT8 && type <= WEIR_INT64 ? type + (WEIR_UINT8 - WEIR_INT8) : type;
}

static const char *check_finite(const SqlColumn *column G_GNUC_UNUSED, const WeirField *field,
                                const WeirColumn *values, size_t row)
{
    double value = field->type == WEIR_FLOAT32 ? ((const float *)values->values)[row]
                                               : ((const double *)values->values)[row];
    return isfinite(value) ? NULL : "the server has only finite numbers";
}

/* The server would read 24 as 2024. */
static const char *check_year(const SqlColumn *column G_GNUC_UNUSED,
                              const WeirField *field G_GNUC_UNUSED, const WeirColumn *values,
                              size_t row)
{
    int64_t year = weir_column_integer(values, row);
    return !year || (year >= FIRST_YEAR && year <= LAST_YEAR) ? NULL : "it is out of range";
}

/* The server would read a number as a position among the choices. */
static const char *check_choice(const SqlColumn *column, const WeirField *field G_GNUC_UNUSED,
                                const WeirColumn *values, size_t row)
{
    WeirText text = weir_column_text(values, row);
    int64_t number;
    if (!weir_parse_int64(text, &number))
        return NULL;
    g_autofree char *quoted = g_strdup_printf("'%.*s'", (int)text.size, text.data);
    return strstr(column->type, quoted) ? NULL : "it is not one of the choices";
}

enum { NAME, KIND, TYPE, NULLABLE, EXTRA, KEY, LENGTH, PRECISION, SCALE, DIGITS, FACT_COUNT };

static int64_t number_in(const char *fact)
{
    return fact ? g_ascii_strtoll(fact, NULL, 10) : -1;
}

static void refine_number(SqlColumn *column, char **facts)
{
    WeirField *field = &column->field;
    int precision = (int)number_in(facts[PRECISION]), scale = (int)number_in(facts[SCALE]);
    if (field->type == WEIR_DECIMAL && precision <= WEIR_MAX_PRECISION) {
        field->precision = precision;
        field->scale = scale;
    } else if (scale >= 0) {
        field->type = WEIR_TEXT;
        column->max_decimals = scale;
    } else {
        column->check = check_finite;
    }
}

static void read_type(SqlColumn *column, char **facts)
{
    WeirField *field = &column->field;
    const char *kind = facts[KIND];
    for (size_t i = 0; i < G_N_ELEMENTS(column_types); i++) {
        if (g_str_equal(kind, column_types[i].name))
            field->type = column_types[i].type;
    }
    if (g_regex_match_simple(BINARY_TYPES, kind, 0, 0))
        field->type = WEIR_BINARY;
    if (strstr(facts[TYPE], "unsigned"))
        field->type = unsigned_twin(field->type);

    if (field->type >= WEIR_FLOAT32 && field->type <= WEIR_DECIMAL)
        refine_number(column, facts);
    else if (field->type >= WEIR_TIME && field->type <= WEIR_TIMESTAMPTZ)
        sql_column_set_moment(column, field->type, (int)MAX(number_in(facts[DIGITS]), 0));
    else if (g_str_equal(kind, "enum") || g_str_equal(kind, "set"))
        column->check = check_choice;
    else if (g_str_equal(kind, "year"))
        column->check = check_year;
    else if (g_str_equal(kind, "bit"))
        column->code = FORM_BITS;
    else if (g_str_has_suffix(kind, "char") || g_str_has_suffix(kind, "binary"))
        column->max_characters = MAX(number_in(facts[LENGTH]), 0);
}

/* The condition that picks the table out of a view of information_schema. */
static char *naming(const SqlTable *table, const char *schema_column, const char *name_column)
{
    g_autofree char *schema =
        table->schema ? sql_quote_string(&maria_driver, table->schema) : g_strdup("DATABASE()");
    g_autofree char *name = sql_quote_string(&maria_driver, table->name);
    return g_strdup_printf("%s = %s AND %s = %s", schema_column, schema, name_column, name);
}

/* A trigger may replace a NULL, so then the server judges it. */
static bool describe_for_loading(SqlConnection *connection, SqlTable *table, const char *named,
                                 GError **error)
{
    g_autofree char *triggered = naming(table, "event_object_schema", "event_object_table");
    g_autofree char *sql = g_strdup_printf(
        "SELECT (SELECT count(*) FROM information_schema.triggers WHERE %s), (SELECT engine FROM "
        "information_schema.tables JOIN information_schema.engines USING (engine) WHERE %s AND "
        "transactions = 'NO')",
        triggered, named);
    g_autoptr(GPtrArray) facts = sql_query(connection, sql, error);
    if (!facts || facts->len < 2)
        return facts != NULL;
    for (guint i = 0; i < table->columns->len && number_in(facts->pdata[0]) > 0; i++)
        ((SqlColumn *)table->columns->pdata[i])->not_null = false;
    if (facts->pdata[1])
        table->obstacle =
            g_strdup_printf("the %s engine cannot roll a failed load back; convert table %s with "
                            "ALTER TABLE ... ENGINE = InnoDB",
                            (char *)facts->pdata[1], table->name);
    return true;
}

GPtrArray *maria_find_cascades(SqlConnection *connection, const SqlTable *table, GError **error)
{
    g_autofree char *referred = naming(table, "unique_constraint_schema", "referenced_table_name");
    g_autofree char *sql =
        g_strdup_printf("SELECT DISTINCT CONCAT('`', REPLACE(constraint_schema, '`', '``'), '`.`', "
                        "REPLACE(table_name, '`', '``'), '`') "
                        "FROM information_schema.referential_constraints WHERE %s AND table_name "
                        "<> referenced_table_name "
                        "AND delete_rule IN ('CASCADE', 'SET NULL')",
                        referred);
    return sql_query(connection, sql, error);
}

bool maria_describe(SqlConnection *connection, SqlTable *table, GError **error)
{
    Server *server = (Server *)connection;
    if (!table->schema && !server->mysql->db)
        return weir_fail(error,
                         "name the database in the URL, with --database, or as database.table");
    g_autofree char *named = naming(table, "table_schema", "table_name");
    g_autofree char *sql = g_strdup_printf(
        "SELECT column_name, data_type, column_type, is_nullable, coalesce(extra, ''), column_key, "
        "character_maximum_length, numeric_precision, numeric_scale, datetime_precision "
        "FROM information_schema.columns WHERE %s ORDER BY ordinal_position",
        named);
    g_autoptr(GPtrArray) cells = sql_query(connection, sql, error);
    if (!cells)
        return false;
    int keys = 0;
    for (guint i = 0; i + FACT_COUNT <= cells->len; i += FACT_COUNT) {
        char **facts = (char **)cells->pdata + i;
        SqlColumn *column = sql_table_add_column(table, facts[NAME], facts[TYPE]);
        read_type(column, facts);
        column->not_null = *facts[NULLABLE] == 'N' && !strstr(facts[EXTRA], "auto_increment");
        column->generated = strstr(facts[EXTRA], " GENERATED");
        column->key_position = g_str_equal(facts[KEY], "PRI") ? ++keys : 0;
    }
    return !cells->len || server->access == SQL_READING ||
           describe_for_loading(connection, table, named, error);
}

/* A key needs a length, and a collation under which only equal texts are equal. */
static char *key_type_name(SqlConnection *connection, const WeirField *field, size_t key_count)
{
    size_t length = KEY_CHARACTERS / key_count;
    if (field->type == WEIR_BINARY)
        return g_strdup_printf("varbinary(%zu)", length);
    bool mariadb = mariadb_connection(((Server *)connection)->mysql);
    return g_strdup_printf("varchar(%zu) COLLATE %s", length,
                           mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin");
}

char *maria_type_name(SqlConnection *connection, const WeirField *field, size_t key_count)
{
    static const char *const names[] = {
        [WEIR_BOOL] = "boolean",
        [WEIR_INT8] = "tinyint",
        [WEIR_INT16] = "smallint",
        [WEIR_INT32] = "int",
        [WEIR_INT64] = "bigint",
        [WEIR_UINT8] = "tinyint unsigned",
        [WEIR_UINT16] = "smallint unsigned",
        [WEIR_UINT32] = "int unsigned",
        [WEIR_UINT64] = "bigint unsigned",
        [WEIR_FLOAT32] = "float",
        [WEIR_FLOAT64] = "double",
        [WEIR_DATE] = "date",
        [WEIR_TIME] = "time",
        [WEIR_TIMESTAMP] = "datetime",
        [WEIR_TIMESTAMPTZ] = "datetime",
        [WEIR_UUID] = "char(36)",
        [WEIR_TEXT] = "longtext",
        [WEIR_BINARY] = "longblob",
        [WEIR_JSON] = "json",
        [WEIR_CELLS] = "longtext",
    };
    static const char plain_type[] =
        "^(?!uuid|inet)[a-z]+(?:\\((?:[0-9,]|'[^'\\\\]*')+\\))?(?: unsigned)?(?: zerofill)?$";
    const char *native = sql_native_type(&maria_driver, field);
    if (key_count && weir_type_has_offsets(field->type))
        return key_type_name(connection, field, key_count);
    if (native && g_regex_match_simple(plain_type, native, G_REGEX_RAW, 0))
        return g_strdup(native);
    if (field->type == WEIR_DECIMAL)
        return g_strdup_printf("decimal(%d,%d)", field->precision, field->scale);
    if (field->type >= WEIR_TIME && field->type <= WEIR_TIMESTAMPTZ)
        return g_strdup_printf("%s(%d)", names[field->type], (int)MIN(field->unit, WEIR_MICROS));
    return g_strdup(names[field->type]);
}

static WeirType result_type(const MYSQL_FIELD *column)
{
    static const struct {
        enum enum_field_types code;
        WeirType type;
    } types[] = {
        {MYSQL_TYPE_TINY, WEIR_INT8},          {MYSQL_TYPE_SHORT, WEIR_INT16},
        {MYSQL_TYPE_YEAR, WEIR_INT16},         {MYSQL_TYPE_INT24, WEIR_INT32},
        {MYSQL_TYPE_LONG, WEIR_INT32},         {MYSQL_TYPE_LONGLONG, WEIR_INT64},
        {MYSQL_TYPE_BIT, WEIR_UINT64},         {MYSQL_TYPE_FLOAT, WEIR_FLOAT32},
        {MYSQL_TYPE_DOUBLE, WEIR_FLOAT64},     {MYSQL_TYPE_NEWDECIMAL, WEIR_DECIMAL},
        {MYSQL_TYPE_DATE, WEIR_DATE},          {MYSQL_TYPE_TIME, WEIR_TIME},
        {MYSQL_TYPE_DATETIME, WEIR_TIMESTAMP}, {MYSQL_TYPE_TIMESTAMP, WEIR_TIMESTAMPTZ},
        {MYSQL_TYPE_JSON, WEIR_JSON},          {MYSQL_TYPE_NULL, WEIR_TEXT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (types[i].code == column->type)
            return column->flags & UNSIGNED_FLAG ? unsigned_twin(types[i].type) : types[i].type;
    }
    MARIADB_CONST_STRING format = {0};
    mariadb_field_attr(&format, column, MARIADB_FIELD_ATTR_FORMAT_NAME);
    if (format.length == strlen("json") && !memcmp(format.str, "json", format.length))
        return WEIR_JSON;
    return column->charsetnr == BINARY_CHARSET ? WEIR_BINARY : WEIR_TEXT;
}

WeirField maria_result_field(const MYSQL_FIELD *column)
{
    WeirField field = {column->name, result_type(column)};
    if (field.type >= WEIR_TIME && field.type <= WEIR_TIMESTAMPTZ)
        field.unit = sql_unit((int)MIN(column->decimals, WEIR_MICROS));
    if (field.type != WEIR_DECIMAL)
        return field;
    /* The length counts the sign and the point. */
    int64_t precision =
        (int64_t)column->length - (column->decimals > 0) - !(column->flags & UNSIGNED_FLAG);
    if (precision > WEIR_MAX_PRECISION || precision < MAX(column->decimals, 1))
        return sql_exact_cells(&field);
    field.precision = (int32_t)precision;
    field.scale = (int32_t)column->decimals;
    return field;
}
