#include "detect.h"

#include "cutter.h"
#include "gaps.h"
#include "record.h"
#include "scan_avx2.h"
#include "trial.h"

#include <inttypes.h>
#include <string.h>
#include <weir/cpu.h>

/* Most files are settled by a glance, which matters when there are thousands of them. */
enum {
    GLANCE_ROWS = 20,
    GAPS_PEEK = 256 << 10,
    FIRST_PEEK = 16 << 10,
    ENOUGH_PEEK = 1 << 20,
    LONGEST_PEEK = 64 << 20,
    PAUSE = 20000
};

static bool peek(Detector *detector, WeirChunker *chunker, size_t size, GError **error)
{
    return weir_chunker_peek(chunker, size, &detector->text, &detector->whole, error);
}

/* Looks further until it has seen enough rows, or all that a pipe has to give for now. */
static bool examine(Detector *detector, WeirContext *context, WeirChunker *chunker, Trial *trial,
                    GError **error)
{
    detector->rows = GLANCE_ROWS;
    for (size_t size = FIRST_PEEK;;) {
        if (!peek(detector, chunker, size, error))
            return false;
        trial_clear(trial);
        *trial = trial_choose(detector);
        size_t rows = trial->sample.length;
        bool paused = !detector->whole && detector->text.size < size / 2;
        if (rows == detector->rows) {
            if (rows == LAYOUT_SAMPLE_ROWS || trial_is_clear(trial))
                return true;
            detector->rows = LAYOUT_SAMPLE_ROWS;
        } else if (detector->whole || (rows > 1 && paused) || (rows && size >= ENOUGH_PEEK)) {
            return true;
        } else if (paused) {
            if (!weir_sleep(context, PAUSE, error))
                return false;
        } else if (size >= LONGEST_PEEK) {
            return weir_fail(error, "line 1 does not end within 64 MiB; "
                                    "if it has a stray quote, use --quote none");
        } else {
            size *= 4;
        }
    }
}

/* Excel's `sep=;` line, which it may save again with quotes or more delimiters. */
static bool read_separator_line(Detector *detector, WeirChunker *chunker, int64_t *line,
                                GError **error)
{
    if (!peek(detector, chunker, FIRST_PEEK, error))
        return false;
    WeirText text = detector->text;
    size_t at = text.size && *text.data == '"';
    if (text.size < at + 5 || g_ascii_strncasecmp(text.data + at, "sep=", 4) != 0)
        return true;
    char separator = text.data[at + 4];
    static const char separators[] = "\t ,;:|^~!#$%&*+/=@";
    const char *known = separator ? strchr(separators, separator) : NULL;
    for (at += 5; at < text.size && !is_line_end(text.data[at]); at++)
        if (text.data[at] != separator && text.data[at] != '"')
            return true;
    if (!known)
        return true;
    if (!detector->given.delimiter.size)
        detector->given.delimiter = (WeirText){known, 1};
    return layout_skip_lines(chunker, line, 2, error);
}

static bool read_options(const ReaderConfig *config, Dialect *dialect, GError **error)
{
    *dialect = (Dialect){.quote = '"', .escape = NO_CHARACTER, .trim = config->trim == WEIR_ON};
    if (config->comment)
        dialect->comment = (WeirText){config->comment, strlen(config->comment)};
    if ((config->delimiter &&
         !dialect_parse_delimiter(config->delimiter, &dialect->delimiter, error)) ||
        (config->quote &&
         !dialect_parse_character("quote", config->quote, &dialect->quote, error)) ||
        (config->escape &&
         !dialect_parse_character("escape", config->escape, &dialect->escape, error)))
        return false;
    if (dialect->escape == dialect->quote)
        dialect->escape = NO_CHARACTER;
    return dialect_check(dialect, error);
}

static bool find_gaps(Detector *detector, WeirContext *context, WeirChunker *chunker, Table *table,
                      GError **error)
{
    Dialect *dialect = &detector->given;
    dialect->delimiter = (WeirText){" ", 1};
    dialect->quote = NO_CHARACTER;
    dialect_prepare(dialect);
    if (detector->config->widths) {
        dialect->gaps = table->gaps = gaps_parse(detector->config->widths, &dialect->closed, error);
        return table->gaps != NULL;
    }
    if (!peek(detector, chunker, GAPS_PEEK, error))
        return false;
    WeirText text = detector->text;
    if (detector->whole)
        text.size = cutter_footer_start(dialect, detector->config->layout.skip_footer, text);
    dialect->gaps = table->gaps = gaps_detect(text, dialect->comment, &detector->titles_size);
    g_autofree char *widths = gaps_spell(table->gaps);
    weir_detected(context, "widths", widths);
    return true;
}

