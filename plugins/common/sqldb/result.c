#include "sqldb/result.h"

enum { LONGEST_SHOWN = 60 };

typedef struct {
    size_t row, column;
    char *spelling;
} Stray;

static void clear_stray(void *data)
{
    g_free(((Stray *)data)->spelling);
}

SqlResult sql_result_new(const WeirSchema *schema)
{
    SqlResult result = {weir_batch_new_empty(schema, SQL_BATCH_ROWS),
                        .strays = g_array_new(FALSE, FALSE, sizeof(Stray))};
    g_array_set_clear_func(result.strays, clear_stray);
    return result;
}

void sql_result_clear(SqlResult *result)
{
    weir_batch_unref(result->batch);
    g_array_unref(result->strays);
}

void sql_result_add_null(SqlResult *result, size_t column)
{
    WeirColumn *values = result->batch->columns[column];
    if (values->type == WEIR_CELLS)
        weir_column_append_cell(values, WEIR_CELL_NULL, "", 0);
    else
        weir_column_append_null(values);
}

void sql_result_add_stray(SqlResult *result, size_t column, WeirText spelling)
{
    Stray stray = {result->batch->length, column,
                   g_utf8_make_valid(spelling.data, (gssize)spelling.size)};
    g_array_append_val(result->strays, stray);
    sql_result_add_null(result, column);
}

void sql_result_add_bytes(SqlResult *result, size_t column, WeirText bytes)
{
    WeirColumn *values = result->batch->columns[column];
    if (values->type == WEIR_CELLS)
        weir_column_append_cell(values, WEIR_CELL_NUMBER, bytes.data, bytes.size);
    else if (values->type == WEIR_BINARY ||
             (values->type == WEIR_TEXT && weir_utf8_is_valid(bytes.data, bytes.size)))
        weir_column_append(values, bytes.data, bytes.size);
    else if (values->type == WEIR_TEXT ||
             !weir_column_append_parsed(values, &result->batch->schema->fields[column], bytes))
        sql_result_add_stray(result, column, bytes);
}

/* The row of the first stray as JSON, with each of its strays as text. Returns the next stray. */
static const Stray *append_record(WeirBuffer *out, const WeirBatch *batch, const Stray *stray,
                                  const Stray *end)
{
    size_t row = stray->row;
    for (size_t i = 0; i < batch->schema->count; i++) {
        const WeirField *field = &batch->schema->fields[i];
        weir_buffer_append_string(out, i ? "," : "{");
        weir_json_append_string(out, field->name, strlen(field->name));
        weir_buffer_append_string(out, ":");
        if (stray < end && stray->row == row && stray->column == i) {
            weir_json_append_string(out, stray->spelling, strlen(stray->spelling));
            stray++;
        } else {
            weir_json_append_value(out, field, batch->columns[i], row);
        }
    }
    weir_buffer_append_string(out, "}");
    return stray;
}

static void add_faults(WeirBatch *kept, const WeirBatch *all, const GArray *strays)
{
    const Stray *stray = &g_array_index(strays, Stray, 0), *end = stray + strays->len;
    while (stray < end) {
        const WeirField *field = &all->schema->fields[stray->column];
        g_auto(WeirBuffer) message = {0}, record = {0};
        g_autofree char *shown = g_utf8_substring(
            stray->spelling, 0, MIN(g_utf8_strlen(stray->spelling, -1), LONGEST_SHOWN));
        weir_buffer_printf(&message, "\"%s\" is no ", shown);
        weir_field_append_type(field, &message);
        weir_buffer_append_string(&message, " that weir can hold; a query can cast it to text");
        WeirFault fault = {.row = all->first_row ? all->first_row + (int64_t)stray->row : 0,
                           .column = field->name,
                           .message = weir_buffer_string(&message)};
        stray = append_record(&record, all, stray, end);
        fault.record = weir_buffer_string(&record);
        weir_batch_add_fault(kept, &fault);
    }
}

WeirBatch *sql_result_finish(SqlResult *result, int64_t *rows)
{
    WeirBatch *all = result->batch;
    if (rows) {
        all->first_row = *rows + 1;
        *rows += (int64_t)all->length;
    }
    if (!result->strays->len)
        return all->length ? weir_batch_ref(all) : NULL;

    g_autofree bool *bad = g_new0(bool, all->length);
    for (guint i = 0; i < result->strays->len; i++)
        bad[g_array_index(result->strays, Stray, i).row] = true;
    g_autofree uint32_t *good = g_new(uint32_t, all->length);
    size_t count = 0;
    for (uint32_t row = 0; row < all->length; row++) {
        if (!bad[row])
            good[count++] = row;
    }
    WeirBatch *kept = weir_batch_take(all, good, count);
    add_faults(kept, all, result->strays);
    return kept;
}
