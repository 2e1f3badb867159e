/* Writes a block sequence of mappings, with nested values in flow style. */
#include "formats.h"
#include "labelled_rows.h"
#include "scalars.h"

/* Readers look only 1,024 characters ahead for a key's colon, unless `?` announces the key. */
enum { LONGEST_SIMPLE_KEY = 1024 / 6 - 2 };

static void append_key(WeirBuffer *out, WeirText key, const char *before_late_colon)
{
    bool is_long = key.size > LONGEST_SIMPLE_KEY;
    weir_buffer_append_string(out, is_long ? "? " : "");
    scalar_append_text(out, key);
    weir_buffer_append_string(out, is_long ? before_late_colon : "");
    weir_buffer_append_string(out, ": ");
}

static void append_json(WeirBuffer *out, WeirText json, WeirBuffer *scratch)
{
    WeirCellKind kind = weir_json_kind(json);
    if (kind == WEIR_CELL_STRING) {
        scalar_append_text(out, weir_json_string(json, scratch));
    } else if (kind == WEIR_CELL_NUMBER) {
        scalar_append_number(out, json);
    } else if (kind != WEIR_CELL_NESTED) {
        weir_buffer_append(out, json.data, json.size);
    } else {
        bool is_object = *json.data == '{';
        weir_buffer_append_string(out, is_object ? "{" : "[");
        const char *separator = "";
        for (WeirText key, value; weir_json_next(&json, &key, &value); separator = ", ") {
            weir_buffer_append_string(out, separator);
            if (is_object)
                append_key(out, weir_json_string(key, scratch), " ");
            append_json(out, value, scratch);
        }
        weir_buffer_append_string(out, is_object ? "}" : "]");
    }
}

static WeirColumn *column_as_yaml(const WeirField *field, const WeirColumn *column)
{
    if (weir_type_is_integer(field->type) || field->type == WEIR_BOOL)
        return weir_column_to_text(field, column);
    bool is_float = field->type == WEIR_FLOAT32 || field->type == WEIR_FLOAT64;
    bool is_text = field->type == WEIR_TEXT;
    g_autoptr(WeirColumn) json = is_text ? NULL : weir_column_to_json(field, column);
    WeirColumn *yaml = weir_column_new(WEIR_TEXT, column->length);
    g_auto(WeirBuffer) scratch = {0};
    for (size_t row = 0; row < column->length; row++) {
        if (weir_column_is_null(column, row)) {
            weir_column_append_null(yaml);
            continue;
        }
        WeirText value = weir_column_text(is_text ? column : json, row);
        if (is_text)
            scalar_append_text(&yaml->data, value);
        else if (is_float && *value.data == '"')
            weir_buffer_append_string(&yaml->data, value.data[1] == 'N'   ? ".nan"
                                                   : value.data[1] == '-' ? "-.inf"
                                                                          : ".inf");
        else
            append_json(&yaml->data, value, &scratch);
        weir_column_end_value(yaml);
    }
    return yaml;
}

/* The writer is the column of labels: what comes before each value. */
static void *open_writer(const WeirSinkRequest *request, G_GNUC_UNUSED WeirError **error)
{
    WeirColumn *labels = weir_column_new(WEIR_TEXT, request->schema->count);
    for (size_t i = 0; i < request->schema->count; i++) {
        const char *name = request->schema->fields[i].name;
        weir_buffer_append_string(&labels->data, i ? "\n  " : "- ");
        append_key(&labels->data, (WeirText){name, strlen(name)}, "\n  ");
        weir_column_end_value(labels);
    }
    return labels;
}

static bool encode(void *self, WeirPiece *piece, G_GNUC_UNUSED WeirError **error)
{
    const WeirColumn *labels = self;
    labelled_rows_append(&piece->bytes, piece->batches[0], labels, column_as_yaml,
                         labels->length ? "\n" : "- {}\n");
    return true;
}

static bool finish(G_GNUC_UNUSED void *self, G_GNUC_UNUSED void *file, WeirOutput *output,
                   WeirError **error)
{
    return weir_output_position(output) || weir_output_write(output, "[]\n", 3, error);
}

static void close_writer(void *self)
{
    weir_column_unref(self);
}

const WeirWriterClass yaml_rows_writer = {
    .size = sizeof(WeirWriterClass),
    .open = open_writer,
    .encode = encode,
    .finish = finish,
    .close = close_writer,
};
