#include "sheet_table.h"

#include <inttypes.h>
#include <string.h>

enum { BATCH_CELLS = 32 << 10, BATCH_BYTES = 1 << 20, SAMPLE_BYTES = 16 << 20 };

struct SheetTable {
    Book *book;
    const Sheet *sheet;
    const SheetRules *rules;
    GQueue ahead; /* rows that were read for the sample, or that may be the footer */
    SheetRow *spare;
    int64_t last_read; /* the number of the last row from the book */
    bool ended;
    int64_t next_number; /* of the row below the last one given */

    /* The columns from `left` up to `right` come first. Those left of them that turn out to have
     * values, down to `far_left`, follow from right to left. */
    uint32_t far_left, left, right;
    WeirSchema *header; /* the names of the first ones */
    WeirSchema *schema;
};

static void row_free(void *data)
{
    SheetRow *row = data;
    weir_buffer_clear(&row->cells);
    weir_buffer_clear(&row->text);
    g_free(row);
}

void sheet_table_free(SheetTable *table)
{
    g_queue_clear_full(&table->ahead, row_free);
    g_clear_pointer(&table->spare, row_free);
    weir_schema_unref(table->header);
    weir_schema_unref(table->schema);
    g_free(table);
}

static void drop_first_row(SheetTable *table)
{
    g_clear_pointer(&table->spare, row_free);
    table->spare = g_queue_pop_head(&table->ahead);
}

static void crop(SheetRow *row, const Range *range)
{
    if (!range->left && !range->right)
        return;
    SheetCell *cells = row_cells(row);
    size_t kept = 0;
    for (size_t i = 0; i < row_length(row); i++)
        if (cells[i].column + 1 >= range->left && (!range->right || cells[i].column < range->right))
            cells[kept++] = cells[i];
    row->cells.size = kept * sizeof *cells;
}

/* Reads until `count` rows that are in range and not blank lie ahead, or the sheet ends. */
static bool look_ahead(SheetTable *table, uint64_t count, GError **error)
{
    const Range *range = &table->rules->range;
    while (!table->ended && table->ahead.length < count) {
        SheetRow *row = table->spare = table->spare ? table->spare : g_new0(SheetRow, 1);
        row->cells.size = row->text.size = 0;
        WeirStep step = table->book->methods->next_row(table->book, row, error);
        if (step == WEIR_FAILED)
            return false;
        table->ended = step == WEIR_DONE || (range->bottom && row->number > range->bottom);
        crop(row, range);
        if (table->ended || row->number < range->top || !row_length(row))
            continue;
        if (row->number <= table->last_read)
            return weir_fail(error, "row %" PRId64 " is out of order", row->number);
        table->last_read = row->number;
        g_queue_push_tail(&table->ahead, g_steal_pointer(&table->spare));
    }
    return true;
}

static void widen(const SheetRow *row, uint32_t *left, uint32_t *right)
{
    *left = MIN(*left, row_cells(row)[0].column);
    *right = MAX(*right, row_cells(row)[row_length(row) - 1].column + 1);
}

/* Sets `left` and `right` to hold the rows ahead. */
static void measure(SheetTable *table)
{
    const Range *range = &table->rules->range;
    table->left = range->left ? range->left - 1 : SHEET_MOST_COLUMNS;
    table->right = range->right;
    for (GList *link = table->ahead.head; link; link = link->next)
        widen(link->data, &table->left, &table->right);
    table->far_left = table->left = MIN(table->left, table->right);
}

static void add_to_sample(const SheetTable *table, const SheetRow *row, Sample *sample)
{
    sample_add_row(sample);
    const SheetCell *cell = row_cells(row), *end = cell + row_length(row);
    for (uint32_t column = table->left; column < table->right; column++) {
        if (cell < end && cell->column == column) {
            sample_add_cell(sample, weir_cell_kind(cell->value), row_text(row, cell));
            cell++;
        } else {
            sample_add_cell(sample, WEIR_CELL_NULL, (WeirText){"", 0});
        }
    }
}

