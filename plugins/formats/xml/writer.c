/* Writes an element for each row, with a child for each column. */
#include "formats.h"
#include "names.h"

typedef struct {
    const char *root_element;
    const char *row_element;
} Config;

typedef struct {
    WeirContext *context;
    const Config *config;
    WeirColumn *names; /* of the columns, as XML names */
} Writer;

/* One piece being encoded. */
typedef struct {
    WeirBuffer *out;
    WeirBuffer scratch;
    bool escaped_key;
    gunichar refused; /* after a failure: the character that XML cannot hold */
} Encoder;

static const WeirOption options[] = {
    {.name = "root_element",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, root_element),
     .fallback = "rows",
     .help = "Name of the element that holds the rows"},
    {.name = "row_element",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, row_element),
     .fallback = "row",
     .help = "Name of each row's element"},
    {0},
};

static WeirText text_of(const char *string)
{
    return (WeirText){string, strlen(string)};
}

static void append_tag(WeirBuffer *out, const char *before, WeirText name, const char *after)
{
    size_t before_size = strlen(before), after_size = strlen(after);
    char *at = weir_buffer_reserve(out, before_size + name.size + after_size);
    at =
        mempcpy(mempcpy(mempcpy(at, before, before_size), name.data, name.size), after, after_size);
    out->size = (size_t)(at - out->data);
}

static bool append_text(Encoder *encoder, WeirText text)
{
    /* A parser would turn a carriage return into a line feed. */
    static const char *const escapes[0x40] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\r'] = "&#13;"};
    const char *copied = text.data, *end = text.data + text.size;
    for (const char *at = text.data; at < end; at++) {
        uint8_t byte = (uint8_t)*at;
        if (byte < G_N_ELEMENTS(escapes) && escapes[byte]) {
            weir_buffer_append(encoder->out, copied, (size_t)(at - copied));
            weir_buffer_append_string(encoder->out, escapes[byte]);
            copied = at + 1;
        } else if (byte < ' ' ? byte != '\n' && byte != '\t'
                              : byte == 0xEF && g_utf8_get_char(at) >= 0xFFFE) {
            encoder->refused = g_utf8_get_char(at);
            return false;
        }
    }
    weir_buffer_append(encoder->out, copied, (size_t)(end - copied));
    return true;
}

static bool append_text_element(Encoder *encoder, WeirText name, WeirText text)
{
    bool has_edge_space =
        text.size && (g_ascii_isspace(*text.data) || g_ascii_isspace(text.data[text.size - 1]));
    append_tag(encoder->out, "<", name, has_edge_space ? " xml:space=\"preserve\">" : ">");
    bool written = append_text(encoder, text);
    append_tag(encoder->out, "</", name, ">");
    return written;
}

static bool append_json_element(Encoder *encoder, WeirText name, WeirText json)
{
    WeirCellKind kind = weir_json_kind(json);
    if (kind == WEIR_CELL_NULL) {
        append_tag(encoder->out, "<", name, " xsi:nil=\"true\"/>");
        return true;
    }
    if (kind != WEIR_CELL_NESTED)
        return append_text_element(
            encoder, name,
            kind == WEIR_CELL_STRING ? weir_json_string(json, &encoder->scratch) : json);
    bool is_list = *json.data == '[';
    append_tag(encoder->out, "<", name, is_list ? " type=\"array\">" : ">");
    g_auto(WeirBuffer) member = {0};
    for (WeirText key, value; weir_json_next(&json, &key, &value);) {
        member.size = 0;
        encoder->escaped_key |= name_append_escaped(
            &member, is_list ? text_of("item") : weir_json_string(key, &encoder->scratch));
        if (!append_json_element(encoder, (WeirText){member.data, member.size}, value))
            return false;
    }
    append_tag(encoder->out, "</", name, ">");
    return true;
}

static bool append_value(Encoder *encoder, WeirText name, const WeirColumn *column, size_t row)
{
    if (weir_column_is_null(column, row))
        return append_json_element(encoder, name, text_of("null"));
    WeirText value = weir_column_text(column, row);
    return column->type == WEIR_JSON ? append_json_element(encoder, name, value)
                                     : append_text_element(encoder, name, value);
}