/* Whether each row below the header has `count` fields, of which the last is empty if `empty`. */
static bool body_has(const Sample *sample, size_t header, size_t count, bool empty)
{
    size_t rows = 0;
    for (size_t row = header + 1; row < sample->length; row++) {
        if (!sample_row(sample, row)->filled)
            continue;
        if (sample_row(sample, row)->count != count ||
            (empty && sample_cell(sample, row, count - 1).text.size))
            return false;
        rows++;
    }
    return rows > 0;
}

static size_t settle_width(const Sample *sample, const Layout *layout, Table *table)
{
    if (table->gaps)
        return table->gaps->len + !table->dialect.closed;
    size_t width = sample_row(sample, layout->first)->count;
    if (!layout->header)
        return width;
    bool blank_last = width > 1 && !sample_cell(sample, layout->first, width - 1).text.size;
    if (blank_last && body_has(sample, layout->first, width - 1, false)) {
        table->trailing_delimiter = true;
        return width - 1;
    }
    table->trailing_delimiter = body_has(sample, layout->first, width + 1, true);
    return width;
}

/* Sets the schema, and `end` to where the rows begin. */
static bool read_header(const Detector *detector, const Trial *trial, const Layout *layout,
                        int64_t line, Table *table, size_t *end, GError **error)
{
    *end = trial->starts[layout->first];
    if (layout->first == trial->sample.length) {
        table->schema = layout_schema(NULL, 0, 0, error);
        return detector->whole && *end == detector->text.size
                   ? true
                   : weir_fail(error, "no table starts in the first %zu lines; see --header-row",
                               trial->sample.length);
    }
    size_t width = settle_width(&trial->sample, layout, table);
    g_auto(WeirBuffer) fields = {0}, bytes = {0};
    Record record = record_scan(&table->dialect, detector->text, *end, &fields);
    if (record.unclosed)
        return weir_fail(error, UNCLOSED_QUOTE, line + record.opening);
    size_t count = layout->header ? MIN(width, fields.size / sizeof(Field)) : 0;
    g_autofree WeirText *names = g_new(WeirText, count);
    weir_buffer_reserve(&bytes, record.end - *end + 1); /* so that the names never move */
    for (size_t i = 0; i < count; i++) {
        size_t start = bytes.size;
        field_append_value(&table->dialect, detector->text, ((Field *)fields.data)[i], &bytes);
        names[i] = (WeirText){bytes.data + start, bytes.size - start};
    }
    if (layout->header)
        *end = record.end;
    table->sure_columns = width;
    while (detector->config->infer && count && table->sure_columns > 1 &&
           table->sure_columns <= count && !names[table->sure_columns - 1].size)
        table->sure_columns--;
    table->schema = layout_schema(names, count, width, error);
    return table->schema != NULL;
}

static Layout choose_layout(const Detector *detector, const Trial *trial, bool pinned)
{
    const Sample *sample = &trial->sample;
    Layout layout = layout_detect(sample, detector->header, pinned);
    /* Without a header, leading rows of NULLs are rows too. */
    if (!layout.header && !layout.titles && sample->length &&
        sample_row(sample, 0)->count == trial->width)
        layout.first = 0;
    return layout;
}

bool detect_table(const ReaderConfig *config, const char *usual, WeirContext *context,
                  WeirChunker *chunker, Table *table, GError **error)
{
    Detector detector = {.config = config, .usual = usual};
    int64_t line = 1, start;
    g_auto(Trial) trial = {0};
    if (!read_options(config, &detector.given, error) ||
        !layout_read_options(&config->layout, &detector.header, &start, error) ||
        !read_separator_line(&detector, chunker, &line, error) ||
        !layout_skip_lines(chunker, &line, start, error) ||
        (*usual == ' ' && !find_gaps(&detector, context, chunker, table, error)) ||
        !examine(&detector, context, chunker, &trial, error))
        return false;
    Layout layout = choose_layout(&detector, &trial, start > 0);
    line += trial.lines[layout.first];
    table->dialect = trial.dialect;
    size_t end;
    if (!layout_report(&layout, line, context, error) ||
        !read_header(&detector, &trial, &layout, line, table, &end, error))
        return false;
    weir_chunker_skip(chunker, end);
    dialect_report(&table->dialect, context);

    bool spaced = table->dialect.spaced && !table->gaps;
    table->dialect.last_field = spaced ? table->schema->count : 0;
    table->pad_rows = config->pad_rows == WEIR_UNSET ? spaced : config->pad_rows == WEIR_ON;
    table->keep_blank_rows = config->keep_blank_rows;
    table->skip_footer = config->layout.skip_footer;
    table->vectorised = HAVE_SCAN_AVX2 && dialect_is_plain(&table->dialect) && weir_has_avx2();
    return true;
}
