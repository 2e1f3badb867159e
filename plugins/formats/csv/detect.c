#include "detect.h"

#include "record.h"
#include "scan_avx2.h"

#include <inttypes.h>
#include <string.h>
#include <weir/cpu.h>

/* Most files are settled by a glance, which matters when there are thousands of them. */
enum { GLANCE_ROWS = 20, FIRST_PEEK = 16 << 10, LONGEST_PEEK = 64 << 20, PAUSE = 20000 };

/* Rarer in ordinary text first, which breaks ties. */
static const char *const delimiters[] = {"\t", "\x01", "\x1f", ";", "|", ","};

/* The first records, as one dialect reads them. */
typedef struct {
    Dialect dialect;
    Sample sample;
    size_t starts[LAYOUT_SAMPLE_ROWS + 1];
    int64_t lines[LAYOUT_SAMPLE_ROWS + 1]; /* before each */
    size_t misquoted;                      /* records */
    size_t width;
    int score; /* how much it looks like a table */
} Trial;

typedef struct {
    const ReaderConfig *config;
    const char *usual;
    Dialect given;
    WeirSwitch header;
    WeirText text;
    bool whole;
    size_t rows; /* to look at */
} Detector;

static void trial_clear(Trial *trial)
{
    sample_clear(&trial->sample);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static void score_trial(Trial *trial)
{
    trial->width = sample_width(&trial->sample);
    trial->score = -2 * (int)trial->misquoted;
    for (size_t row = 0; row < trial->sample.length; row++) {
        size_t count = sample_row(&trial->sample, row)->count;
        if (count > 1)
            trial->score += (count == trial->width ? 2 : 1) + (row == 0 ? 3 : 0);
    }
}

static Trial try_dialect(const Detector *detector, Dialect dialect)
{
    dialect_prepare(&dialect);
    Trial trial = {.dialect = dialect};
    WeirText text = detector->text;
    g_auto(WeirBuffer) fields = {0};
    size_t at = 0;
    int64_t lines = 0;
    while (at < text.size && trial.sample.length < detector->rows) {
        Record record = record_scan(&dialect, text, at, &fields);
        trial.misquoted += record.misquoted || (record.unclosed && detector->whole);
        if (!record.ended && !detector->whole && (record.unclosed || !record.lines))
            break;
        if (record.count) {
            trial.starts[trial.sample.length] = at;
            trial.lines[trial.sample.length] = lines;
            sample_add_row(&trial.sample);
        }
        for (size_t i = 0; i < fields.size / sizeof(Field); i++) {
            Field field = ((Field *)fields.data)[i];
            WeirText value = {text.data + field.start, field.end - field.start};
            sample_add_cell(&trial.sample, WEIR_CELL_BARE, value);
        }
        at = record.end;
        lines += record.lines;
    }
    trial.starts[trial.sample.length] = at;
    trial.lines[trial.sample.length] = lines;
    score_trial(&trial);
    return trial;
}

static void keep_if(bool better, Trial *best, Trial *trial)
{
    trial_clear(better ? best : trial);
    if (better)
        *best = *trial;
}

static bool sample_holds(const Detector *detector, const Trial *trial, const char *part)
{
    size_t size = trial->misquoted ? detector->text.size : trial->starts[trial->sample.length];
    return part[1] ? memmem(detector->text.data, size, part, strlen(part))
                   : memchr(detector->text.data, *part, size);
}

/* Whether every delimiter has a space after it, as in `a, b, c`. */
static bool is_padded(const Detector *detector, const Trial *trial)
{
    char padded[] = {*trial->dialect.delimiter.data, ' ', '\0'};
    if (trial->dialect.spaced || !sample_holds(detector, trial, padded))
        return false;
    Dialect dialect = trial->dialect;
    dialect.trim = true;
    g_auto(WeirBuffer) fields = {0};
    size_t spaces = 0;
    for (size_t row = 0; row < trial->sample.length; row++) {
        record_scan(&dialect, detector->text, trial->starts[row], &fields);
        for (size_t i = 1; i < fields.size / sizeof(Field); i++) {
            Field field = ((Field *)fields.data)[i];
            if (detector->text.data[field.start - field.quoted - 1] == ' ')
                spaces++;
            else if (field.start < field.end)
                return false;
        }
    }
    return spaces > 0 && sample_row(&trial->sample, 0)->count > 1;
}

static bool is_wrapped_in_apostrophes(const Trial *trial)
{
    size_t count = trial->sample.length ? sample_row(&trial->sample, 0)->count : 0;
    for (size_t i = 0; i < count; i++) {
        WeirText text = sample_cell(&trial->sample, 0, i).text;
        if (text.size < 2 || text.data[0] != '\'' || text.data[text.size - 1] != '\'')
            return false;
    }
    return count > 1;
}

/* Tries the other ways of quoting that the text hints at. Each must read it better to be taken. */
static void refine_quoting(const Detector *detector, Trial *best)
{
    const ReaderConfig *config = detector->config;
    if (!config->escape && best->dialect.quote == '"' && sample_holds(detector, best, "\\\"")) {
        Dialect dialect = best->dialect;
        dialect.escape = '\\';
        Trial trial = try_dialect(detector, dialect);
        keep_if(!trial.misquoted && trial.score > best->score, best, &trial);
    }
    if (!config->quote && sample_holds(detector, best, "'")) {
        Dialect dialect = best->dialect;
        dialect.quote = '\'';
        Trial trial = try_dialect(detector, dialect);
        bool better = trial.score > best->score || is_wrapped_in_apostrophes(best);
        keep_if(better && !trial.misquoted, best, &trial);
    }
    /* Many programs that write tabs never quote. */
    if (!config->quote && best->misquoted && *best->dialect.delimiter.data == '\t') {
        Dialect dialect = best->dialect;
        dialect.quote = NO_CHARACTER;
        Trial trial = try_dialect(detector, dialect);
        keep_if(trial.score > best->score, best, &trial);
    }
}

static Trial try_delimiter(const Detector *detector, WeirText delimiter)
{
    Dialect dialect = detector->given;
    dialect.delimiter = delimiter;
    Trial best = try_dialect(detector, dialect);
    if (detector->config->trim == WEIR_UNSET && is_padded(detector, &best)) {
        dialect.trim = true;
        Trial trial = try_dialect(detector, dialect);
        keep_if(true, &best, &trial);
    }
    refine_quoting(detector, &best);
    return best;
}

static bool starts_with_several_columns(const Detector *detector, const Trial *trial)
{
    size_t first = layout_detect(&trial->sample, detector->header).first;
    return first < trial->sample.length && sample_row(&trial->sample, first)->count > 1;
}

static bool beats(const Detector *detector, const Trial *trial, const Trial *best)
{
    if (trial->score != best->score)
        return trial->score > best->score;
    /* `1,5;2,5` splits evenly at either. Commas win only by making far more columns. */
    return *best->dialect.delimiter.data == ',' && *detector->usual == ',' &&
           trial->width * 2 > best->width;
}

static Trial choose_dialect(const Detector *detector)
{
    if (detector->given.delimiter.size)
        return try_delimiter(detector, detector->given.delimiter);
    Trial best = try_delimiter(detector, (WeirText){detector->usual, 1});
    for (size_t i = 0; i < G_N_ELEMENTS(delimiters); i++) {
        if (*delimiters[i] == *detector->usual || !sample_holds(detector, &best, delimiters[i]))
            continue;
        Trial trial = try_delimiter(detector, (WeirText){delimiters[i], 1});
        /* A .tsv file of one column may well hold a few commas. */
        bool enough = *detector->usual == ',' || trial.score >= 2 * (int)trial.sample.length;
        keep_if(enough && beats(detector, &trial, &best) &&
                    starts_with_several_columns(detector, &trial),
                &best, &trial);
    }
    return best;
}

/* A full first row, as wide as all the others, is no title; and above words, it is settled. */
static bool glance_suffices(const Trial *trial)
{
    const Sample *sample = &trial->sample;
    return sample->length && trial->width > 1 && sample_row(sample, 0)->filled == trial->width &&
           trial->score == 2 * (int)sample->length + 3 &&
           *sample_cell(sample, 0, 0).text.data != '#';
}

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
        *trial = choose_dialect(detector);
        size_t rows = trial->sample.length;
        bool paused = !detector->whole && detector->text.size < size / 2;
        if (rows == detector->rows) {
            if (rows == LAYOUT_SAMPLE_ROWS || glance_suffices(trial))
                return true;
            detector->rows = LAYOUT_SAMPLE_ROWS;
        } else if (detector->whole || (rows && (paused || size >= FIRST_PEEK * 64))) {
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
    table->schema = layout_schema(names, count, width, error);
    return table->schema != NULL;
}

static Layout choose_layout(const Detector *detector, const Trial *trial, bool pinned)
{
    const Sample *sample = &trial->sample;
    Layout layout = layout_detect(sample, pinned ? WEIR_OFF : detector->header);
    if (pinned)
        layout.header = detector->header == WEIR_ON;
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

    bool spaced = table->dialect.spaced;
    table->dialect.last_field = spaced ? table->schema->count : 0;
    table->pad_rows = config->pad_rows == WEIR_UNSET ? spaced : config->pad_rows == WEIR_ON;
    table->keep_blank_rows = config->keep_blank_rows;
    table->skip_footer = config->layout.skip_footer;
    table->vectorised = HAVE_SCAN_AVX2 && dialect_is_plain(&table->dialect) && weir_has_avx2();
    return true;
}
