#include "classes.h"
#include "cutter.h"
#include "decode.h"
#include "detect.h"
#include "record.h"

typedef struct {
    WeirContext *context;
    WeirChunker *chunker;
    Table table;
    WeirSchema *sure_schema;
    Selection selection;
} Reader;

typedef struct {
    Cursor cursor;
    bool loaded;
} Split;

static const WeirOption line_options[] = {
    {.name = "comment",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(ReaderConfig, comment),
     .help = "Leave out lines that start with this text"},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(ReaderConfig, layout), .group = layout_options},
    {0},
};

static const WeirOption fixed_width_options[] = {
    {.name = "widths",
     .type = WEIR_OPTION_NAMES,
     .offset = offsetof(ReaderConfig, widths),
     .help = "Characters in each field, such as 8,20,6; a closing * takes the rest (default: "
             "detected)"},
    {.type = WEIR_OPTION_GROUP, .group = line_options},
    {0},
};

static const WeirOption delimited_options[] = {
    {.name = "delimiter",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(ReaderConfig, delimiter),
     .aliases = "sep",
     .help =
         "Characters between fields, or tab, comma, semicolon, pipe or space (default: detected)"},
    {.name = "quote",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(ReaderConfig, quote),
     .aliases = "quotechar",
     .help = "Character around fields, or none (default: detected)"},
    {.name = "escape",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(ReaderConfig, escape),
     .help = "Character that makes the next quote or delimiter text, or none (default: detected)"},
    {.name = "trim",
     .type = WEIR_OPTION_SWITCH,
     .offset = offsetof(ReaderConfig, trim),
     .help = "Drop spaces around fields (default: if every delimiter has one after it)"},
    {.name = "decimal_separator",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(ReaderConfig, decimal_separator),
     .help = "With a comma, numbers such as 1,5 below a single name are one column"},
    {.name = "infer",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(ReaderConfig, infer),
     .fallback = "true",
     .help = "With --no-infer the table stays as typed, with its padding of spaces and columns"},
    {.name = "pad_rows",
     .type = WEIR_OPTION_SWITCH,
     .offset = offsetof(ReaderConfig, pad_rows),
     .help = "Fill rows that have too few fields with NULLs (default: they are bad rows)"},
    {.name = "keep_blank_rows",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(ReaderConfig, keep_blank_rows),
     .help = "Keep a closing run of rows that hold only delimiters, as rows of NULLs"},
    {.type = WEIR_OPTION_GROUP, .group = line_options},
    {0},
};

static void selection_clear(Selection *selection)
{
    weir_schema_unref(selection->schema);
    g_free(selection->positions);
}

/* Takes over the schema. */
static void select_columns(Reader *reader, WeirSchema *schema)
{
    selection_clear(&reader->selection);
    reader->selection = (Selection){schema, g_new(size_t, schema->count)};
    for (size_t i = 0; i < schema->count; i++)
        reader->selection.positions[i] =
            (size_t)weir_schema_find(reader->table.schema, schema->fields[i].name);
}

static void close_reader(void *self)
{
    Reader *reader = self;
    g_clear_pointer(&reader->chunker, weir_chunker_free);
    weir_schema_unref(reader->table.schema);
    weir_schema_unref(reader->sure_schema);
    g_clear_pointer(&reader->table.gaps, g_array_unref);
    selection_clear(&reader->selection);
    g_free(reader);
}

static void *open_reader(const WeirSourceRequest *request, const char *usual, WeirError **error)
{
    Reader *reader = g_new0(Reader, 1);
    reader->context = request->context;
    reader->chunker =
        weir_chunker_new(request->context, request->input, cutter_cut, &reader->table, error);
    if (!reader->chunker || !detect_table(request->config, usual, request->context, reader->chunker,
                                          &reader->table, error)) {
        close_reader(reader);
        return NULL;
    }
    const Table *table = &reader->table;
    select_columns(reader, weir_schema_ref(table->schema));
    /* This also tells the core that a later row may add a column. */
    if (table->sure_columns < table->schema->count)
        weir_count(request->context, "unnamed_last_columns",
                   (int64_t)(table->schema->count - table->sure_columns));
    reader->sure_schema = table->sure_columns == table->schema->count
                              ? weir_schema_ref(table->schema)
                              : weir_schema_new(table->schema->fields, table->sure_columns);
    return reader;
}

