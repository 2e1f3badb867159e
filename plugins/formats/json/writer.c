/* Writes each row as an object on a line of its own: bare, or as an element of one array. */
#include "formats.h"
#include "labelled_rows.h"

typedef struct {
    WeirColumn *labels; /* what comes before each column's value */
    const char *row_end;
} Writer;

static Writer *writer_new(const WeirSchema *schema, const char *row_start, const char *row_end)
{
    WeirColumn *labels = weir_column_new(WEIR_TEXT, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        weir_buffer_append_string(&labels->data, i ? "," : row_start);
        weir_json_append_string(&labels->data, name, strlen(name));
        weir_buffer_append_string(&labels->data, ":");
        weir_column_end_value(labels);
    }
    return g_memdup2(&(Writer){labels, row_end}, sizeof(Writer));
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
    labelled_rows_append(&piece->bytes, piece->batches[0], writer->labels, weir_column_to_json,
                         writer->row_end);
    return true;
}

static void close_writer(void *self)
{
    Writer *writer = self;
    weir_column_unref(writer->labels);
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