/* Leaves the table's first row at the head of those ahead. */
static bool find_layout(SheetTable *table, Layout *layout, GError **error)
{
    if (!look_ahead(table, LAYOUT_SAMPLE_ROWS / 2, error))
        return false;
    measure(table);
    g_auto(Sample) sample = {0};
    int64_t numbers[LAYOUT_SAMPLE_ROWS + 1] = {0}, previous = 0;
    for (GList *link = table->ahead.head; link && sample.cells.size < SAMPLE_BYTES;
         link = link->next) {
        const SheetRow *row = link->data;
        if (previous && row->number > previous + 1)
            sample_add_row(&sample);
        numbers[sample.length] = previous = row->number;
        add_to_sample(table, row, &sample);
    }
    *layout = layout_detect(&sample, table->rules->header, table->rules->range.top > 0);
    int64_t start = table->next_number = numbers[layout->first];
    while (table->ahead.length && ((SheetRow *)table->ahead.head->data)->number < start)
        drop_first_row(table);
    measure(table);
    return layout_report(layout, start, table->book->context, error);
}

static bool read_header(SheetTable *table, bool has_header, GError **error)
{
    size_t width = table->right - table->left;
    g_autofree WeirText *names = g_new0(WeirText, width);
    const SheetRow *row = has_header ? g_queue_peek_head(&table->ahead) : NULL;
    for (size_t i = 0; row && i < row_length(row); i++)
        names[row_cells(row)[i].column - table->left] = row_text(row, &row_cells(row)[i]);
    table->header = layout_schema(names, width, width, error);
    if (row) {
        drop_first_row(table);
        table->next_number++;
    }
    return table->header != NULL;
}

static size_t table_width(const SheetTable *table)
{
    return table->right - table->far_left;
}

static void make_schema(SheetTable *table)
{
    size_t width = table_width(table), main_width = table->right - table->left;
    g_autofree WeirField *fields = g_new(WeirField, width + 1);
    g_autoptr(GStringChunk) names = g_string_chunk_new(64);
    for (size_t i = 0; i < width; i++) {
        fields[i] = i < table->header->count ? table->header->fields[i]
                                             : (WeirField){.name = "", .type = WEIR_CELLS};
        if (i >= main_width) {
            char name[5] = "_";
            column_letters((uint32_t)(table->right - 1 - i), name + 1);
            fields[i].name = g_string_chunk_insert(names, name);
        }
    }
    fields[width] = (WeirField){.name = "_sheet", .type = WEIR_TEXT, .flags = WEIR_FIELD_HIDDEN};
    weir_schema_unref(table->schema);
    table->schema = weir_schema_new(fields, width + table->rules->name_sheet);
}

SheetTable *sheet_table_open(Book *book, const Sheet *sheet, const SheetRules *rules,
                             GError **error)
{
    g_autoptr(SheetTable) table = g_new0(SheetTable, 1);
    *table = (SheetTable){.book = book, .sheet = sheet, .rules = rules};
    Layout layout;
    if (!book->methods->open_sheet(book, sheet, error) || !find_layout(table, &layout, error) ||
        !read_header(table, layout.header, error))
        return NULL;
    make_schema(table);
    return g_steal_pointer(&table);
}

const WeirSchema *sheet_table_schema(const SheetTable *table)
{
    return table->schema;
}

static size_t position_of(const SheetTable *table, uint32_t column)
{
    return column >= table->left ? column - table->left : table->right - 1 - column;
}

static bool is_named_null(const SheetTable *table, const SheetRow *row, const SheetCell *cell)
{
    WeirText text = row_text(row, cell);
    for (const char *const *null = table->rules->nulls; null && *null; null++)
        if (strlen(*null) == text.size && !memcmp(*null, text.data, text.size))
            return true;
    return false;
}

static void append_row(const SheetTable *table, const SheetRow *row, WeirBatch *batch)
{
    for (size_t i = 0; row && i < row_length(row); i++) {
        const SheetCell *cell = &row_cells(row)[i];
        WeirText text = row_text(row, cell);
        if (!is_named_null(table, row, cell))
            weir_column_append_cell(batch->columns[position_of(table, cell->column)],
                                    weir_cell_kind(cell->value), text.data, text.size);
    }
    size_t width = table_width(table);
    for (size_t i = 0; i < width; i++)
        if (batch->columns[i]->length == batch->length)
            weir_column_append_cell(batch->columns[i], WEIR_CELL_NULL, "", 0);
    if (table->rules->name_sheet)
        weir_column_append(batch->columns[width], table->sheet->name, strlen(table->sheet->name));
    batch->length++;
}