static void *open_csv(const WeirSourceRequest *request, WeirError **error)
{
    return open_reader(request, ",", error);
}

static void *open_tsv(const WeirSourceRequest *request, WeirError **error)
{
    return open_reader(request, "\t", error);
}

static void *open_fixed_width(const WeirSourceRequest *request, WeirError **error)
{
    return open_reader(request, " ", error);
}

static const WeirSchema *get_schema(void *self)
{
    const Reader *reader = self;
    return reader->sure_schema;
}

static void hint(void *self, const WeirHints *hints)
{
    Reader *reader = self;
    select_columns(reader, weir_hints_select(hints, reader->table.schema));
}

static WeirStep next_split(void *self, void **result, WeirError **error)
{
    Reader *reader = self;
    WeirChunk *chunk;
    if (!weir_chunker_next(reader->chunker, &chunk, error))
        return WEIR_FAILED;
    if (!chunk)
        return WEIR_DONE;
    Split *split = *result = g_new0(Split, 1);
    split->cursor.chunk = chunk;
    return WEIR_MORE;
}

static void check_last_row(const Reader *reader, WeirText text)
{
    const Table *table = &reader->table;
    while (text.size && is_line_end(text.data[text.size - 1]))
        text.size--;
    size_t start = text.size;
    while (start && !is_line_end(text.data[start - 1]))
        start--;
    if (table->skip_footer || start == text.size)
        return;
    g_auto(WeirBuffer) fields = {0};
    Record record = record_scan(&table->dialect, text, start, &fields);
    const Field *first = (const Field *)fields.data;
    if (record.count > 1 && record.count == table->schema->count)
        layout_check_last_row(reader->context,
                              (WeirText){text.data + first->start, first->end - first->start});
}

static bool load(const Reader *reader, Cursor *cursor, WeirError **error)
{
    WeirChunk *chunk = cursor->chunk;
    if (!weir_chunk_load(chunk, error))
        return false;
    *cursor = (Cursor){chunk, 0, chunk->size, chunk->first_line, chunk->first_row};
    if (!chunk->last || !chunk->size)
        return true;
    int64_t padding;
    cursor->end = cutter_trim_end(&reader->table, (WeirText){chunk->data, chunk->size}, &padding);
    if (padding)
        weir_count(reader->context, "blank_rows_skipped", padding);
    check_last_row(reader, (WeirText){chunk->data, cursor->end});
    return true;
}

static WeirStep read_split(void *self, void *data, WeirBatch **batch, WeirError **error)
{
    const Reader *reader = self;
    Split *split = data;
    Cursor *cursor = &split->cursor;
    if (!split->loaded && !load(reader, cursor, error))
        return WEIR_FAILED;
    split->loaded = true;
    if (cursor->at == cursor->end)
        return WEIR_DONE;
    *batch = decode_batch(&reader->table, &reader->selection, cursor, error);
    if (!*batch)
        return WEIR_FAILED;
    return cursor->at == cursor->end ? WEIR_DONE : WEIR_MORE;
}

static void free_split(void *self G_GNUC_UNUSED, void *data)
{
    Split *split = data;
    weir_chunk_unref(split->cursor.chunk);
    g_free(split);
}

#define READER(opener, table)                                                                      \
    {                                                                                              \
        .size = sizeof(WeirSourceClass), .options = (table), .config_size = sizeof(ReaderConfig),  \
        .open = (opener), .schema = get_schema, .hint = hint, .next_split = next_split,            \
        .read = read_split, .free_split = free_split, .close = close_reader                        \
    }

const WeirSourceClass csv_reader = READER(open_csv, delimited_options);
const WeirSourceClass tsv_reader = READER(open_tsv, delimited_options);
const WeirSourceClass fixed_width_reader = READER(open_fixed_width, fixed_width_options);
