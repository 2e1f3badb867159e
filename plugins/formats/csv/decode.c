/* A chunk of regular rows is read column by column from a vector index. Any other goes record by
 * record, which is also where every bad row is found. */
#include "decode.h"

#include "record.h"
#include "scan_avx2.h"

#include <string.h>

/* Bounds a batch where short rows are padded to a great width. */
enum { MOST_CELLS = 1 << 20 };

static WeirBatch *new_batch(const Selection *selection, const Cursor *cursor, size_t capacity)
{
    WeirBatch *batch = weir_batch_new(selection->schema, 0);
    for (size_t i = 0; i < selection->schema->count; i++)
        batch->columns[i] = weir_chunk_new_cells(cursor->chunk, capacity);
    batch->first_row = cursor->row;
    batch->first_line = cursor->line;
    batch->unchecked_text = cursor->chunk->unchecked_text;
    return batch;
}

/* Steps only grow, so they are needed just if the last is not its row's index. */
static void finish_batch(WeirBatch *batch, size_t length, const uint32_t *row_steps,
                         const uint32_t *line_steps)
{
    batch->length = length;
    for (size_t i = 0; i < batch->schema->count; i++)
        batch->columns[i]->length = length;
    if (length && row_steps && row_steps[length - 1] != length - 1)
        weir_batch_set_row_steps(batch, row_steps);
    if (length && line_steps[length - 1] != length - 1)
        weir_batch_set_line_steps(batch, line_steps);
}

#if HAVE_SCAN_AVX2
typedef struct {
    FieldIndex fields;
    uint32_t *firsts; /* the first field of each row */
    uint32_t *lines;
    size_t length;
} RowIndex;

