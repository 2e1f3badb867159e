/* Parses the start of the document for its outline, then all of it for the rows. */
#include "detect.h"
#include "formats.h"
#include "record.h"
#include "serial_text.h"

/* The survey goes on past its usual size until it has seen records. */
enum { USUAL_SURVEY = 256 << 10, LONGEST_SURVEY = 16 << 20, FEED_SIZE = 256 << 10 };

typedef struct {
    const char *row_path;
} Config;

typedef struct {
    WeirContext *context;
    const char *row_path;
    char **steps; /* of the row path, if one was given */
    Node *detected;
    WeirChunker *chunker;
    WeirBuffer surveyed;
    size_t surveyed_used;
    bool input_ended, surveying, finished;

    XmlParser *parser;
    Outline *outline;
    Record record;
    int64_t row, line;
    GError *restart; /* once rows have been overturned; the rest is then read only for its lists */
    int64_t values_outside;
    bool text_outside; /* in the open element */
    CellRows *rows;
    GQueue batches;
} Reader;

static const WeirOption options[] = {
    {.name = "row_path",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, row_path),
     .help = "The elements that are rows, as /orders/order or just order (default: detected)"},
    {0},
};

static bool is_row(Reader *reader, Node *node)
{
    if (node->role == ROLE_UNKNOWN) {
        bool named = reader->steps && row_path_names(reader->steps, 0, node);
        node->role = named || node == reader->detected ? ROLE_ROW : ROLE_OTHER;
    }
    return node->role == ROLE_ROW;
}

static bool on_start(void *self, const XmlName *name, int64_t line, GError **error)
{
    Reader *reader = self;
    Node *node = outline_enter(reader->outline, name, false, error);
    if (!node)
        return false;
    if (!record_is_open(&reader->record)) {
        if (reader->surveying || !is_row(reader, node))
            return true;
        reader->line = line;
    }
    record_open(&reader->record, node);
    return record_check_size(&reader->record, error);
}

/* Some attributes speak to the parser, and are no data. */
static bool obey_attribute(Reader *reader, const XmlName *name, WeirText value)
{
    bool in_row = record_is_open(&reader->record);
    if (g_strcmp0(name->prefix, "xml") == 0 && g_str_equal(name->local, "space")) {
        if (in_row && value.size && *value.data == 'p')
            record_keep_space(&reader->record);
        return true;
    }
    if (name->uri ? !g_str_equal(name->uri, SCHEMA_INSTANCE_URI) : g_strcmp0(name->prefix, "xsi"))
        return false;
    bool is_nil = g_str_equal(name->local, "nil");
    if (is_nil && in_row && value.size && (*value.data == 't' || *value.data == '1'))
        record_set_nil(&reader->record);
    return is_nil || g_str_has_suffix(name->local, "chemaLocation");
}

static bool on_attribute(void *self, const XmlName *name, WeirText value, GError **error)
{
    Reader *reader = self;
    if (name->prefix && obey_attribute(reader, name, value))
        return true;
    Node *node = outline_enter(reader->outline, name, true, error);
    if (!node)
        return false;
    if (record_is_open(&reader->record))
        record_attribute(&reader->record, node, value);
    else
        reader->values_outside++;
    return record_check_size(&reader->record, error);
}

static bool on_text(void *self, WeirText text, bool is_cdata, GError **error)
{
    Reader *reader = self;
    bool is_significant = outline_text(reader->outline, text);
    if (record_is_open(&reader->record))
        record_text(&reader->record, text, is_cdata);
    else
        reader->text_outside |= is_significant;
    return record_check_size(&reader->record, error);
}

static void end_batch(Reader *reader)
{
    g_autoptr(WeirBatch) batch = cell_rows_take(reader->rows);
    if (batch && !reader->restart)
        g_queue_push_tail(&reader->batches, g_steal_pointer(&batch));
}

