#include "display.h"

#include <string.h>

static const char page_start[] =
    "<!DOCTYPE html>\n"
    "<meta charset=\"utf-8\">\n"
    "<title>Table</title>\n"
    "<style>\n"
    "table { border-collapse: collapse }\n"
    "th, td { border: 1px solid #aaa; padding: 2px 8px; white-space: pre-wrap }\n"
    ".number { text-align: right }\n"
    ".null::after { content: 'NULL'; color: #888 }\n"
    "</style>\n"
    "<table>\n<thead>\n<tr>";

static WeirText text_of(const char *string)
{
    return (WeirText){string, strlen(string)};
}

static void *open_html(const WeirSinkRequest *request, G_GNUC_UNUSED WeirError **error)
{
    return weir_schema_ref(request->schema);
}

static bool begin(void *schema, WeirOutput *output, G_GNUC_UNUSED void **file, WeirError **error)
{
    g_autoptr(WeirColumn) names = escape_names(schema, escape_for_html);
    g_auto(WeirBuffer) out = {0};
    weir_buffer_append_string(&out, page_start);
    weir_rows_join(&out, &(WeirRowPart){text_of("<th>"), names}, 1, names->length,
                   text_of("</th>"));
    weir_buffer_append_string(&out, "</tr>\n</thead>\n<tbody>\n");
    return weir_output_write(output, out.data, out.size, error);
}

static bool encode(void *self, WeirPiece *piece, G_GNUC_UNUSED WeirError **error)
{
    const WeirSchema *schema = self;
    const WeirBatch *batch = piece->batches[0];
    g_autofree WeirRowPart *parts = g_new(WeirRowPart, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const WeirField *field = &schema->fields[i];
        bool number = field->type >= WEIR_INT8 && field->type <= WEIR_DECIMAL;
        const char *first = number ? "<tr><td class=\"number\">" : "<tr><td>";
        const char *later = number ? "</td><td class=\"number\">" : "</td><td>";
        parts[i] = (WeirRowPart){text_of(i ? later : first),
                                 escape_column(field, batch->columns[i], escape_for_html),
                                 text_of("<span class=\"null\"></span>")};
    }
    weir_rows_join(&piece->bytes, parts, schema->count, batch->length,
                   text_of(schema->count ? "</td></tr>\n" : "<tr></tr>\n"));
    for (size_t i = 0; i < schema->count; i++)
        weir_column_unref((WeirColumn *)parts[i].text);
    return true;
}

static bool finish(G_GNUC_UNUSED void *self, G_GNUC_UNUSED void *file, WeirOutput *output,
                   WeirError **error)
{
    WeirText end = text_of("</tbody>\n</table>\n");
    return weir_output_write(output, end.data, end.size, error);
}

static void close_html(void *schema)
{
    weir_schema_unref(schema);
}

const WeirWriterClass html_writer = {
    .size = sizeof html_writer,
    .open = open_html,
    .encode = encode,
    .begin = begin,
    .finish = finish,
    .close = close_html,
};