static const SheetCell *find_error_cell(const SheetTable *table, const SheetRow *row)
{
    for (size_t i = 0; row && i < row_length(row); i++)
        if (row_cells(row)[i].is_error && !is_named_null(table, row, &row_cells(row)[i]))
            return &row_cells(row)[i];
    return NULL;
}

static void refuse_row(const SheetTable *table, const SheetRow *row, const SheetCell *cell,
                       int64_t number, WeirBatch *batch)
{
    g_autoptr(WeirBatch) alone = weir_batch_new_empty(table->schema, 1);
    append_row(table, row, alone);
    g_auto(WeirBuffer) record = {0};
    weir_json_append_row(&record, alone, 0);
    char letters[4];
    g_autofree char *name =
        g_utf8_make_valid(row_text(row, cell).data, (gssize)row_text(row, cell).size);
    g_autofree char *message = g_strdup_printf(
        "cell %s%" PRId64 " of sheet '%s' holds the error %s; --null '%s' reads it as NULL",
        column_letters(cell->column, letters), row->number, table->sheet->name, name, name);
    WeirFault fault = {.row = number,
                       .line = row->number,
                       .column = table->schema->fields[position_of(table, cell->column)].name,
                       .message = message,
                       .record = weir_buffer_string(&record)};
    weir_batch_add_fault(batch, &fault);
}

/* The next row of data, still at the head of those ahead; or NULL after the last. */
static bool peek_row(SheetTable *table, const SheetRow **row, GError **error)
{
    uint64_t needed = (uint64_t)table->rules->skip_footer + 1;
    if (!look_ahead(table, MAX(needed, 2), error))
        return false;
    *row = table->ahead.length >= needed ? g_queue_peek_head(&table->ahead) : NULL;
    if (*row && table->ahead.length == 1 && row_length(*row) > 1)
        layout_check_last_row(table->book->context, row_text(*row, row_cells(*row)));
    return true;
}

static bool fits(const SheetTable *table, const SheetRow *row)
{
    return row_cells(row)[0].column >= table->far_left &&
           row_cells(row)[row_length(row) - 1].column < table->right;
}

/* Whether the blank row above `row`, if there is one, is to be given. With one column it is a
 * NULL like any other. */
static bool gives_blank_row(SheetTable *table, const SheetRow *row)
{
    if (row->number > table->next_number && !table->rules->keep_blank_rows &&
        table->header->count > 1) {
        weir_count(table->book->context, "blank_rows_skipped", row->number - table->next_number);
        table->next_number = row->number;
    }
    return row->number > table->next_number;
}

WeirStep sheet_table_read(SheetTable *table, int64_t *rows, WeirBatch **result, GError **error)
{
    const SheetRow *row;
    if (!peek_row(table, &row, error))
        return WEIR_FAILED;
    if (row && !fits(table, row)) {
        widen(row, &table->far_left, &table->right);
        make_schema(table);
    }
    size_t capacity = MAX(BATCH_CELLS / MAX(table_width(table), 8), 16), bytes = 0;
    g_autoptr(WeirBatch) batch = weir_batch_new_empty(table->schema, row ? capacity : 0);
    g_autofree uint32_t *row_steps = g_new(uint32_t, capacity),
                        *line_steps = g_new(uint32_t, capacity);
    batch->first_row = *rows + 1;
    batch->first_line = table->next_number;
    batch->unchecked_text = true;
    for (uint32_t step = 0; row && fits(table, row) && step < capacity && bytes < BATCH_BYTES;
         step++) {
        const SheetRow *given = gives_blank_row(table, row) ? NULL : row;
        const SheetCell *failed = find_error_cell(table, given);
        row_steps[batch->length] = step;
        line_steps[batch->length] = (uint32_t)(table->next_number++ - batch->first_line);
        ++*rows;
        if (failed)
            refuse_row(table, given, failed, *rows, batch);
        else
            append_row(table, given, batch);
        if (!given)
            continue;
        bytes += given->text.size;
        drop_first_row(table);
        if (!peek_row(table, &row, error))
            return WEIR_FAILED;
    }
    weir_batch_set_row_steps(batch, row_steps);
    weir_batch_set_line_steps(batch, line_steps);
    *result = g_steal_pointer(&batch);
    return row ? WEIR_MORE : WEIR_DONE;
}
