/* Schemas and batches as Arrow's C structs. Each struct owns its children and what they point at.
 */
#include <glib.h>
#include <string.h>
#include <weir/arrow.h>
#include <weir/nested.h>

static char unit_letter(WeirUnit unit)
{
    return "smun"[unit / 3];
}

static char *format_of(const WeirField *field)
{
    static const char *const plain[] = {
        [WEIR_BOOL] = "b",    [WEIR_INT8] = "c",    [WEIR_INT16] = "s",   [WEIR_INT32] = "i",
        [WEIR_INT64] = "l",   [WEIR_UINT8] = "C",   [WEIR_UINT16] = "S",  [WEIR_UINT32] = "I",
        [WEIR_UINT64] = "L",  [WEIR_FLOAT32] = "f", [WEIR_FLOAT64] = "g", [WEIR_DATE] = "tdD",
        [WEIR_UUID] = "w:16", [WEIR_TEXT] = "u",    [WEIR_BINARY] = "z",
    };
    static const char *const shaped[] = {"u", "+l", "+s", "+m"};
    static const char *const durations[] = {"arrow:duration[s]", "arrow:duration[ms]",
                                            "arrow:duration[us]", "arrow:duration[ns]"};
    for (size_t i = 0; field->type == WEIR_INT64 && i < G_N_ELEMENTS(durations); i++) {
        if (g_strcmp0(field->native, durations[i]) == 0)
            return g_strdup_printf("tD%c", unit_letter((WeirUnit)(i * 3)));
    }
    switch (field->type) {
    case WEIR_DECIMAL:
        return g_strdup_printf("d:%d,%d", field->precision, field->scale);
    case WEIR_TIME:
        return g_strdup_printf("tt%c", unit_letter(field->unit));
    case WEIR_TIMESTAMP:
        return g_strdup_printf("ts%c:", unit_letter(field->unit));
    case WEIR_TIMESTAMPTZ:
        return g_strdup_printf("ts%c:UTC", unit_letter(field->unit));
    case WEIR_JSON:
        return g_strdup(shaped[field->shape]);
    default:
        return g_strdup(plain[field->type]);
    }
}

static char *extension_metadata(const char *name)
{
    const char *const strings[] = {"ARROW:extension:name", name, "ARROW:extension:metadata", ""};
    WeirBuffer metadata = {0};
    weir_buffer_append(&metadata, &(int32_t){G_N_ELEMENTS(strings) / 2}, sizeof(int32_t));
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) {
        weir_buffer_append(&metadata, &(int32_t){(int32_t)strlen(strings[i])}, sizeof(int32_t));
        weir_buffer_append_string(&metadata, strings[i]);
    }
    char *copy = g_memdup2(metadata.data, metadata.size);
    weir_buffer_clear(&metadata);
    return copy;
}

/* A consumer may have moved a child out, which leaves its `release` NULL. */
static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
        g_free(schema->children[i]);
    }
    g_free(schema->children);
    g_free((char *)schema->format);
    g_free((char *)schema->name);
    g_free((char *)schema->metadata);
    schema->release = NULL;
}

static void export_field(const WeirField *field, const char *name, struct ArrowSchema *out)
{
    *out = (struct ArrowSchema){format_of(field), g_strdup(name), .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema};
    if (!weir_field_has_shape(field)) {
        if (field->type == WEIR_UUID || field->type == WEIR_JSON)
            out->metadata =
                extension_metadata(field->type == WEIR_UUID ? "arrow.uuid" : "arrow.json");
        return;
    }
    out->n_children = field->shape == WEIR_SHAPE_STRUCT ? (int64_t)field->child_count : 1;
    out->children = g_new(struct ArrowSchema *, out->n_children);
    for (int64_t i = 0; i < out->n_children; i++)
        out->children[i] = g_new(struct ArrowSchema, 1);
    if (field->shape == WEIR_SHAPE_MAP) {
        WeirField pair[] = {field->children[0], field->children[1]};
        pair[0].name = "key";
        pair[1].name = "value";
        WeirField entries = {.type = WEIR_JSON, .shape = WEIR_SHAPE_STRUCT, pair, 2};
        export_field(&entries, "entries", out->children[0]);
        out->children[0]->flags = out->children[0]->children[0]->flags = 0;
        return;
    }
    for (int64_t i = 0; i < out->n_children; i++) {
        const WeirField *child = &field->children[i];
        export_field(child, field->shape == WEIR_SHAPE_LIST ? "item" : child->name,
                     out->children[i]);
    }
}

