#include <glib.h>
#include <string.h>
#include <weir/autoptr.h>

/* Every row has a cell in every column, so names that never repeat would take quadratic memory. */
enum { MOST_NAMES = 4096 };

typedef struct {
    int64_t row, line;
    char *problem, *record;
} Fault;

struct WeirRecords {
    int64_t first_row, first_line;
    bool unchecked_text;
    GPtrArray *names, *columns;
    GHashTable *by_name;
    GArray *row_steps, *line_steps, *faults;
    uint32_t rows, lines;
    bool has_cells, overflowed;
};

WeirRecords *weir_records_new(const WeirChunk *chunk)
{
    WeirRecords *records = g_new0(WeirRecords, 1);
    if (chunk)
        *records = (WeirRecords){chunk->first_row, chunk->first_line, chunk->unchecked_text};
    records->names = g_ptr_array_new_with_free_func(g_free);
    records->columns = g_ptr_array_new();
    records->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    records->row_steps = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    records->line_steps = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    records->faults = g_array_new(FALSE, FALSE, sizeof(Fault));
    return records;
}

static void pad(WeirColumn *column, size_t length)
{
    while (column->length < length)
        weir_column_append_cell(column, WEIR_CELL_NULL, "", 0);
}

void weir_records_add(WeirRecords *records, WeirText name, WeirCellKind kind, WeirText value)
{
    size_t row = records->row_steps->len;
    g_autofree char *given = g_utf8_make_valid(name.size ? name.data : "", (gssize)name.size);
    g_autofree char *numbered = NULL;
    WeirColumn *column = g_hash_table_lookup(records->by_name, given);
    for (int repeat = 2; !records->overflowed && column && column->length > row; repeat++) {
        g_free(numbered);
        numbered = g_strdup_printf("%s_%d", given, repeat);
        column = g_hash_table_lookup(records->by_name, numbered);
    }
    records->has_cells = true;
    if ((records->overflowed =
             records->overflowed || (!column && records->names->len == MOST_NAMES)))
        return;
    if (!column) {
        char *own = g_strdup(numbered ? numbered : given);
        g_ptr_array_add(records->names, own);
        g_ptr_array_add(records->columns, column = weir_column_new(WEIR_CELLS, 0));
        g_hash_table_insert(records->by_name, own, column);
    }
    pad(column, row);
    weir_column_append_cell(column, kind, value.data, kind == WEIR_CELL_NULL ? 0 : value.size);
}

static void drop_row(WeirRecords *records, WeirText line, const char *problem)
{
    for (size_t i = 0; i < records->columns->len; i++) {
        WeirColumn *column = records->columns->pdata[i];
        column->length = MIN(column->length, records->row_steps->len);
    }
    g_autofree char *text = g_utf8_make_valid(line.size ? line.data : "", (gssize)line.size);
    WeirBuffer record = {0};
    weir_json_append_string(&record, text, strlen(text));
    Fault fault = {records->first_row ? records->first_row + records->rows : 0,
                   records->first_line ? records->first_line + records->lines : 0,
                   g_strdup(problem), (char *)weir_buffer_string(&record)};
    g_array_append_val(records->faults, fault);
}

void weir_records_end(WeirRecords *records, WeirText line, const char *problem)
{
    if (problem || records->overflowed) {
        drop_row(records, line, problem ? problem : "the rows around it have more than 4096 names");
    } else if (records->has_cells) {
        g_array_append_val(records->row_steps, records->rows);
        g_array_append_val(records->line_steps, records->lines);
    }
    records->rows += problem || records->has_cells;
    records->lines++;
    records->has_cells = records->overflowed = false;
}

WeirBatch *weir_records_finish(WeirRecords *records)
{
    /* A name that only bad rows had is no column. */
    g_autofree WeirField *fields = g_new(WeirField, records->names->len + 1);
    size_t count = 0;
    for (size_t i = 0; i < records->names->len; i++) {
        WeirColumn *column = records->columns->pdata[i];
        const WeirCell *cells = column->values;
        size_t nulls = 0;
        while (records->faults->len && nulls < column->length &&
               weir_cell_kind(cells[nulls]) == WEIR_CELL_NULL)
            nulls++;
        if (nulls == column->length) {
            weir_column_unref(column);
            continue;
        }
        pad(column, records->row_steps->len);
        records->columns->pdata[count] = column;
        fields[count++] = (WeirField){records->names->pdata[i], WEIR_CELLS};
    }
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, count);
    WeirBatch *batch = weir_batch_new(schema, records->row_steps->len);
    for (size_t i = 0; i < count; i++)
        batch->columns[i] = records->columns->pdata[i];
    batch->first_row = records->first_row;
    batch->first_line = records->first_line;
    batch->unchecked_text = records->unchecked_text;
    if (batch->length) {
        weir_batch_set_row_steps(batch, (uint32_t *)records->row_steps->data);
        weir_batch_set_line_steps(batch, (uint32_t *)records->line_steps->data);
    }
    for (size_t i = 0; i < records->faults->len; i++) {
        Fault *fault = &g_array_index(records->faults, Fault, i);
        weir_batch_add_fault(batch, &(WeirFault){NULL, fault->row, fault->line, NULL,
                                                 fault->problem, fault->record});
        g_free(fault->problem);
        g_free(fault->record);
    }
    g_array_unref(records->faults);
    g_array_unref(records->line_steps);
    g_array_unref(records->row_steps);
    g_hash_table_unref(records->by_name);
    g_ptr_array_unref(records->columns);
    g_ptr_array_unref(records->names);
    g_free(records);
    return batch;
}

bool weir_next_line(WeirText *rest, WeirText *line)
{
    if (!rest->size)
        return false;
    const char *end = memchr(rest->data, '\n', rest->size);
    *line = (WeirText){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t used = line->size + (end != NULL);
    *rest = (WeirText){rest->data + used, rest->size - used};
    line->size -= line->size && line->data[line->size - 1] == '\r';
    return true;
}

WeirCut weir_cut_lines(void *data G_GNUC_UNUSED, WeirText text, bool last)
{
    const char *end = memrchr(text.data, '\n', text.size);
    WeirCut cut = {last ? text.size : end ? (size_t)(end + 1 - text.data) : 0};
    text.size = cut.size;
    for (WeirText line; weir_next_line(&text, &line); cut.lines++)
        cut.rows += line.size > 0;
    return cut;
}
