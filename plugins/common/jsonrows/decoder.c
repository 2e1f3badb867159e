#include "decoder.h"

#include "lines.h"
#include "scan.h"

struct JsonDecoder {
    const JsonScanner *scanner;
    CellRows *rows;
    JsonWalker *line_walker; /* NULL without a row path */
    WeirBuffer scratch;

    JsonText text;
    const char *at, *end;
    const char *walked_end; /* rows and lists of rows lie before this, and whole lines after it */
    bool in_list;           /* `at` is at a comma or a bracket, and a row must follow it */
    int64_t row, line;
};

static void append_quoting_non_finite(WeirBuffer *out, const char *at, const char *end)
{
    while (at < end) {
        bool is_non_finite = *at == 'N' || *at == 'I' || (*at == '-' && at[1] == 'I');
        const char *next = is_non_finite || *at == '"' ? json_value_end(at, end) : at + 1;
        if (is_non_finite)
            weir_json_append_string(out, at, (size_t)(next - at));
        else
            weir_buffer_append(out, at, (size_t)(next - at));
        at = next;
    }
}

static WeirCell rewrite_cell(JsonDecoder *decoder, WeirCell cell)
{
    char *text = decoder->text.data + cell.offset;
    size_t size = cell.tag >> 4;
    int kind = (int)weir_cell_kind(cell);
    if (kind == CELL_ESCAPED)
        return weir_cell(WEIR_CELL_STRING, cell.offset,
                         (size_t)weir_json_unescape(text, text, size));
    decoder->scratch.size = 0;
    char *compact = weir_buffer_reserve(&decoder->scratch, size);
    size = (size_t)(decoder->scanner->compact(compact, text, text + size) - compact);
    memcpy(text, compact, size);
    if (kind == CELL_SPACED)
        return weir_cell(WEIR_CELL_NESTED, cell.offset, size);
    WeirBuffer *quoted = &decoder->scratch;
    quoted->size = 0;
    append_quoting_non_finite(quoted, text, text + size);
    return cell_rows_copy(decoder->rows, WEIR_CELL_NESTED, (WeirText){quoted->data, quoted->size});
}

static void finish_cells(JsonDecoder *decoder)
{
    CellRows *rows = decoder->rows;
    for (size_t i = rows->kept_entries; i < rows->entry_count; i++) {
        WeirCell *cell = &rows->entries[i].cell;
        int kind = (int)weir_cell_kind(*cell);
        if (kind >= CELL_ESCAPED)
            *cell = rewrite_cell(decoder, *cell);
        if (!rows->chunk && kind != CELL_NON_FINITE)
            *cell = cell_rows_copy(rows, weir_cell_kind(*cell),
                                   (WeirText){decoder->text.data + cell->offset, cell->tag >> 4});
    }
}

/* All the rows from one of JSON Lines have that line's number as their row. */
static int64_t take_row_number(JsonDecoder *decoder)
{
    return decoder->text.is_lines && decoder->at < decoder->walked_end ? decoder->row - 1
                                                                       : decoder->row++;
}

/* Passes over a bad row, from `start` to `end`. */
static void reject(JsonDecoder *decoder, const JsonScan *scan, const char *start, const char *end)
{
    int64_t line = decoder->line + json_count_lines(decoder->at, start);
    const char *text_end = end;
    while (text_end > start && json_is_space(text_end[-1]))
        text_end--;
    g_autofree char *message = json_scan_message(scan, start, text_end);
    cell_rows_drop(decoder->rows);
    cell_rows_fault(decoder->rows, take_row_number(decoder),
                    line + json_count_lines(start, MIN(scan->stop, text_end)), message,
                    (WeirText){start, (size_t)(text_end - start)});
    decoder->line = line + json_count_lines(start, end);
    decoder->at = end;
}

/* Keeps the scanned row, which starts on `line`. False if it must wait for the next batch. */
static bool accept(JsonDecoder *decoder, const JsonScan *scan, int64_t line, const char *end)
{
    if (G_UNLIKELY(!cell_rows_fits(decoder->rows))) {
        cell_rows_drop(decoder->rows);
        return false;
    }
    if (scan->rewrites || !decoder->text.chunk)
        finish_cells(decoder);
    cell_rows_keep(decoder->rows, take_row_number(decoder), line);
    decoder->line = scan->lines;
    decoder->at = end;
    return true;
}

static const char *scan_row(JsonDecoder *decoder, JsonScan *scan, const char *start)
{
    const char *end = decoder->scanner->row(scan, start, decoder->rows, decoder->text.data);
    /* Quoting NaN can make a value half as long again. */
    if (end && end - start > WEIR_MAX_CELL_SIZE / 2)
        return json_scan_fail(scan, start, "expected a row of less than 128 MiB");
    return end;
}

/* The read_ functions return false if the row must wait for the next batch. */

static bool read_element(JsonDecoder *decoder)
{
    JsonScan scan = {.lines = decoder->line};
    const char *start = json_skip_space(decoder->at + 1, &scan.lines), *limit = decoder->walked_end;
    int64_t line = scan.lines;
    const char *end = scan_row(decoder, &scan, start);
    end = end ? json_skip_space(end, &scan.lines) : NULL;
    if (end && *end != ',' && *end != ']' && end < limit)
        end = json_scan_fail(&scan, end, "expected `,` or `]`");
    if (!end) {
        end = decoder->scanner->search(&(JsonSearch){.stop_at_comma = true}, start, limit);
        reject(decoder, &scan, start, end ? end : limit);
    } else if (!accept(decoder, &scan, line, end)) {
        return false;
    }
    decoder->in_list = *decoder->at == ',';
    decoder->at += *decoder->at == ']';
    return true;
}

