#include "sheet_reader.h"

#include "sheet_table.h"

#include <string.h>

typedef struct {
    Book *book;
    SheetRules rules;
    GQueue sheets; /* the one being read, and those after it */
    SheetTable *table;
    WeirSchema *schema;
    int64_t rows;
} Reader;

const WeirOption sheet_options[] = {
    {.name = "sheet",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(SheetConfig, sheet),
     .aliases = "source_table",
     .help =
         "Sheet to read, or a pattern with * or ? for several (default: the first visible one)"},
    {.name = "start_page",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(SheetConfig, start_page),
     .help = "Sheet to read, by its position from 0"},
    {.name = "range",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(SheetConfig, range),
     .help = "Cells to read, with the header: B3:F20, B3:F, B3 or B:F"},
    {.name = "null",
     .type = WEIR_OPTION_LIST,
     .offset = offsetof(SheetConfig, nulls),
     .help = "A value or error, such as #N/A, that means NULL"},
    {.name = "keep_blank_rows",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(SheetConfig, keep_blank_rows),
     .help = "Keep blank rows within the table, as rows of NULLs"},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(SheetConfig, layout), .group = layout_options},
    {0},
};

static Sheet *sheet_at(const Book *book, size_t index)
{
    return &g_array_index(book->sheets, Sheet, index);
}

static bool fail_listing_sheets(const Book *book, const char *problem, GError **error)
{
    g_auto(WeirBuffer) names = {0};
    for (size_t i = 0; i < book->sheets->len; i++)
        weir_buffer_printf(&names, "%s'%s'%s", i ? ", " : "", sheet_at(book, i)->name,
                           sheet_at(book, i)->visible ? "" : " (hidden)");
    return weir_fail(error,
                     "%s; --sheet takes a name and --start-page a position from 0, among: %s",
                     problem, weir_buffer_string(&names));
}

/* Excel's names are unique whatever their case, and cannot hold * or ?. */
static void choose_by_name(Reader *reader, const char *name)
{
    bool is_pattern = reader->rules.name_sheet = strpbrk(name, "*?") != NULL;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *wanted = g_utf8_casefold(valid, -1);
    for (size_t i = 0; i < reader->book->sheets->len; i++) {
        Sheet *sheet = sheet_at(reader->book, i);
        g_autofree char *folded = g_utf8_casefold(sheet->name, -1);
        if (is_pattern
                ? sheet->visible && sheet->has_cells && g_pattern_match_simple(wanted, folded)
                : !reader->sheets.length && !strcmp(wanted, folded))
            g_queue_push_tail(&reader->sheets, sheet);
    }
}

static void choose_by_position(Reader *reader, const char *position)
{
    uint64_t index;
    if (weir_parse_uint64((WeirText){position, strlen(position)}, &index) &&
        index < reader->book->sheets->len)
        g_queue_push_tail(&reader->sheets, sheet_at(reader->book, index));
}

static void choose_first_visible(Reader *reader)
{
    for (size_t i = 0; i < reader->book->sheets->len && !reader->sheets.length; i++)
        if (sheet_at(reader->book, i)->visible && sheet_at(reader->book, i)->has_cells)
            g_queue_push_tail(&reader->sheets, sheet_at(reader->book, i));
}

static bool choose_sheets(Reader *reader, const char *name, const char *position, GError **error)
{
    if (name)
        choose_by_name(reader, name);
    else if (position)
        choose_by_position(reader, position);
    else
        choose_first_visible(reader);
    const Sheet *first = g_queue_peek_head(&reader->sheets);
    if (first && first->has_cells) {
        weir_detected(reader->book->context, "sheet", name ? name : first->name);
        return true;
    }
    g_autofree char *problem =
        first      ? g_strdup_printf("sheet '%s' is a chart or a macro", first->name)
        : name     ? g_strdup_printf("no sheet matches '%s'", name)
        : position ? g_strdup_printf("no sheet is at position %s", position)
                   : g_strdup("no worksheet is visible");
    return fail_listing_sheets(reader->book, problem, error);
}

