/* Writes each row as an object on a line of its own: bare, or as an element of one array. */
#include "formats.h"

typedef struct {
    GPtrArray *labels; /* what comes before each column's value, as GStrings */
    const char *row_end;
} Writer;

static void free_label(void *label)
{
    g_string_free(label, true);
}

static Writer *writer_new(const WeirSchema *schema, const char *row_start, const char *row_end)
{
    Writer *writer = g_new0(Writer, 1);
    writer->labels = g_ptr_array_new_with_free_func(free_label);
    writer->row_end = row_end;
    g_auto(WeirBuffer) label = {0};
    for (size_t i = 0; i < schema->count; i++) {
        label.size = 0;
        weir_buffer_append_string(&label, i ? "," : row_start);
        weir_json_append_string(&label, schema->fields[i].name, strlen(schema->fields[i].name));
        weir_buffer_append_string(&label, ":");
        GString *padded = g_string_sized_new(label.size + WEIR_PADDING);
        g_ptr_array_add(writer->labels, g_string_append_len(padded, label.data, label.size));
    }
    return writer;
}

static void *open_lines(const WeirSinkRequest *request, G_GNUC_UNUSED WeirError **error)
{
    return writer_new(request->schema, "{", request->schema->count ? "}\n" : "{}\n");
}

/* Every row starts with a comma, for `encode` cannot know which row is a file's first. */
static void *open_array(const WeirSinkRequest *request, G_GNUC_UNUSED WeirError **error)
{
    return writer_new(request->schema, ",\n{", request->schema->count ? "}" : ",\n{}");
}

static bool encode(void *self, WeirPiece *piece, G_GNUC_UNUSED WeirError **error)
{
    const Writer *writer = self;
    const WeirBatch *batch = piece->batches[0];
    size_t count = writer->labels->len;
    g_autofree WeirRowPart *parts = g_new(WeirRowPart, count);
    g_autoptr(GPtrArray) values = g_ptr_array_new_full(count, (GDestroyNotify)weir_column_unref);
    for (size_t i = 0; i < count; i++) {
        const GString *label = writer->labels->pdata[i];
        g_ptr_array_add(values, weir_column_to_json(&batch->schema->fields[i], batch->columns[i]));
        parts[i] = (WeirRowPart){{label->str, label->len}, values->pdata[i], {"null", 4}};
    }
    weir_rows_join(&piece->bytes, parts, count, batch->length,
                   (WeirText){writer->row_end, strlen(writer->row_end)});
    return true;
}

static void close_writer(void *self)
{
    Writer *writer = self;
    g_ptr_array_unref(writer->labels);
    g_free(writer);
}

static bool begin_array(G_GNUC_UNUSED void *self, WeirOutput *output, G_GNUC_UNUSED void **file,
                        WeirError **error)
{
    return weir_output_write(output, "[", 1, error);
}

static bool is_empty_array(const WeirOutput *output)
{
    return weir_output_position(output) == 1;
}

static bool append_elements(G_GNUC_UNUSED void *self, G_GNUC_UNUSED void *file, WeirOutput *output,
                            const WeirPiece *piece, WeirError **error)
{
    size_t comma = is_empty_array(output);
    return weir_output_write(output, piece->bytes.data + comma, piece->bytes.size - comma, error);
}

static bool finish_array(G_GNUC_UNUSED void *self, G_GNUC_UNUSED void *file, WeirOutput *output,
                         WeirError **error)
{
    const char *end = is_empty_array(output) ? "]\n" : "\n]\n";
    return weir_output_write(output, end, strlen(end), error);
}

const WeirWriterClass json_lines_writer = {
    .size = sizeof(WeirWriterClass),
    .open = open_lines,
    .encode = encode,
    .close = close_writer,
};

const WeirWriterClass json_array_writer = {
    .size = sizeof(WeirWriterClass),
    .open = open_array,
    .encode = encode,
    .begin = begin_array,
    .append = append_elements,
    .finish = finish_array,
    .close = close_writer,
};
