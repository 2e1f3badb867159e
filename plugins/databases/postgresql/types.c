#include "server.h"

enum { MODIFIER_BIAS = 4 };

static const struct {
    Oid oid;
    WeirType type;
} binary_types[] = {
    {OID_BOOL, WEIR_BOOL},
    {OID_INT2, WEIR_INT16},
    {OID_INT4, WEIR_INT32},
    {OID_INT8, WEIR_INT64},
    {OID_FLOAT4, WEIR_FLOAT32},
    {OID_FLOAT8, WEIR_FLOAT64},
    {OID_NUMERIC, WEIR_DECIMAL},
    {OID_DATE, WEIR_DATE},
    {OID_TIME, WEIR_TIME},
    {OID_TIMESTAMP, WEIR_TIMESTAMP},
    {OID_TIMESTAMPTZ, WEIR_TIMESTAMPTZ},
    {OID_UUID, WEIR_UUID},
    {OID_TEXT, WEIR_TEXT},
    {OID_VARCHAR, WEIR_TEXT},
    {OID_BPCHAR, WEIR_TEXT},
    {OID_BYTEA, WEIR_BINARY},
    {OID_JSON, WEIR_JSON},
    {OID_JSONB, WEIR_JSON},
};

/* The modifier holds the precision above an 11-bit signed scale. */
static void read_numeric(SqlColumn *column, int modifier)
{
    int precision = (modifier - MODIFIER_BIAS) >> 16;
    int scale = (((modifier - MODIFIER_BIAS) & 0x7FF) ^ 0x400) - 0x400;
    bool limited = modifier >= MODIFIER_BIAS;
    if (limited && precision && precision <= WEIR_MAX_PRECISION && scale >= 0 &&
        scale <= precision) {
        column->field.precision = precision;
        column->field.scale = scale;
        return;
    }
    column->field.type = WEIR_TEXT;
    column->code = FORM_NUMBER;
    column->max_decimals = limited ? MAX(scale, 0) : -1;
}

void postgresql_read_type(SqlColumn *column, Oid type, int modifier)
{
    WeirField *field = &column->field;
    column->code = FORM_TEXT;
    for (size_t i = 0; i < G_N_ELEMENTS(binary_types); i++) {
        if (binary_types[i].oid == type) {
            field->type = binary_types[i].type;
            column->code = type == OID_JSONB ? FORM_JSONB : FORM_BINARY;
        }
    }
    if (type == OID_NUMERIC)
        read_numeric(column, modifier);
    else if (type == OID_TIME || type == OID_TIMESTAMP || type == OID_TIMESTAMPTZ)
        sql_column_set_moment(column, field->type, modifier < 0 ? WEIR_MICROS : modifier);
    else if ((type == OID_VARCHAR || type == OID_BPCHAR) && modifier > MODIFIER_BIAS)
        column->max_characters = modifier - MODIFIER_BIAS;
    column->refuses_nul = field->type == WEIR_TEXT;
}

/* The source's enum or domain may not exist here. */
static bool has_type(SqlConnection *connection, const char *name)
{
    if (!g_regex_match_simple("^(?:[\\w .,()\\[\\]]|\"[^\"]*\")+$", name, G_REGEX_RAW, 0))
        return false;
    g_autofree char *quoted = sql_quote_string(&postgresql_driver, name);
    g_autofree char *sql = g_strdup_printf("SELECT count(to_regtype(%s))", quoted);
    return sql_count(connection, sql, NULL) > 0;
}

char *postgresql_type_name(SqlConnection *connection, const WeirField *field,
                           size_t key_count G_GNUC_UNUSED)
{
    static const char *const names[] = {
        [WEIR_BOOL] = "boolean",
        [WEIR_INT8] = "smallint",
        [WEIR_INT16] = "smallint",
        [WEIR_INT32] = "integer",
        [WEIR_INT64] = "bigint",
        [WEIR_UINT8] = "smallint",
        [WEIR_UINT16] = "integer",
        [WEIR_UINT32] = "bigint",
        [WEIR_UINT64] = "numeric(20,0)",
        [WEIR_FLOAT32] = "real",
        [WEIR_FLOAT64] = "double precision",
        [WEIR_DATE] = "date",
        [WEIR_TIME] = "time",
        [WEIR_TIMESTAMP] = "timestamp",
        [WEIR_TIMESTAMPTZ] = "timestamptz",
        [WEIR_UUID] = "uuid",
        [WEIR_TEXT] = "text",
        [WEIR_BINARY] = "bytea",
        [WEIR_JSON] = "jsonb",
        [WEIR_CELLS] = "text",
    };
    const char *native = sql_native_type(&postgresql_driver, field);
    if (native && has_type(connection, native))
        return g_strdup(native);
    if (field->type == WEIR_DECIMAL)
        return g_strdup_printf("numeric(%d,%d)", field->precision, field->scale);
    if (field->type >= WEIR_TIME && field->type <= WEIR_TIMESTAMPTZ && field->unit < WEIR_MICROS)
        return g_strdup_printf("%s(%d)", names[field->type], (int)field->unit);
    return g_strdup(names[field->type]);
}

