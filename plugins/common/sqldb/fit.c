#include "sqldb/fit.h"

enum { LONGEST_SHOWN = 40 };

typedef struct {
    SqlFitted *fitted;
    const SqlColumn *column;
    const WeirField *field;
    const WeirColumn *values;
} Fitting;

static void note_misfit(void *data, size_t row, const char *message)
{
    const Fitting *fitting = data;
    SqlFitted *fitted = fitting->fitted;
    if (!fitted->misfits)
        fitted->misfits = g_new0(SqlMisfit, fitted->batch_length);
    if (fitted->misfits[row].message)
        return;
    fitted->misfits[row] = (SqlMisfit){fitting->column->name, g_strdup(message)};
    fitted->length--;
}

static void note_value(Fitting *fitting, size_t row, const char *reason)
{
    g_auto(WeirBuffer) value = {0};
    weir_text_append_value(&value, fitting->field, fitting->values, row);
    const char *text = weir_buffer_string(&value);
    g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LONGEST_SHOWN));
    g_autofree char *message =
        g_strdup_printf("\"%s%s\" does not fit %s: %s", start,
                        strlen(start) < value.size ? "..." : "", fitting->column->type, reason);
    note_misfit(fitting, row, message);
}

static void check_nulls(Fitting *fitting, const char *message)
{
    for (size_t row = 0; fitting->values->validity && row < fitting->values->length; row++) {
        if (weir_column_is_null(fitting->values, row))
            note_misfit(fitting, row, message);
    }
}

static const char *check_length(const SqlColumn *column, const WeirField *field,
                                const WeirColumn *values, size_t row)
{
    WeirText text = weir_column_text(values, row);
    int64_t length = (int64_t)text.size;
    if (length > column->max_characters && field->type != WEIR_BINARY) {
        for (size_t i = 0; i < text.size; i++)
            length -= (text.data[i] & 0xC0) == 0x80;
    }
    return length > column->max_characters ? "it is too long" : NULL;
}

static const char *check_nul(const SqlColumn *column G_GNUC_UNUSED,
                             const WeirField *field G_GNUC_UNUSED, const WeirColumn *values,
                             size_t row)
{
    WeirText text = weir_column_text(values, row);
    return memchr(text.data, 0, text.size) ? "it holds a NUL byte" : NULL;
}

static const char *check_decimals(const SqlColumn *column, const WeirField *field G_GNUC_UNUSED,
                                  const WeirColumn *values, size_t row)
{
    WeirText text = weir_column_text(values, row);
    g_autofree char *number = g_strndup(text.data, text.size);
    const char *exponent = strpbrk(number, "eE");
    const char *end = exponent ? exponent : number + strlen(number);
    const char *point = strchr(number, '.');
    const char *last = end;
    while (last > number && (last[-1] < '1' || last[-1] > '9'))
        last--;
    if (last == number)
        return NULL;
    point = point ? point : end;
    double decimals = (double)(last - point - (last > point));
    decimals -= exponent ? g_ascii_strtod(exponent + 1, NULL) : 0;
    return decimals > column->max_decimals ? "it has too many decimals" : NULL;
}

static const char *check_second(const SqlColumn *column, const WeirField *field,
                                const WeirColumn *values, size_t row)
{
    int64_t step = (int64_t)weir_power_of_ten((int)field->unit - column->max_decimals);
    return weir_column_integer(values, row) % step ? "its seconds have too many decimals" : NULL;
}

static void check_values(Fitting *fitting, SqlCheck check)
{
    for (size_t row = 0; row < fitting->values->length; row++) {
        if (weir_column_is_null(fitting->values, row))
            continue;
        const char *reason = check(fitting->column, fitting->field, fitting->values, row);
        if (reason)
            note_value(fitting, row, reason);
    }
}

static void check_column(Fitting *fitting, bool is_key)
{
    const SqlColumn *column = fitting->column;
    const WeirBuffer *data = &fitting->values->data;
    if (is_key)
        check_nulls(fitting, "the key is NULL");
    else if (column->not_null)
        check_nulls(fitting, "NULL in a column that is NOT NULL");
    if (weir_type_has_offsets(fitting->field->type)) {
        if (column->refuses_nul && data->size && memchr(data->data, 0, data->size))
            check_values(fitting, check_nul);
        if (column->max_characters)
            check_values(fitting, check_length);
        if (column->max_decimals >= 0)
            check_values(fitting, check_decimals);
    } else if (column->max_decimals >= 0) {
        check_values(fitting, check_second);
    }
    if (column->check)
        check_values(fitting, column->check);
}

static void drop_misfits(SqlFitted *fitted)
{
    g_autofree uint32_t *rows = g_new(uint32_t, fitted->batch_length);
    size_t count = 0;
    for (size_t row = 0; row < fitted->batch_length; row++) {
        if (!fitted->misfits[row].message)
            rows[count++] = (uint32_t)row;
    }
    for (size_t i = 0; i < fitted->column_count; i++) {
        g_autoptr(WeirColumn) all = fitted->columns[i];
        fitted->columns[i] = weir_column_take(all, rows, count);
    }
}

SqlFitted sql_fit(const WeirBatch *batch, const GArray *pairs, const WeirField *fields)
{
    SqlFitted fitted = {.columns = g_new0(WeirColumn *, pairs->len),
                        .column_count = pairs->len,
                        .length = batch->length,
                        .batch_length = batch->length};
    for (size_t i = 0; i < pairs->len; i++) {
        const SqlPair *pair = &g_array_index(pairs, SqlPair, i);
        const WeirField *given = &batch->schema->fields[pair->input];
        const WeirColumn *values = batch->columns[pair->input];
        Fitting fitting = {&fitted, pair->column, &fields[i], NULL};
        bool ready = weir_field_same_type(given, &fields[i]) ||
                     (given->type == WEIR_JSON && fields[i].type == WEIR_JSON);
        fitted.columns[i] =
            ready ? weir_column_ref(values)
                  : weir_column_cast(values, given, &fields[i], NULL, note_misfit, &fitting);
        fitting.values = fitted.columns[i];
        check_column(&fitting, pair->is_key);
    }
    if (fitted.misfits)
        drop_misfits(&fitted);
    return fitted;
}

void sql_fitted_clear(SqlFitted *fitted)
{
    for (size_t i = 0; i < fitted->column_count; i++)
        weir_column_unref(fitted->columns[i]);
    for (size_t row = 0; fitted->misfits && row < fitted->batch_length; row++)
        g_free(fitted->misfits[row].message);
    g_free(fitted->columns);
    g_free(fitted->misfits);
}
