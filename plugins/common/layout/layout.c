#include "layout.h"

#include "header.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_TITLES = 120, MOST_TIERS = 3, NEAR_ROWS = 12, SENTENCE_WORDS = 3, SKIP_PEEK = 4 << 10 };

typedef struct {
    const Sample *sample;
    size_t width;
    size_t fullest; /* the most filled cells in a row */
    size_t top;     /* the first row that is not blank */
} Table;

static bool is_blank(const Table *table, size_t row)
{
    return !sample_row(table->sample, row)->filled;
}

static bool is_remark(const Table *table, size_t row)
{
    WeirText text = sample_cell(table->sample, row, 0).text;
    return text.size > 1 && text.data[0] == '#';
}

/* A header may lack the delimiter that ends each row, or be alone in having one. */
static bool spans_table(const Table *table, size_t row)
{
    size_t count = sample_row(table->sample, row)->count, width = table->width;
    return count == width ||
           (count == width + 1 && !sample_cell(table->sample, row, width).text.size) ||
           (count + 1 == width && count > 1 && table->fullest < width);
}

/* Only the nearest rows count, for a wider table may follow this one. */
static bool could_start_table(const Table *table, size_t row)
{
    size_t filled = sample_row(table->sample, row)->filled, fullest = filled;
    for (size_t next = row; next < MIN(table->sample->length, row + NEAR_ROWS); next++)
        if (spans_table(table, next))
            fullest = MAX(fullest, sample_row(table->sample, next)->filled);
    bool lone_cell = filled == 1 && table->fullest > 1;
    return spans_table(table, row) && filled * 2 > fullest && !lone_cell;
}

/* Whether the rows above `first` could be a table of their own: one starts with a number or a
 * date, or there are too many with several cells for a header of several tiers. */
static bool holds_other_table(const Table *table, size_t first)
{
    size_t tiers = 0;
    for (size_t row = table->top; row < first; row++) {
        size_t filled = is_remark(table, row) ? 0 : sample_row(table->sample, row)->filled;
        if (filled > 1 && header_is_value(sample_cell(table->sample, row, 0)))
            return true;
        tiers += filled > 2;
    }
    return tiers > MOST_TIERS;
}

static bool could_be_title(const Table *table, size_t row)
{
    size_t filled = sample_row(table->sample, row)->filled;
    if (!filled || !spans_table(table, row) || is_remark(table, row))
        return true;
    /* A header is often blank above the names of the rows. */
    bool blank_corner = !sample_cell(table->sample, row, 0).text.size;
    return filled + blank_corner < table->fullest;
}

static size_t count_words(WeirText text)
{
    size_t words = text.size > 0;
    for (size_t i = 1; i < text.size; i++)
        words += text.data[i] == ' ' && text.data[i - 1] != ' ';
    return words;
}

static bool body_is_regular(const Table *table, size_t first)
{
    size_t rows = 0, regular = 0;
    for (size_t row = first + 1; row < table->sample->length; row++) {
        rows += !is_blank(table, row);
        regular += !is_blank(table, row) && spans_table(table, row);
    }
    return regular * 2 > rows;
}

/* Above clear column names, any row that is narrower and unlike the data is a title. */
static bool titles_above_names(const Table *table, size_t first)
{
    for (size_t row = table->top; row < first; row++) {
        if (is_remark(table, row) || !spans_table(table, row))
            continue;
        if (sample_row(table->sample, row)->filled >= sample_row(table->sample, first)->filled ||
            header_row_fits_body(table->sample, row, first + 1))
            return false;
    }
    return true;
}

/* Above anything else, the titles must speak for themselves: single cells that are set apart by a
 * blank row, marked as remarks, or written as sentences. */
static bool titles_stand_out(const Table *table, size_t first, RowVerdict verdict)
{
    bool apart = is_blank(table, first - 1);
    for (size_t row = table->top; row < first; row++) {
        size_t filled = sample_row(table->sample, row)->filled;
        bool spans = spans_table(table, row);
        if (!filled || is_remark(table, row))
            continue;
        size_t words = count_words(sample_cell(table->sample, row, 0).text);
        if (filled > 1 && !(apart && !spans && (verdict == ROW_PLAIN || words > 1)))
            return false;
        if (spans && header_row_fits_body(table->sample, row, first))
            return false;
        bool sentence = words >= SENTENCE_WORDS || (words > 1 && !spans && row > table->top);
        if (!apart && !(sentence && (!spans || (verdict == ROW_PLAIN && table->width > 2))))
            return false;
    }
    return true;
}

static Table measure(const Sample *sample)
{
    Table table = {.sample = sample, .width = sample_width(sample)};
    while (table.top < sample->length && is_blank(&table, table.top))
        table.top++;
    for (size_t row = table.top; row < sample->length; row++)
        if (sample_row(sample, row)->count == table.width)
            table.fullest = MAX(table.fullest, sample_row(sample, row)->filled);
    return table;
}