/* Each domain is followed down to the type that it is made of. */
#define COLUMNS_QUERY                                                                              \
    "WITH RECURSIVE base AS ("                                                                     \
    "SELECT attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute "                    \
    "WHERE attrelid = %1$s AND attnum > 0 AND NOT attisdropped UNION ALL "                         \
    "SELECT attnum, typbasetype, typtypmod FROM base JOIN pg_type ON oid = type "                  \
    "WHERE typtype = 'd') "                                                                        \
    "SELECT attname, format_type(atttypid, atttypmod), type, modifier, typcategory, "              \
    "attnotnull AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = %1$s AND NOT "              \
    "tgisinternal), "                                                                              \
    "attgenerated <> '', (SELECT coalesce(max(array_position(conkey, attnum)), 0) "                \
    "FROM pg_constraint WHERE conrelid = %1$s AND contype = 'p') "                                 \
    "FROM base JOIN pg_attribute USING (attnum) JOIN pg_type ON oid = type "                       \
    "WHERE attrelid = %1$s AND typtype <> 'd' ORDER BY attnum"

enum { NAME, TYPE_NAME, TYPE, MODIFIER, CATEGORY, NOT_NULL, GENERATED, KEY_POSITION, FACT_COUNT };

static void add_column(SqlTable *table, char **facts)
{
    SqlColumn *column = sql_table_add_column(table, facts[NAME], facts[TYPE_NAME]);
    postgresql_read_type(column, (Oid)g_ascii_strtoull(facts[TYPE], NULL, 10),
                         (int)g_ascii_strtoll(facts[MODIFIER], NULL, 10));
    if (*facts[CATEGORY] == 'A')
        column->code = FORM_ARRAY;
    else if (*facts[CATEGORY] == 'E')
        column->code = FORM_BINARY;
    column->not_null = *facts[NOT_NULL] == 't';
    column->generated = *facts[GENERATED] == 't';
    column->key_position = (int)g_ascii_strtoll(facts[KEY_POSITION], NULL, 10);
}

/* Its number, schema and name. As in SQL, People also finds people. */
static GPtrArray *find_relation(SqlConnection *connection, const SqlTable *table, GError **error)
{
    g_autofree char *quoted = sql_table_quoted(&postgresql_driver, table);
    g_autofree char *name = sql_quote_string(&postgresql_driver, quoted);
    g_autofree char *sql = g_strdup_printf(
        "SELECT c.oid, nspname, relname FROM pg_class AS c JOIN pg_namespace AS n "
        "ON n.oid = relnamespace WHERE c.oid = coalesce(to_regclass(%s), to_regclass(lower(%s)))",
        name, name);
    return sql_query(connection, sql, error);
}

static bool look_for_schema(SqlConnection *connection, SqlTable *table, GError **error)
{
    if (!table->schema)
        return true;
    g_autofree char *name = sql_quote_string(&postgresql_driver, table->schema);
    g_autofree char *sql =
        g_strdup_printf("SELECT count(*) FROM pg_namespace WHERE nspname = %s", name);
    int64_t found = sql_count(connection, sql, error);
    table->schema_is_missing = !found;
    return found >= 0;
}

bool postgresql_describe(SqlConnection *connection, SqlTable *table, GError **error)
{
    g_autoptr(GPtrArray) relation = find_relation(connection, table, error);
    if (!relation || !relation->len)
        return relation && look_for_schema(connection, table, error);
    const char *oid = relation->pdata[0];
    g_free(table->schema);
    g_free(table->name);
    table->schema = g_strdup(relation->pdata[1]);
    table->name = g_strdup(relation->pdata[2]);

    g_autofree char *columns_sql = g_strdup_printf(COLUMNS_QUERY, oid);
    g_autoptr(GPtrArray) cells = sql_query(connection, columns_sql, error);
    if (!cells)
        return false;
    for (guint i = 0; i + FACT_COUNT <= cells->len; i += FACT_COUNT)
        add_column(table, (char **)cells->pdata + i);

    return true;
}

GPtrArray *postgresql_find_cascades(SqlConnection *connection, const SqlTable *table,
                                    GError **error)
{
    g_autofree char *quoted = sql_table_quoted(&postgresql_driver, table);
    g_autofree char *name = sql_quote_string(&postgresql_driver, quoted);
    g_autofree char *sql = g_strdup_printf(
        "SELECT DISTINCT conrelid::regclass::text FROM pg_constraint WHERE confrelid = "
        "%s::regclass AND conrelid <> confrelid AND confdeltype IN ('c', 'n', 'd')",
        name);
    return sql_query(connection, sql, error);
}
