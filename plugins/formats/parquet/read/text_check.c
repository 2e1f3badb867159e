#include "text_check.h"

/* For each bad row, notes the first field that makes it so. */
static WeirColumn *mend_column(const WeirColumn *column, const WeirField *field,
                               const WeirField **culprits)
{
    bool free_form = field->type == WEIR_JSON && field->shape == WEIR_SHAPE_ANY;
    if (!weir_type_has_offsets(field->type) || field->type == WEIR_BINARY ||
        (!free_form && weir_column_is_utf8(column)))
        return weir_column_ref(column);
    WeirColumn *mended = weir_column_new(column->type, column->length);
    for (size_t row = 0; row < column->length; row++) {
        WeirText value = weir_column_text(column, row);
        if (weir_column_is_null(column, row)) {
            weir_column_append_null(mended);
        } else if (!weir_utf8_is_valid(value.data, value.size) ||
                   (free_form && !weir_json_append_compact(&mended->data, value))) {
            weir_column_append_null(mended);
            culprits[row] = culprits[row] ? culprits[row] : field;
        } else if (free_form) {
            weir_column_end_value(mended);
        } else {
            weir_column_append(mended, value.data, value.size);
        }
    }
    return mended;
}

/* The record has NULL for the value, which JSON cannot hold, so the message carries its bytes. */
static void add_fault(WeirBatch *kept, const WeirBatch *mended, const WeirBatch *stored, size_t row,
                      const WeirField *field)
{
    WeirText value = weir_column_text(stored->columns[field - stored->schema->fields], row);
    g_autofree char *bytes = g_strndup(value.data, value.size);
    g_autofree char *escaped = g_strescape(bytes, NULL);
    g_autofree char *message =
        g_strdup_printf("\"%s\" is not valid %s", escaped,
                        weir_utf8_is_valid(value.data, value.size) ? "JSON" : "UTF-8");
    g_auto(WeirBuffer) record = {0};
    weir_json_append_row(&record, mended, row);
    weir_batch_add_fault(kept, &(WeirFault){.row = weir_batch_row(stored, row),
                                            .column = field->name,
                                            .message = message,
                                            .record = weir_buffer_string(&record)});
}

void batch_mend_text(WeirBatch **batch)
{
    g_autoptr(WeirBatch) stored = *batch;
    const WeirSchema *schema = stored->schema;
    g_autoptr(WeirBatch) mended = weir_batch_new_like(schema, stored);
    g_autofree const WeirField **culprits = g_new0(const WeirField *, stored->length);
    for (size_t i = 0; i < schema->count; i++)
        mended->columns[i] = mend_column(stored->columns[i], &schema->fields[i], culprits);

    g_autofree uint32_t *good = g_new(uint32_t, stored->length);
    size_t count = 0;
    for (size_t row = 0; row < stored->length; row++)
        if (!culprits[row])
            good[count++] = (uint32_t)row;
    *batch =
        count == stored->length ? weir_batch_ref(mended) : weir_batch_take(mended, good, count);
    for (size_t row = 0; row < stored->length; row++)
        if (culprits[row])
            add_fault(*batch, mended, stored, row, culprits[row]);
}