/* The part before the `!` of Sales!A1:D9 or 'Q1 sales'!A:D. */
static char *sheet_of_range(const char *range, const char *mark)
{
    size_t quoted = *range == '\'' && mark > range + 1 && mark[-1] == '\'';
    GString *name = g_string_new_len(range + quoted, mark - range - 2 * (gssize)quoted);
    g_string_replace(name, "''", "'", 0);
    return g_string_free(name, false);
}

static bool read_options(Reader *reader, const SheetConfig *config, GError **error)
{
    SheetRules *rules = &reader->rules;
    *rules = (SheetRules){.skip_footer = config->layout.skip_footer,
                          .keep_blank_rows = config->keep_blank_rows,
                          .nulls = config->nulls};
    const char *mark = config->range ? strrchr(config->range, '!') : NULL;
    int64_t start;
    if (!layout_read_options(&config->layout, &rules->header, &start, error) ||
        (config->range && !range_parse(mark ? mark + 1 : config->range, &rules->range, error)))
        return false;
    if (start && (start < rules->range.top || (rules->range.bottom && start > rules->range.bottom)))
        return weir_fail(error,
                         "--header-row counts from the top of the sheet, and lies outside --range");
    rules->range.top = MAX(rules->range.top, start);
    g_autofree char *named = mark ? sheet_of_range(config->range, mark) : NULL;
    return choose_sheets(reader, named ? named : config->sheet, config->start_page, error);
}

static void name_sheet_in_error(Reader *reader, GError **error)
{
    const Sheet *sheet = g_queue_peek_head(&reader->sheets);
    g_prefix_error(error, "sheet '%s': ", sheet->name);
}

static bool open_table(Reader *reader, GError **error)
{
    reader->table =
        sheet_table_open(reader->book, g_queue_peek_head(&reader->sheets), &reader->rules, error);
    if (!reader->table)
        name_sheet_in_error(reader, error);
    return reader->table != NULL;
}

/* One column under a sentence, before another sheet, is more likely a note about the table. */
static bool reads_cover_sheet(const Reader *reader, const SheetConfig *config)
{
    if (config->sheet || config->start_page || config->range || reader->schema->count != 1)
        return false;
    size_t visible = 0;
    for (size_t i = 0; i < reader->book->sheets->len; i++)
        visible += sheet_at(reader->book, i)->visible && sheet_at(reader->book, i)->has_cells;
    return visible > 1 && g_pattern_match_simple("?* ?* ?*", reader->schema->fields[0].name);
}

void *sheet_reader_open(const WeirSourceRequest *request, Book *book, WeirError **error)
{
    if (!book)
        return NULL;
    Reader *reader = g_new0(Reader, 1);
    reader->book = book;
    if (!read_options(reader, request->config, error) || !open_table(reader, error)) {
        sheet_reader_close(reader);
        return NULL;
    }
    reader->schema = weir_schema_ref(sheet_table_schema(reader->table));
    const Sheet *sheet = g_queue_peek_head(&reader->sheets);
    if (!reader->schema->count)
        weir_warn(book->context,
                  "sheet '%s' has no cells to read; see --sheet, --range and --header-row",
                  sheet->name);
    else if (reads_cover_sheet(reader, request->config))
        weir_warn(
            book->context,
            "the first sheet, '%s', was read, but looks like a note; --sheet names the one to read",
            sheet->name);
    return reader;
}

const WeirSchema *sheet_reader_schema(void *self)
{
    const Reader *reader = self;
    return reader->schema;
}

WeirStep sheet_reader_read(void *self, void *split G_GNUC_UNUSED, WeirBatch **batch,
                           WeirError **error)
{
    Reader *reader = self;
    if (!reader->table && !open_table(reader, error))
        return WEIR_FAILED;
    WeirStep step = sheet_table_read(reader->table, &reader->rows, batch, error);
    if (step == WEIR_FAILED)
        name_sheet_in_error(reader, error);
    if (step != WEIR_DONE)
        return step;
    g_clear_pointer(&reader->table, sheet_table_free);
    g_queue_pop_head(&reader->sheets);
    return reader->sheets.length ? WEIR_MORE : WEIR_DONE;
}

void sheet_reader_close(void *self)
{
    Reader *reader = self;
    g_clear_pointer(&reader->table, sheet_table_free);
    g_queue_clear(&reader->sheets);
    weir_schema_unref(reader->schema);
    book_free(reader->book);
    g_free(reader);
}
