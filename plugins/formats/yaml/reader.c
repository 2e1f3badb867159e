/* libyaml's events become JSON, from which the JSON reader's own parts then make the rows. */
#include "formats.h"
#include "jsonrows/decoder.h"
#include "scalars.h"
#include "serial_text.h"
#include "translator.h"

enum { PIECE_SIZE = 128 << 10 };

typedef struct {
    WeirContext *context;
    WeirChunker *chunker;
    WeirChunk *chunk;
    size_t chunk_used;
    GError *input_failure;
    yaml_parser_t parser;
    bool ended;

    Translator *translator;
    WeirBuffer uncut, piece; /* JSON */
    int64_t row, line;       /* where `uncut` starts */
    JsonWalker *walker;
    JsonDecoder *decoder;
    bool decoding;
} Reader;

static int give_text(void *self, unsigned char *buffer, size_t size, size_t *given)
{
    Reader *reader = self;
    *given = 0;
    while (!reader->chunk || reader->chunk_used == reader->chunk->size) {
        g_clear_pointer(&reader->chunk, weir_chunk_unref);
        reader->chunk_used = 0;
        if (!weir_keep_going(reader->context, &reader->input_failure) ||
            !serial_text_next(reader->chunker, &reader->chunk, &reader->input_failure))
            return false;
        if (!reader->chunk)
            return true;
    }
    *given = MIN(size, reader->chunk->size - reader->chunk_used);
    memcpy(buffer, reader->chunk->data + reader->chunk_used, *given);
    reader->chunk_used += *given;
    return true;
}

/* libyaml decodes ahead of what it parses, so it has no mark for a bad character. */
static size_t problem_line(const yaml_parser_t *parser)
{
    if (parser->error != YAML_READER_ERROR)
        return parser->problem_mark.line + 1;
    return parser->mark.line + 1 +
           (size_t)json_count_lines((const char *)parser->buffer.pointer,
                                    (const char *)parser->buffer.last);
}

static bool fail_to_parse(Reader *reader, WeirError **error)
{
    const yaml_parser_t *parser = &reader->parser;
    if (reader->input_failure) {
        g_propagate_error(error, g_steal_pointer(&reader->input_failure));
        return false;
    }
    g_autofree char *context = parser->context
                                   ? g_strdup_printf(" %s that starts on line %zu", parser->context,
                                                     parser->context_mark.line + 1)
                                   : g_strdup("");
    return weir_fail(error, "line %zu: invalid YAML: %s%s", problem_line(parser), parser->problem,
                     context);
}

static bool translate_event(Reader *reader, WeirError **error)
{
    yaml_event_t event;
    if (!yaml_parser_parse(&reader->parser, &event))
        return fail_to_parse(reader, error);
    reader->ended = event.type == YAML_STREAM_END_EVENT;
    bool added = translator_add(reader->translator, &event, error);
    if (!added)
        g_prefix_error(error, "line %zu: ", event.start_mark.line + 1);
    yaml_event_delete(&event);
    return added;
}

static bool start_piece(Reader *reader, WeirError **error)
{
    WeirBuffer *uncut = &reader->uncut;
    if (uncut->size >= YAML_MOST_HELD)
        return weir_fail(error,
                         "line %" G_GINT64_FORMAT ": the row is longer than %d MiB; if it holds a "
                         "list of rows, name that with --row-path",
                         reader->line, YAML_MOST_HELD >> 20);
    /* Doubling keeps the work on a long row linear. */
    size_t goal = CLAMP(uncut->size * 2, PIECE_SIZE, YAML_MOST_HELD);
    while (!reader->ended && uncut->size < goal)
        if (!translate_event(reader, error))
            return false;
    WeirText text = {weir_buffer_string(uncut), uncut->size};
    WeirCut cut = json_walker_cut(reader->walker, text, reader->ended);
    reader->piece.size = 0;
    weir_buffer_append(&reader->piece, text.data, cut.size);
    memmove(uncut->data, uncut->data + cut.size, uncut->size -= cut.size);
    json_decoder_start(reader->decoder,
                       &(JsonText){reader->piece.data, cut.size, reader->row, reader->line});
    reader->row += cut.rows;
    reader->line += cut.lines;
    return true;
}

/* Postal codes 01234 and 90210 make a column of text, not one that mixes text and numbers. */
static void mark_codes_as_text(WeirBatch *batch)
{
    for (size_t i = 0; i < batch->schema->count; i++) {
        WeirCell *cells = batch->columns[i]->values;
        for (size_t row = 0; row < batch->length; row++) {
            WeirText text = weir_cell_text(batch->columns[i], cells[row]);
            if (weir_cell_kind(cells[row]) == WEIR_CELL_STRING && scalar_is_numeric_code(text))
                cells[row] = weir_cell(WEIR_CELL_TEXT, cells[row].offset, text.size);
        }
    }
}

static WeirStep read_rows(void *self, G_GNUC_UNUSED void *split, WeirBatch **batch,
                          WeirError **error)
{
    Reader *reader = self;
    if (!reader->decoding && !start_piece(reader, error))
        return WEIR_FAILED;
    WeirStep step = json_decoder_read(reader->decoder, reader->walker, batch, error);
    if (*batch)
        mark_codes_as_text(*batch);
    reader->decoding = step == WEIR_MORE;
    return step == WEIR_DONE && !reader->ended ? WEIR_MORE : step;
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    const RowPathConfig *config = request->config;
    WeirChunker *chunker =
        weir_chunker_new(request->context, request->input, serial_text_cut, NULL, error);
    if (!chunker)
        return NULL;
    Reader *reader = g_new0(Reader, 1);
    reader->context = request->context;
    reader->chunker = chunker;
    yaml_parser_initialize(&reader->parser);
    yaml_parser_set_encoding(&reader->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input(&reader->parser, give_text, reader);
    reader->translator = translator_new(&reader->uncut);
    reader->row = reader->line = 1;
    reader->walker = json_walker_new(config->row_path);
    reader->decoder = json_decoder_new(NULL, NULL);
    return reader;
}

static void close_reader(void *self)
{
    Reader *reader = self;
    json_decoder_free(reader->decoder);
    json_walker_free(reader->walker);
    translator_free(reader->translator);
    weir_buffer_clear(&reader->uncut);
    weir_buffer_clear(&reader->piece);
    yaml_parser_delete(&reader->parser);
    weir_chunk_unref(reader->chunk);
    weir_chunker_free(reader->chunker);
    g_free(reader);
}

const WeirSourceClass yaml_rows_reader = {
    .size = sizeof(WeirSourceClass),
    .options = row_path_options,
    .config_size = sizeof(RowPathConfig),
    .open = open_reader,
    .read = read_rows,
    .close = close_reader,
};