static void row_index_clear(RowIndex *index)
{
    weir_buffer_clear(&index->fields.ends);
    weir_buffer_clear(&index->fields.records);
    weir_buffer_clear(&index->fields.breaks);
    g_free(index->firsts);
    g_free(index->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowIndex, row_index_clear)

static inline uint32_t field_start(const uint32_t *ends, uint32_t field)
{
    return (ends[field] + 1) & ~FIELD_ESCAPED;
}

/* False if a record is neither empty nor of the table's width. */
static bool find_rows(const Table *table, const char *data, RowIndex *index)
{
    const uint32_t *ends = (const uint32_t *)index->fields.ends.data;
    const uint32_t *records = (const uint32_t *)index->fields.records.data;
    const uint32_t *breaks = (const uint32_t *)index->fields.breaks.data;
    size_t count = index->fields.records.size / sizeof *records;
    size_t break_count = index->fields.breaks.size / sizeof *breaks;
    uint32_t *firsts = index->firsts = g_new(uint32_t, count);
    uint32_t *lines = index->lines = g_new(uint32_t, count);
    size_t width = table->schema->count, length = 0, passed_breaks = 0;
    uint32_t line = 0;
    for (uint32_t i = 0, first = 0; i < count; first = records[i++]) {
        uint32_t fields = records[i] - first;
        if (G_UNLIKELY(fields != width || width == 1)) {
            uint32_t start = field_start(ends, records[i] - 1);
            bool last_is_empty = start == ends[records[i]];
            if (fields == 1 && last_is_empty) {
                if (start && data[start - 1] == '\r' && data[start] == '\n')
                    continue;
                if (!table_has_empty_rows(table)) {
                    line++;
                    continue;
                }
            }
            if (fields != width + (table->trailing_delimiter && last_is_empty))
                return false;
        }
        while (passed_breaks < break_count && breaks[passed_breaks] < first)
            passed_breaks++;
        firsts[length] = first;
        lines[length++] = line++ + (uint32_t)passed_breaks;
    }
    index->length = length;
    return true;
}

static void fill_column(const Dialect *dialect, char *data, const RowIndex *index, size_t position,
                        WeirCell *restrict cells)
{
    const uint32_t *ends = (const uint32_t *)index->fields.ends.data + position;
    const uint32_t *firsts = index->firsts;
    int quote = dialect->quote;
    for (size_t row = 0, length = index->length; row < length; row++) {
        uint32_t start = field_start(ends, firsts[row]), end = ends[firsts[row] + 1];
        uint32_t quoted = (uint8_t)data[start] == quote;
        uint32_t size = (end & ~FIELD_ESCAPED) - start - 2 * quoted;
        if (G_UNLIKELY(end & FIELD_ESCAPED))
            size = (uint32_t)field_unescape(dialect, data + start + 1, size, true);
        cells[row] = (WeirCell){start + quoted, size << 4 | (WEIR_CELL_BARE + quoted)};
    }
}

static WeirBatch *decode_indexed(const Table *table, const Selection *selection, Cursor *cursor)
{
    char *data = cursor->chunk->data;
    WeirText text = {data, cursor->end};
    if (!is_line_end(data[text.size - 1]))
        data[text.size++] = '\n'; /* in the padding */
    g_auto(RowIndex) index = {0};
    weir_buffer_reserve(&index.fields.ends, text.size);
    if (!scan_index_avx2(&table->dialect, text, &index.fields) || !find_rows(table, data, &index))
        return NULL;
    WeirBatch *batch = new_batch(selection, cursor, index.length);
    for (size_t i = 0; i < selection->schema->count; i++)
        fill_column(&table->dialect, data, &index, selection->positions[i],
                    batch->columns[i]->values);
    finish_batch(batch, index.length, NULL, index.lines);
    cursor->at = cursor->end;
    return batch;
}
#endif

static void append_json_string(WeirBuffer *out, const char *data, size_t size)
{
    g_autofree char *valid =
        weir_utf8_is_valid(data, size) ? NULL : g_utf8_make_valid(data, (gssize)size);
    weir_json_append_string(out, valid ? valid : data, valid ? strlen(valid) : size);
}

/* Fields past the header's are named by position, as blank names are. */
static void append_record(const Table *table, WeirText text, const WeirBuffer *fields,
                          WeirBuffer *out)
{
    g_auto(WeirBuffer) value = {0};
    for (size_t i = 0; i < fields->size / sizeof(Field); i++) {
        Field field = ((const Field *)fields->data)[i];
        weir_buffer_append_string(out, i ? "," : "{");
        if (i < table->schema->count)
            append_json_string(out, table->schema->fields[i].name,
                               strlen(table->schema->fields[i].name));
        else
            weir_buffer_printf(out, "\"_c%zu\"", i);
        weir_buffer_append_string(out, ":");
        value.size = 0;
        field_append_value(&table->dialect, text, field, &value);
        if (value.size || field.quoted)
            append_json_string(out, value.data, value.size);
        else
            weir_buffer_append_string(out, "null");
    }
    weir_buffer_append_string(out, "}");
}

static char *describe_fault(const Table *table, const Record *record, const Field *fields)
{
    size_t width = table->schema->count;
    if (record->misquoted)
        return g_strdup("a quoted field has a quote that is neither doubled nor at its end; "
                        "see --escape and --quote");
    if (record->misaligned)
        return g_strdup("a value runs across the gap between two columns; see --widths");
    if (table->dialect.gaps && record->count > width)
        return g_strdup(
            "the line goes on past the last of --widths; end them with * to take the rest");
    if (record->count < width && !table->pad_rows)
        return g_strdup_printf("expected %zu fields, found %zu; --pad-rows fills short rows with "
                               "NULLs, and --skip-footer leaves out closing notes",
                               width, record->count);
    if (record->count > width && !(table->trailing_delimiter && record->count == width + 1 &&
                                   fields[width].start == fields[width].end))
        return g_strdup_printf("expected %zu field%s, found %zu; quote values that hold the "
                               "delimiter, or see --delimiter and --header-row",
                               width, width == 1 ? "" : "s", record->count);
    for (size_t i = 0; record->end > WEIR_MAX_CELL_SIZE && i < MIN(width, record->count); i++)
        if (fields[i].end - fields[i].start > WEIR_MAX_CELL_SIZE)
            return g_strdup("a field is larger than 256 MiB");
    return NULL;
}

static void add_cells(const Table *table, const Selection *selection, char *data,
                      const Field *fields, size_t count, WeirBatch *batch, size_t row)
{
    for (size_t i = 0; i < selection->schema->count; i++) {
        size_t position = selection->positions[i];
        Field field = position < count ? fields[position] : (Field){0};
        size_t size = field.end - field.start;
        if (field.escaped)
            size = field_unescape(&table->dialect, data + field.start, size, field.quoted);
        ((WeirCell *)batch->columns[i]->values)[row] =
            weir_cell(field.quoted ? WEIR_CELL_QUOTED : WEIR_CELL_BARE, field.start, size);
    }
}

/* Adds the record as row number `length` of the batch and returns true, or notes its fault. */
static bool add_record(const Table *table, const Selection *selection, const Cursor *cursor,
                       const Record *record, const WeirBuffer *fields, WeirBatch *batch,
                       size_t length)
{
    WeirText text = {cursor->chunk->data, cursor->end};
    g_autofree char *message = describe_fault(table, record, (const Field *)fields->data);
    bool is_line_of_spaces = record->count == 1 && !table_has_empty_rows(table);
    if ((message || is_line_of_spaces) &&
        record_is_blank(&table->dialect, text, cursor->at, record))
        return false;
    if (!message) {
        add_cells(table, selection, cursor->chunk->data, (const Field *)fields->data, record->count,
                  batch, length);
        return true;
    }
    g_auto(WeirBuffer) json = {0};
    append_record(table, text, fields, &json);
    WeirFault fault = {.row = cursor->row,
                       .line = cursor->line,
                       .message = message,
                       .record = weir_buffer_string(&json)};
    weir_batch_add_fault(batch, &fault);
    return false;
}

static WeirBatch *decode_records(const Table *table, const Selection *selection, Cursor *cursor,
                                 GError **error)
{
    WeirText text = {cursor->chunk->data, cursor->end};
    size_t capacity = MIN(MOST_CELLS / MAX(selection->schema->count, 64),
                          cursor->end / MAX(table->schema->count, 1) / 4 + 16);
    g_autoptr(WeirBatch) batch = new_batch(selection, cursor, capacity);
    g_autofree uint32_t *rows = g_new(uint32_t, capacity), *lines = g_new(uint32_t, capacity);
    g_auto(WeirBuffer) fields = {0};
    size_t length = 0;
    while (cursor->at < cursor->end && cursor->row - batch->first_row < (int64_t)capacity) {
        Record record = record_scan(&table->dialect, text, cursor->at, &fields);
        if (record.unclosed) {
            weir_fail(error, UNCLOSED_QUOTE, cursor->line + record.opening);
            return NULL;
        }
        bool is_row = record.count && (!record.empty || table_has_empty_rows(table));
        if (is_row && add_record(table, selection, cursor, &record, &fields, batch, length)) {
            rows[length] = (uint32_t)(cursor->row - batch->first_row);
            lines[length++] = (uint32_t)(cursor->line - batch->first_line);
        }
        cursor->at = record.end;
        cursor->line += record.lines;
        cursor->row += is_row;
    }
    finish_batch(batch, length, rows, lines);
    return g_steal_pointer(&batch);
}

static bool is_empty(const WeirColumn *column)
{
    for (size_t row = 0; row < column->length; row++)
        if (weir_cell_text(column, ((const WeirCell *)column->values)[row]).size)
            return false;
    return true;
}

/* Delimiters that end every line make no columns, unless a value follows one. */
static void drop_unused_columns(const Table *table, const Selection *selection, WeirBatch *batch)
{
    size_t count = batch->schema->count;
    while (count && selection->positions[count - 1] >= table->sure_columns &&
           is_empty(batch->columns[count - 1]))
        weir_column_unref(batch->columns[--count]);
    if (count == batch->schema->count)
        return;
    g_autoptr(WeirSchema) full = batch->schema;
    batch->schema = weir_schema_new(full->fields, count);
}

WeirBatch *decode_batch(const Table *table, const Selection *selection, Cursor *cursor,
                        GError **error)
{
    WeirBatch *batch = NULL;
#if HAVE_SCAN_AVX2
    if (table->vectorised && !cursor->at && cursor->end <= WEIR_MAX_CELL_SIZE)
        batch = decode_indexed(table, selection, cursor);
#endif
    if (!batch)
        batch = decode_records(table, selection, cursor, error);
    if (batch)
        drop_unused_columns(table, selection, batch);
    return batch;
}
