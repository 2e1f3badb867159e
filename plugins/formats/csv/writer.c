#include "classes.h"
#include "quoting.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *delimiter, *quote, *null_text;
    bool header, quote_all;
    int line_ending;
} Config;

typedef struct {
    Quoting quoting;
    WeirText line_end;
    bool plain_values; /* no number, date or the like can need quotes */
    WeirBuffer header;
} Writer;

static const WeirOption options[] = {
    {.name = "delimiter",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, delimiter),
     .aliases = "sep",
     .help = "Characters between fields, or tab, comma, semicolon, pipe or space"},
    {.name = "quote",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, quote),
     .fallback = "\"",
     .aliases = "quotechar",
     .help = "Character around fields that need it, or none"},
    {.name = "quote_all",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(Config, quote_all),
     .help = "Quote every value that is not NULL"},
    {.name = "header",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(Config, header),
     .fallback = "true",
     .help = "Start with the column names"},
    {.name = "line_ending",
     .type = WEIR_OPTION_CHOICE,
     .offset = offsetof(Config, line_ending),
     .fallback = "lf",
     .choices = "lf|crlf",
     .help = "What ends a row"},
    {.name = "null_text",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, null_text),
     .help = "What stands for NULL (default: an empty field)"},
    {0},
};

static bool read_options(const Config *config, const char *usual, Writer *writer, GError **error)
{
    Dialect *dialect = &writer->quoting.dialect;
    dialect->escape = NO_CHARACTER;
    if (!dialect_parse_delimiter(config->delimiter ? config->delimiter : usual, &dialect->delimiter,
                                 error) ||
        !dialect_parse_character("quote", config->quote, &dialect->quote, error) ||
        !dialect_check(dialect, error))
        return false;
    dialect_prepare(dialect);
    const char *null = config->null_text ? config->null_text : "";
    for (const char *at = null; *at; at++)
        if (dialect->stops[(uint8_t)*at] || (uint8_t)*at == dialect->quote)
            return weir_fail(error, "--null-text cannot hold the delimiter, a quote or a line end");
    if (config->quote_all && dialect->quote == NO_CHARACTER)
        return weir_fail(error, "--quote-all needs a --quote");
    writer->quoting.null = (WeirText){null, strlen(null)};
    writer->quoting.all = config->quote_all;
    writer->line_end = config->line_ending ? (WeirText){"\r\n", 2} : (WeirText){"\n", 1};
    writer->plain_values = strchr(",;|\t", *dialect->delimiter.data) && dialect->quote == '"' &&
                           !*null && !config->quote_all;
    return true;
}

static bool spell_header(Writer *writer, const WeirSchema *schema, GError **error)
{
    g_autoptr(WeirColumn) names = weir_column_new(WEIR_TEXT, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        weir_column_append(names, schema->fields[i].name, strlen(schema->fields[i].name));
    size_t bad;
    g_autoptr(WeirColumn) quoted = quoting_apply(&writer->quoting, names, &bad);
    if (!quoted)
        return weir_fail(error, "the column name '%s' cannot be written with --quote none",
                         schema->fields[bad].name);
    for (size_t i = 0; i < schema->count; i++) {
        WeirText name = weir_column_text(quoted, i);
        WeirText after =
            i + 1 < schema->count ? writer->quoting.dialect.delimiter : writer->line_end;
        weir_buffer_append(&writer->header, name.data, name.size);
        weir_buffer_append(&writer->header, after.data, after.size);
    }
    return true;
}

static void close_writer(void *self)
{
    Writer *writer = self;
    weir_buffer_clear(&writer->header);
    g_free(writer);
}

static void *open_writer(const WeirSinkRequest *request, const char *usual, WeirError **error)
{
    const Config *config = request->config;
    Writer *writer = g_new0(Writer, 1);
    if (!read_options(config, usual, writer, error) ||
        (config->header && request->schema->count &&
         !spell_header(writer, request->schema, error))) {
        close_writer(writer);
        return NULL;
    }
    return writer;
}

static void *open_csv(const WeirSinkRequest *request, WeirError **error)
{
    return open_writer(request, ",", error);
}

static void *open_tsv(const WeirSinkRequest *request, WeirError **error)
{
    return open_writer(request, "\t", error);
}

static WeirColumn *spell_column(const Writer *writer, const WeirBatch *batch, size_t index,
                                GError **error)
{
    const WeirField *field = &batch->schema->fields[index];
    g_autoptr(WeirColumn) text = weir_column_to_text(field, batch->columns[index]);
    if (writer->plain_values && !weir_type_has_offsets(field->type))
        return g_steal_pointer(&text);
    size_t bad;
    WeirColumn *quoted = quoting_apply(&writer->quoting, text, &bad);
    if (!quoted)
        weir_fail(error, "row %" PRId64 ", column %s: the value needs quotes, but --quote is none",
                  weir_batch_row(batch, bad), field->name);
    return quoted;
}

static bool encode_batch(const Writer *writer, const WeirBatch *batch, WeirBuffer *out,
                         GError **error)
{
    size_t count = batch->schema->count;
    g_autoptr(GPtrArray) columns =
        g_ptr_array_new_full((unsigned)count, (GDestroyNotify)weir_column_unref);
    g_autofree WeirRowPart *parts = g_new(WeirRowPart, count);
    for (size_t i = 0; i < count; i++) {
        WeirColumn *text = spell_column(writer, batch, i, error);
        if (!text)
            return false;
        g_ptr_array_add(columns, text);
        WeirText before = i ? writer->quoting.dialect.delimiter : (WeirText){"", 0};
        parts[i] = (WeirRowPart){before, text, writer->quoting.null};
    }
    weir_rows_join(out, parts, count, batch->length, writer->line_end);
    return true;
}

static bool encode(void *self, WeirPiece *piece, WeirError **error)
{
    for (size_t i = 0; i < piece->batch_count; i++)
        if (!encode_batch(self, piece->batches[i], &piece->bytes, error))
            return false;
    return true;
}

static bool begin(void *self, WeirOutput *output, void **file G_GNUC_UNUSED, WeirError **error)
{
    const Writer *writer = self;
    return !writer->header.size ||
           weir_output_write(output, writer->header.data, writer->header.size, error);
}

#define WRITER(opener)                                                                             \
    {                                                                                              \
        .size = sizeof(WeirWriterClass), .options = options, .config_size = sizeof(Config),        \
        .open = (opener), .encode = encode, .begin = begin, .close = close_writer                  \
    }

const WeirWriterClass csv_writer = WRITER(open_csv);
const WeirWriterClass tsv_writer = WRITER(open_tsv);