static size_t find_start(const Table *table, WeirSwitch header)
{
    size_t start = table->top;
    bool found = could_start_table(table, start);
    size_t end = MIN(table->sample->length, MOST_TITLES);
    for (size_t row = start + 1; row < end && could_be_title(table, row - 1); row++) {
        if (!could_start_table(table, row) || !body_is_regular(table, row))
            continue;
        if (holds_other_table(table, row))
            break;
        RowVerdict verdict = header_judge(table->sample, row);
        bool fits = verdict == ROW_NAMES ? titles_above_names(table, row)
                                         : !found && (verdict == ROW_PLAIN || header != WEIR_ON) &&
                                               titles_stand_out(table, row, verdict);
        if (fits) {
            start = row;
            found = true;
        }
    }
    return start;
}

Layout layout_detect(const Sample *sample, WeirSwitch header, bool pinned)
{
    Table table = measure(sample);
    Layout layout = {.first = table.top, .header = header != WEIR_OFF};
    if (header == WEIR_OFF || table.top == sample->length)
        return layout;
    if (table.width > 1 && !pinned)
        layout.first = find_start(&table, header);
    for (size_t row = table.top; row < layout.first; row++)
        layout.titles += !is_blank(&table, row);
    if (header == WEIR_UNSET) {
        RowVerdict verdict = header_judge(sample, layout.first);
        layout.header = verdict != ROW_VALUES;
        layout.unsure = verdict == ROW_CONFLICTED;
    }
    return layout;
}

bool layout_report(const Layout *layout, int64_t number, WeirContext *context, GError **error)
{
    if (layout->unsure)
        return weir_fail(error,
                         "line %" PRId64 " could be column names or data; "
                         "say which with --header or --no-header",
                         number);
    weir_detected(context, "header", layout->header ? "true" : "false");
    if (!layout->titles)
        return true;
    char text[WEIR_FORMAT_SIZE];
    text[weir_format_int64(text, number)] = '\0';
    weir_detected(context, "header_row", text);
    weir_count(context, "title_rows_skipped", (int64_t)layout->titles);
    return true;
}

void layout_check_last_row(WeirContext *context, WeirText first_cell)
{
    if (header_names_totals(text_without_spaces(first_cell)))
        weir_warn(context, "the last row looks like totals, and is read as data; "
                           "--skip-footer 1 leaves it out");
}

const WeirOption layout_options[] = {
    {.name = "header",
     .type = WEIR_OPTION_SWITCH,
     .offset = offsetof(LayoutConfig, header),
     .help = "Whether the table starts with column names (default: detected)"},
    {.name = "header_row",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(LayoutConfig, header_row),
     .help = "Line or row, from 1, where the table starts; 0 for no header (default: detected)"},
    {.name = "skip_footer",
     .type = WEIR_OPTION_INTEGER,
     .offset = offsetof(LayoutConfig, skip_footer),
     .help = "Rows to leave out at the end, not counting blank ones"},
    {0},
};

bool layout_read_options(const LayoutConfig *config, WeirSwitch *header, int64_t *start,
                         GError **error)
{
    *header = config->header;
    *start = 0;
    if (config->skip_footer < 0)
        return weir_fail(error, "--skip-footer cannot be negative");
    const char *row = config->header_row;
    if (!row)
        return true;
    if (!weir_parse_int64((WeirText){row, strlen(row)}, start) || *start < 0)
        return weir_fail(error, "--header-row takes a number from 1, or 0 for none, not '%s'", row);
    if (*header != WEIR_OFF)
        *header = *start ? WEIR_ON : WEIR_OFF;
    return true;
}

bool layout_skip_lines(WeirChunker *chunker, int64_t *line, int64_t start, GError **error)
{
    while (*line < start) {
        WeirText text;
        bool whole;
        if (!weir_chunker_peek(chunker, SKIP_PEEK, &text, &whole, error))
            return false;
        if (!text.size)
            return weir_fail(error, "--header-row is %" PRId64 ", but the file has fewer lines",
                             start);
        /* A closing CR waits for the next look, which shows whether an LF follows it. */
        size_t size = text.size - (!whole && text.size > 1 && text.data[text.size - 1] == '\r');
        size_t at = 0;
        for (; at < size && *line < start; at++) {
            bool before_feed = at + 1 < text.size && text.data[at + 1] == '\n';
            *line += text.data[at] == '\n' || (text.data[at] == '\r' && !before_feed);
        }
        weir_chunker_skip(chunker, at);
    }
    return true;
}

WeirSchema *layout_schema(const WeirText *names, size_t name_count, size_t width, GError **error)
{
    if (width > WEIR_MAX_COLUMNS) {
        weir_fail(error, "the table has %zu columns; the most is %d", width, WEIR_MAX_COLUMNS);
        return NULL;
    }
    g_autoptr(GPtrArray) strings = g_ptr_array_new_full((unsigned)width, g_free);
    g_autofree WeirField *fields = g_new0(WeirField, width);
    for (size_t i = 0; i < width; i++) {
        WeirText name = i < name_count && names[i].size ? names[i] : (WeirText){"", 0};
        g_ptr_array_add(strings, g_utf8_make_valid(name.data, (gssize)name.size));
        fields[i] = (WeirField){.name = strings->pdata[i], .type = WEIR_CELLS};
    }
    return weir_schema_new(fields, width);
}