static bool read_lone_row(JsonDecoder *decoder)
{
    JsonScan scan = {.lines = decoder->line};
    const char *start = decoder->at, *end = scan_row(decoder, &scan, start);
    if (end && *start == '{')
        return accept(decoder, &scan, decoder->line, end);
    const char *value_end = json_value_end(start, decoder->walked_end);
    value_end = value_end ? value_end : decoder->walked_end;
    if (end == value_end)
        return accept(decoder, &scan, decoder->line, end);
    if (end)
        json_scan_fail(&scan, end, "expected the end of a value");
    reject(decoder, &scan, start, value_end);
    return true;
}

static bool read_walked(JsonDecoder *decoder)
{
    if (*decoder->at != '[' && *decoder->at != ',')
        return read_lone_row(decoder);
    int64_t line = decoder->line;
    const char *first = json_skip_space(decoder->at + 1, &line);
    if (*decoder->at == '[' && *first == ']') {
        decoder->at = first + 1;
        decoder->line = line;
    } else {
        decoder->in_list = true;
    }
    return true;
}

/* Leaves only the rows of a valid line. */
static void walk_line(JsonDecoder *decoder, const char *end)
{
    WeirText line = {decoder->at, (size_t)(end - decoder->at)};
    decoder->scratch.size = 0;
    weir_buffer_append(&decoder->scratch, line.data, line.size);
    json_walker_restart(decoder->line_walker);
    json_walker_cut(decoder->line_walker, line, true);
    const JsonFailure *failure = json_walker_failure(decoder->line_walker);
    if (failure)
        cell_rows_fault(decoder->rows, decoder->row, decoder->line, failure->message,
                        (WeirText){decoder->scratch.data, line.size});
    decoder->row++;
    decoder->walked_end = end;
}

static bool read_line(JsonDecoder *decoder)
{
    JsonScan scan = {.lines = decoder->line};
    const char *start = decoder->at;
    /* Files that were joined keep their byte order marks. */
    if (G_UNLIKELY(memcmp(start, "\xEF\xBB\xBF", 3) == 0)) {
        decoder->at += 3;
        return true;
    }
    const char *end = decoder->line_walker ? decoder->scanner->value(&scan, start)
                                           : scan_row(decoder, &scan, start);
    if (end && *end != '\n' && !json_lines_can_end(end, decoder->end))
        end = json_scan_fail(&scan, end, "expected the end of the line");
    if (!end)
        reject(decoder, &scan, start, json_lines_record_end(start, decoder->end));
    else if (decoder->line_walker)
        walk_line(decoder, end);
    else
        return accept(decoder, &scan, decoder->line, end);
    return true;
}

/* Whether it reached the end of the text. */
static bool fill_batch(JsonDecoder *decoder)
{
    for (bool fits = true; fits && !cell_rows_full(decoder->rows);) {
        if (decoder->in_list) {
            fits = read_element(decoder);
            continue;
        }
        decoder->at = json_skip_space(decoder->at, &decoder->line);
        if (decoder->at >= decoder->end)
            return true;
        fits = decoder->at < decoder->walked_end ? read_walked(decoder) : read_line(decoder);
    }
    return false;
}

WeirStep json_decoder_read(JsonDecoder *decoder, const JsonWalker *walker, WeirBatch **batch,
                           WeirError **error)
{
    bool finished = fill_batch(decoder);
    *batch = cell_rows_take(decoder->rows);
    const JsonFailure *failure = walker ? json_walker_failure(walker) : NULL;
    if (!finished || !failure || decoder->row <= failure->rows_before)
        return finished ? WEIR_DONE : WEIR_MORE;
    if (*batch)
        return WEIR_MORE;
    weir_fail(error, "line %" G_GINT64_FORMAT ": %s", failure->line, failure->message);
    return WEIR_FAILED;
}

void json_decoder_start(JsonDecoder *decoder, const JsonText *text)
{
    decoder->text = *text;
    decoder->rows->chunk = text->chunk;
    text->data[text->size] = '\0';
    decoder->at = text->data;
    decoder->end = text->data + text->size;
    decoder->walked_end = text->is_lines ? decoder->at : decoder->end;
    decoder->in_list = false;
    decoder->row = text->first_row;
    decoder->line = text->first_line;
}

JsonDecoder *json_decoder_new(const char *row_path, const WeirHints *hints)
{
    JsonDecoder *decoder = g_new0(JsonDecoder, 1);
    decoder->scanner = json_scanner();
    decoder->rows = cell_rows_new(hints);
    decoder->line_walker = row_path ? json_walker_new(row_path) : NULL;
    return decoder;
}

void json_decoder_free(JsonDecoder *decoder)
{
    cell_rows_free(decoder->rows);
    g_clear_pointer(&decoder->line_walker, json_walker_free);
    weir_buffer_clear(&decoder->scratch);
    g_free(decoder);
}
