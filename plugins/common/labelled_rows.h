/* For writers that put a label before each value, and spell NULL as null: JSON and YAML. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

/* `labels` has a text for each column. `spell` gives a column's values as they are written. */
static inline void labelled_rows_append(WeirBuffer *out, const WeirBatch *batch,
                                        const WeirColumn *labels,
                                        WeirColumn *(*spell)(const WeirField *, const WeirColumn *),
                                        const char *row_end)
{
    size_t count = labels->length;
    g_autofree WeirRowPart *parts = g_new(WeirRowPart, count);
    g_autoptr(GPtrArray) values = g_ptr_array_new_full(count, (GDestroyNotify)weir_column_unref);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(values, spell(&batch->schema->fields[i], batch->columns[i]));
        parts[i] = (WeirRowPart){weir_column_text(labels, i), values->pdata[i], {"null", 4}};
    }
    weir_rows_join(out, parts, count, batch->length, (WeirText){row_end, strlen(row_end)});
}