static bool add_row(Reader *reader, GError **error)
{
    if (!record_add_cells(&reader->record, reader->rows, error))
        return false;
    if (reader->record.overturned && !reader->restart)
        weir_fail_as(&reader->restart, WEIR_ERROR_SCHEMA_CHANGED,
                     "line %" G_GINT64_FORMAT ": <%s> repeats, which makes it a list, but earlier "
                     "rows have already been sent on; write to a file with -e",
                     reader->line, reader->record.overturned->name);
    if (!cell_rows_fits(reader->rows)) {
        cell_rows_drop(reader->rows);
        end_batch(reader);
        return add_row(reader, error);
    }
    cell_rows_keep(reader->rows, ++reader->row, reader->line);
    record_reset(&reader->record);
    if (cell_rows_full(reader->rows))
        end_batch(reader);
    return true;
}

static bool on_end(void *self, GError **error)
{
    Reader *reader = self;
    outline_leave(reader->outline);
    reader->values_outside += reader->text_outside;
    reader->text_outside = false;
    return !record_is_open(&reader->record) || !record_close(&reader->record) ||
           add_row(reader, error);
}

static const XmlHandlers handlers = {on_start, on_attribute, on_text, on_end};

static bool feed_chunk(Reader *reader, XmlParser *parser, WeirError **error)
{
    g_autoptr(WeirChunk) chunk = NULL;
    if (!weir_keep_going(reader->context, error) ||
        !serial_text_next(reader->chunker, &chunk, error))
        return false;
    reader->input_ended = !chunk || chunk->last;
    WeirText text = chunk ? (WeirText){chunk->data, chunk->size} : (WeirText){"", 0};
    if (reader->surveying)
        weir_buffer_append(&reader->surveyed, text.data, text.size);
    return xml_parser_feed(parser, text, reader->input_ended, error);
}

static bool has_seen_enough(const Reader *reader)
{
    size_t size = reader->surveyed.size;
    return reader->input_ended || size >= LONGEST_SURVEY ||
           (size >= USUAL_SURVEY && (reader->steps || detect_records(reader->outline)));
}

static bool survey(Reader *reader, WeirError **error)
{
    g_autoptr(XmlParser) parser = xml_parser_new(&handlers, reader);
    reader->surveying = true;
    while (!has_seen_enough(reader))
        if (!feed_chunk(reader, parser, error))
            return false;
    reader->surveying = reader->text_outside = false;
    reader->values_outside = 0;
    outline_rewind(reader->outline);
    reader->detected = reader->steps ? NULL : detect_rows(reader->outline, reader->input_ended);
    if (!reader->detected)
        return true;
    g_autofree char *path = node_path(reader->detected);
    weir_detected(reader->context, "row_path", path);
    return detect_check_rivals(reader->outline, reader->detected, error);
}

/* A path that matches nothing is a mistake, unless the list that it leads into is empty. */
static bool check_empty_result(const Reader *reader, WeirError **error)
{
    const Outline *outline = reader->outline;
    const Node *root = outline->document->first_child;
    if (!root || (!root->has_elements && !root->has_text))
        return true;
    for (size_t i = 0; i < outline->nodes->len; i++) {
        const Node *node = outline->nodes->pdata[i];
        if (*reader->row_path == '/' && reader->row_path[1] != '/' && !node->has_elements &&
            !node->has_text && row_path_names(reader->steps, 1, node))
            return true;
    }
    g_autofree char *likely = node_path(detect_rows(outline, true));
    return weir_fail(error, "no element is at --row-path %s; the rows seem to be at %s",
                     reader->row_path, likely);
}