/* Returns how many columns it wrote. Unless that is all of them, it appends nothing. */
static size_t append_row(const Writer *writer, Encoder *encoder, const GPtrArray *columns,
                         size_t row)
{
    size_t start = encoder->out->size;
    WeirText element = text_of(writer->config->row_element);
    append_tag(encoder->out, "  <", element, ">");
    for (size_t i = 0; i < columns->len; i++) {
        if (!append_value(encoder, weir_column_text(writer->names, i), columns->pdata[i], row)) {
            encoder->out->size = start;
            return i;
        }
    }
    append_tag(encoder->out, "</", element, ">\n");
    return columns->len;
}

static void warn_of_names(const Writer *writer)
{
    weir_warn(writer->context, "characters that XML names cannot hold are written as escapes "
                               "such as _x0020_ for a space, which weir reads back");
}

static bool encode(void *self, WeirPiece *piece, WeirError **error)
{
    const Writer *writer = self;
    const WeirBatch *batch = piece->batches[0];
    const WeirField *fields = batch->schema->fields;
    g_autoptr(GPtrArray) columns =
        g_ptr_array_new_with_free_func((GDestroyNotify)weir_column_unref);
    for (size_t i = 0; i < batch->schema->count; i++)
        g_ptr_array_add(columns, fields[i].type == WEIR_JSON
                                     ? weir_column_ref(batch->columns[i])
                                     : weir_column_to_text(&fields[i], batch->columns[i]));
    Encoder encoder = {.out = &piece->bytes};
    bool going = true;
    for (size_t row = 0; going && row < batch->length; row++) {
        size_t written = append_row(writer, &encoder, columns, row);
        if (written < columns->len) {
            g_autofree char *message =
                g_strdup_printf("XML cannot hold the character U+%04X", encoder.refused);
            going =
                weir_reject_row(writer->context, batch, row, fields[written].name, message, error);
        }
    }
    weir_buffer_clear(&encoder.scratch);
    if (encoder.escaped_key)
        warn_of_names(writer);
    return going;
}

static bool check_name(const char *option, const char *name, WeirError **error)
{
    g_auto(WeirBuffer) escaped = {0};
    return (g_utf8_validate(name, -1, NULL) && !name_append_escaped(&escaped, text_of(name))) ||
           weir_fail(error, "%s: \"%s\" is not an XML name", option, name);
}

static void *open_writer(const WeirSinkRequest *request, WeirError **error)
{
    const Config *config = request->config;
    if (!check_name("--root-element", config->root_element, error) ||
        !check_name("--row-element", config->row_element, error))
        return NULL;
    Writer *writer = g_new(Writer, 1);
    *writer =
        (Writer){request->context, config, weir_column_new(WEIR_TEXT, request->schema->count)};
    for (size_t i = 0; i < request->schema->count; i++) {
        if (name_append_escaped(&writer->names->data, text_of(request->schema->fields[i].name)))
            warn_of_names(writer);
        weir_column_end_value(writer->names);
    }
    return writer;
}

static bool begin(void *self, WeirOutput *output, G_GNUC_UNUSED void **file, WeirError **error)
{
    const Writer *writer = self;
    g_autofree char *start = g_strdup_printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                             "<%s xmlns:xsi=\"" SCHEMA_INSTANCE_URI "\">\n",
                                             writer->config->root_element);
    return weir_output_write(output, start, strlen(start), error);
}

static bool finish(void *self, G_GNUC_UNUSED void *file, WeirOutput *output, WeirError **error)
{
    const Writer *writer = self;
    g_autofree char *end = g_strdup_printf("</%s>\n", writer->config->root_element);
    return weir_output_write(output, end, strlen(end), error);
}

static void close_writer(void *self)
{
    Writer *writer = self;
    weir_column_unref(writer->names);
    g_free(writer);
}

const WeirWriterClass xml_rows_writer = {
    .size = sizeof(WeirWriterClass),
    .options = options,
    .config_size = sizeof(Config),
    .open = open_writer,
    .encode = encode,
    .begin = begin,
    .finish = finish,
    .close = close_writer,
};