void weir_arrow_export_schema(const WeirSchema *schema, struct ArrowSchema *out)
{
    WeirField row = {.type = WEIR_JSON, .shape = WEIR_SHAPE_STRUCT, schema->fields, schema->count};
    export_field(&row, "", out);
    out->flags = 0;
}

typedef struct {
    const void *buffers[3];
    WeirColumn *column;
    void *converted;
} Holdings;

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++) {
        struct ArrowArray *child = array->children[i];
        if (child->release)
            child->release(child);
        g_free(child);
    }
    g_free(array->children);
    Holdings *holdings = array->private_data;
    weir_column_unref(holdings->column);
    g_free(holdings->converted);
    g_free(holdings);
    array->release = NULL;
}

static Holdings *start_array(struct ArrowArray *out, size_t length, size_t children)
{
    Holdings *holdings = g_new0(Holdings, 1);
    *out = (struct ArrowArray){.length = (int64_t)length,
                               .n_buffers = 1,
                               .n_children = (int64_t)children,
                               .buffers = holdings->buffers,
                               .children = g_new(struct ArrowArray *, children),
                               .release = release_array,
                               .private_data = holdings};
    for (size_t i = 0; i < children; i++)
        out->children[i] = g_new0(struct ArrowArray, 1);
    return holdings;
}

/* NULL where Arrow's layout is the column's own. */
static void *convert_values(const WeirField *field, const WeirColumn *column)
{
    if (field->type == WEIR_BOOL) {
        uint8_t *bits = g_malloc0(column->length / 8 + 1);
        for (size_t row = 0; row < column->length; row++)
            bits[row >> 3] |= (uint8_t)(((const uint8_t *)column->values)[row] << (row & 7));
        return bits;
    }
    if (field->type != WEIR_TIME || field->unit > WEIR_MILLIS)
        return NULL;
    int32_t *times = g_new(int32_t, column->length + 1);
    for (size_t row = 0; row < column->length; row++)
        times[row] = (int32_t)((const int64_t *)column->values)[row];
    return times;
}

static bool export_column(const WeirUnnested *node, struct ArrowArray *out, WeirError **error)
{
    const WeirField *field = node->field;
    const WeirColumn *column = node->column;
    WeirShape shape = field->type == WEIR_JSON ? field->shape : WEIR_SHAPE_ANY;
    size_t children = shape == WEIR_SHAPE_ANY ? 0 : field->child_count;
    Holdings *holdings = start_array(out, column->length, shape == WEIR_SHAPE_MAP ? 1 : children);
    holdings->column = weir_column_ref(column);
    holdings->converted = convert_values(field, column);
    out->null_count = (int64_t)weir_column_null_count(column);
    holdings->buffers[0] = out->null_count ? column->validity : NULL;
    if (shape != WEIR_SHAPE_STRUCT)
        holdings->buffers[out->n_buffers++] =
            holdings->converted ? holdings->converted : column->values;
    if (shape == WEIR_SHAPE_ANY && weir_type_has_offsets(field->type))
        holdings->buffers[out->n_buffers++] = column->data.data ? column->data.data : "";
    if (shape == WEIR_SHAPE_MAP) {
        const WeirColumn *keys = node->children[0].column;
        if (weir_column_null_count(keys))
            return weir_fail(error,
                             "\"%s\" holds a map with a NULL key, which Arrow does not allow",
                             field->name);
        out = out->children[0];
        start_array(out, keys->length, children);
    }
    for (size_t i = 0; i < children; i++) {
        if (!export_column(&node->children[i], out->children[i], error))
            return false;
    }
    return true;
}

bool weir_arrow_export_batch(const WeirBatch *batch, struct ArrowArray *out, WeirError **error)
{
    start_array(out, batch->length, batch->schema->count);
    for (size_t i = 0; i < batch->schema->count; i++) {
        WeirUnnested *column = weir_unnest(&batch->schema->fields[i], batch->columns[i], error);
        bool exported = column && export_column(column, out->children[i], error);
        weir_unnested_free(column);
        if (!exported) {
            release_array(out);
            return false;
        }
    }
    return true;
}