static bool finish(Reader *reader, WeirError **error)
{
    reader->finished = true;
    end_batch(reader);
    if (reader->restart) {
        g_propagate_error(error, g_steal_pointer(&reader->restart));
        return false;
    }
    if (reader->steps)
        return reader->row || check_empty_result(reader, error);
    if (!reader->detected || !reader->values_outside)
        return true;
    if (!detect_check_rivals(reader->outline, reader->detected, error))
        return false;
    weir_count(reader->context, "values_outside_rows", reader->values_outside);
    const Node *passed = detect_passed_over(reader->outline, reader->detected);
    if (passed) {
        g_autofree char *rows = node_path(reader->detected), *example = node_path(passed);
        weir_warn(reader->context,
                  "what lies outside the rows, such as %s, was not read; --row-path %s confirms "
                  "the rows",
                  example, rows);
    }
    return true;
}

static bool parse_more(Reader *reader, WeirError **error)
{
    size_t size = MIN(reader->surveyed.size - reader->surveyed_used, FEED_SIZE);
    if (size) {
        WeirText text = {reader->surveyed.data + reader->surveyed_used, size};
        reader->surveyed_used += size;
        bool last = reader->input_ended && reader->surveyed_used == reader->surveyed.size;
        return xml_parser_feed(reader->parser, text, last, error);
    }
    return reader->input_ended ? finish(reader, error) : feed_chunk(reader, reader->parser, error);
}

static WeirStep read_rows(void *self, G_GNUC_UNUSED void *split, WeirBatch **batch,
                          WeirError **error)
{
    Reader *reader = self;
    while (!reader->batches.length && !reader->finished)
        if (!parse_more(reader, error))
            return WEIR_FAILED;
    *batch = g_queue_pop_head(&reader->batches);
    return reader->finished && !reader->batches.length ? WEIR_DONE : WEIR_MORE;
}

static void close_reader(void *self)
{
    Reader *reader = self;
    g_queue_clear_full(&reader->batches, (GDestroyNotify)weir_batch_unref);
    g_clear_error(&reader->restart);
    cell_rows_free(reader->rows);
    record_clear(&reader->record);
    outline_free(reader->outline);
    xml_parser_free(reader->parser);
    weir_buffer_clear(&reader->surveyed);
    weir_chunker_free(reader->chunker);
    g_strfreev(reader->steps);
    g_free(reader);
}

/* A declaration of UTF-8 or UTF-16 is left to the chunker to judge: programs write those by habit,
 * and then save the text in something else. */
static bool open_text(Reader *reader, WeirInput *input, WeirError **error)
{
    reader->chunker = weir_chunker_new(reader->context, input, serial_text_cut, NULL, error);
    WeirText head;
    if (!reader->chunker || !weir_input_peek(input, 256, &head, error))
        return false;
    g_autofree char *start = g_strndup(head.size ? head.data : "", head.size);
    g_auto(GStrv) parts = g_regex_split_simple(
        "\\A\\s*<\\?xml[^>]*\\sencoding\\s*=\\s*[\"'](?!utf|ucs|unicode|(?:us-)?ascii)([\\w.-]+)",
        start, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    return g_strv_length(parts) < 2 ||
           weir_chunker_declare_encoding(reader->chunker, parts[1], error);
}

static char **split_row_path(const char *path)
{
    g_autofree char *trimmed = g_strdup(path);
    if (g_str_has_suffix(trimmed, "/"))
        trimmed[strlen(trimmed) - 1] = '\0';
    return g_strsplit(trimmed, "/", -1);
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    const Config *config = request->config;
    Reader *reader = g_new0(Reader, 1);
    reader->context = request->context;
    reader->row_path = config->row_path;
    reader->steps = config->row_path ? split_row_path(config->row_path) : NULL;
    reader->parser = xml_parser_new(&handlers, reader);
    reader->outline = outline_new();
    reader->rows = cell_rows_new(NULL);
    reader->record.repeats = repeats_of_source(request->context);
    if (!open_text(reader, request->input, error) || !survey(reader, error))
        g_clear_pointer(&reader, close_reader);
    return reader;
}

const WeirSourceClass xml_rows_reader = {
    .size = sizeof(WeirSourceClass),
    .options = options,
    .config_size = sizeof(Config),
    .open = open_reader,
    .read = read_rows,
    .close = close_reader,
};
