#include "cutter.h"

#include "record.h"
#include "scan_avx2.h"

/* A longer run of blank rows is taken for data, to keep memory flat. */
enum { MOST_PADDING = 32 << 20 };

static void add_record(const Table *table, WeirCut *cut, const Record *record)
{
    cut->size = record->end;
    cut->lines += record->lines;
    cut->rows += record->count && (!record->empty || table_has_empty_rows(table));
}

/* `whole` says that the text's end is a record's end. */
static WeirCut cut_records(const Table *table, WeirText text, bool whole)
{
    WeirCut cut = {0};
#if HAVE_SCAN_AVX2
    if (table->vectorised) {
        WeirText certain = {text.data, text.size - (text.size && text.data[text.size - 1] == '\r')};
        cut = scan_cut_avx2(&table->dialect, certain, table_has_empty_rows(table));
        if (!whole)
            return cut;
    }
#endif
    while (cut.size < text.size) {
        Record record = record_scan(&table->dialect, text, cut.size, NULL);
        if (!record.ended && !whole)
            break;
        add_record(table, &cut, &record);
    }
    return cut;
}

size_t cutter_footer_start(const Dialect *dialect, int64_t rows, WeirText text)
{
    if (!rows)
        return text.size;
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(size_t));
    for (size_t at = 0; at < text.size;) {
        Record record = record_scan(dialect, text, at, NULL);
        if (record.count && !record_is_blank(dialect, text, at, &record))
            g_array_append_val(starts, at);
        at = record.end;
    }
    if (starts->len < (uint64_t)rows)
        return 0;
    return g_array_index(starts, size_t, starts->len - (size_t)rows);
}

/* Where the closing run of rows that hold only delimiters begins. */
static size_t padding_start(const Table *table, WeirText text)
{
    const Dialect *dialect = &table->dialect;
    if (table->keep_blank_rows || table_has_empty_rows(table) || dialect->delimiter.size > 1)
        return text.size;
    size_t at = text.size;
    while (at && (is_line_end(text.data[at - 1]) || text.data[at - 1] == *dialect->delimiter.data))
        at--;
    if (at && (uint8_t)text.data[at - 1] == dialect->escape)
        return text.size;
    if (at) {
        while (at < text.size && !is_line_end(text.data[at]))
            at++;
        while (at < text.size && is_line_end(text.data[at]))
            at++;
    }
    return text.size - at > MOST_PADDING ? text.size : at;
}

static size_t data_size(const Table *table, WeirText text)
{
    text.size = cutter_footer_start(&table->dialect, table->skip_footer, text);
    return padding_start(table, text);
}

WeirCut cutter_cut(void *data, WeirText text, bool last)
{
    const Table *table = data;
    WeirCut cut = cut_records(table, text, last);
    size_t size = last ? cut.size : data_size(table, (WeirText){text.data, cut.size});
    if (size == cut.size)
        return cut;
    WeirCut held = cut_records(table, (WeirText){text.data + size, cut.size - size}, true);
    return (WeirCut){size, cut.lines - held.lines, cut.rows - held.rows};
}

size_t cutter_trim_end(const Table *table, WeirText text, int64_t *padding_rows)
{
    text.size = cutter_footer_start(&table->dialect, table->skip_footer, text);
    size_t size = padding_start(table, text);
    *padding_rows = cut_records(table, (WeirText){text.data + size, text.size - size}, true).rows;
    /* Spreadsheets leave runs of such rows. One alone is more likely a row of NULLs. */
    if (*padding_rows > 1)
        return size;
    *padding_rows = 0;
    return text.size;
}
