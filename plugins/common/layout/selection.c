#include "selection.h"

#include <glib.h>

void selection_set(Selection *selection, const WeirSchema *table, const WeirHints *hints)
{
    selection_clear(selection);
    selection->positions = g_new(size_t, table->count);
    g_autofree WeirField *fields = g_new(WeirField, table->count);
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (hints && !weir_hints_want(hints, table->fields[i].name))
            continue;
        fields[count] = table->fields[i];
        selection->positions[count++] = i;
    }
    selection->schema =
        count == table->count ? weir_schema_ref(table) : weir_schema_new(fields, count);
}

void selection_clear(Selection *selection)
{
    g_clear_pointer(&selection->schema, weir_schema_unref);
    g_clear_pointer(&selection->positions, g_free);
}
