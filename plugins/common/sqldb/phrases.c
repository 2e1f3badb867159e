/* Pieces of SQL text that every driver writes. */
#include "sqldb/driver.h"

enum { FIRST_PLAIN_DAY = -719162, LAST_PLAIN_DAY = 2932896, DAY_SECONDS = 86400 };

void sql_append_quoted(GString *sql, WeirText text, char open, char close)
{
    g_string_append_c(sql, open);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == close)
            g_string_append_c(sql, close);
        g_string_append_c(sql, text.data[i]);
    }
    g_string_append_c(sql, close);
}

void sql_append_name(GString *sql, const SqlDriver *driver, const char *name)
{
    const char *quotes = driver->dialect.quotes;
    sql_append_quoted(sql, (WeirText){name, strlen(name)}, quotes[0], quotes[1]);
}

char *sql_quote_name(const SqlDriver *driver, const char *name)
{
    GString *sql = g_string_new(NULL);
    sql_append_name(sql, driver, name);
    return g_string_free(sql, FALSE);
}

char *sql_quote_string(const SqlDriver *driver, const char *text)
{
    GString *sql = g_string_new(NULL);
    driver->append_string(sql, (WeirText){text, strlen(text)});
    return g_string_free(sql, FALSE);
}

void sql_append_operands(GString *sql, const WeirPredicate *predicate,
                         void (*append_value)(GString *sql, const WeirField *field,
                                              const WeirColumn *values, size_t row))
{
    static const char *const operators[] = {
        [WEIR_IN] = " IN (",           [WEIR_NOT_EQUAL] = " <> ", [WEIR_LESS] = " < ",
        [WEIR_LESS_OR_EQUAL] = " <= ", [WEIR_GREATER] = " > ",    [WEIR_GREATER_OR_EQUAL] = " >= ",
    };
    bool list = predicate->comparison == WEIR_IN;
    g_string_append(sql, operators[predicate->comparison]);
    for (size_t row = 0; row < (list ? predicate->values->length : 1); row++) {
        g_string_append(sql, row ? ", " : "");
        append_value(sql, predicate->field, predicate->values, row);
    }
    g_string_append(sql, list ? ")" : "");
}

bool sql_years_are_plain(const WeirField *field, const WeirColumn *values)
{
    bool timestamp = field->type == WEIR_TIMESTAMP || field->type == WEIR_TIMESTAMPTZ;
    if (!timestamp && field->type != WEIR_DATE)
        return true;
    WeirInt128 day = timestamp ? DAY_SECONDS * weir_power_of_ten((int)field->unit) : 1;
    for (size_t row = 0; row < values->length; row++) {
        int64_t value = weir_column_integer(values, row);
        if (value < FIRST_PLAIN_DAY * day || value >= (LAST_PLAIN_DAY + 1) * day)
            return false;
    }
    return true;
}

bool sql_is_ascii(const WeirColumn *values)
{
    for (size_t i = 0; i < values->data.size; i++) {
        if (values->data.data[i] & 0x80)
            return false;
    }
    return true;
}

void sql_append_columns(GString *sql, const SqlTarget *target)
{
    for (size_t i = 0; i < target->count; i++) {
        g_string_append(sql, i ? ", " : "");
        sql_append_name(sql, target->connection->driver, target->columns[i]->name);
    }
}

void sql_append_from(GString *sql, const SqlSelection *selection)
{
    g_string_append_printf(sql, " FROM %s", selection->table);
    if (selection->where)
        g_string_append_printf(sql, " WHERE %s", selection->where);
    if (selection->limit >= 0)
        g_string_append_printf(sql, " LIMIT %" G_GINT64_FORMAT, selection->limit);
}

const char *sql_native_type(const SqlDriver *driver, const WeirField *field)
{
    size_t size = strlen(driver->name);
    bool own = field->native && g_str_has_prefix(field->native, driver->name);
    return own && field->native[size] == ':' ? field->native + size + 1 : NULL;
}
