#include "table/partitions.h"

#include "table/reader.h"
#include <string.h>

#define NULL_VALUE "__HIVE_DEFAULT_PARTITION__"

static char *unescape(const char *start, const char *end)
{
    char *text = g_uri_unescape_segment(start, end, NULL);
    g_autofree char *raw = text ? text : g_strndup(start, (size_t)(end - start));
    return g_utf8_make_valid(raw, -1);
}

static void add_value(GPtrArray *keys, GPtrArray *columns, size_t row, const char *key,
                      const char *value)
{
    guint index;
    if (!g_ptr_array_find_with_equal_func(keys, key, g_str_equal, &index)) {
        index = keys->len;
        g_ptr_array_add(keys, g_strdup(key));
        g_ptr_array_add(columns, weir_column_new(WEIR_CELLS, 16));
    }
    WeirColumn *column = columns->pdata[index];
    column->length = MIN(column->length, row);
    while (column->length < row)
        weir_column_append_cell(column, WEIR_CELL_NULL, "", 0);
    WeirCellKind kind = value ? WEIR_CELL_QUOTED : WEIR_CELL_NULL;
    weir_column_append_cell(column, kind, value ? value : "", value ? strlen(value) : 0);
}

WeirBatch *partitions_of(const GArray *entries)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (size_t row = 0; row < entries->len; row++) {
        const char *folder = g_array_index(entries, WeirEntry, row).url;
        for (const char *end; (end = strchr(folder, '/')); folder = end + 1) {
            const char *equals = memchr(folder, '=', (size_t)(end - folder));
            if (!equals || equals == folder)
                continue;
            g_autofree char *key = unescape(folder, equals);
            g_autofree char *value =
                g_str_has_prefix(equals + 1, NULL_VALUE "/") ? NULL : unescape(equals + 1, end);
            add_value(keys, columns, row, key, value);
        }
    }
    if (!keys->len)
        return NULL;
    g_autofree WeirField *fields = g_new(WeirField, keys->len);
    for (size_t i = 0; i < keys->len; i++)
        fields[i] = (WeirField){.name = keys->pdata[i], .type = WEIR_CELLS};
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, keys->len);
    WeirBatch *batch = weir_batch_new(schema, entries->len);
    for (size_t i = 0; i < keys->len; i++) {
        batch->columns[i] = columns->pdata[i];
        while (batch->columns[i]->length < entries->len)
            weir_column_append_cell(batch->columns[i], WEIR_CELL_NULL, "", 0);
    }
    return batch;
}

static WeirColumn *repeat_cell(const WeirColumn *from, size_t row, size_t length)
{
    WeirCell cell = ((const WeirCell *)from->values)[row];
    WeirText text = weir_cell_text(from, cell);
    WeirColumn *column = weir_column_new(WEIR_CELLS, length);
    weir_buffer_append(&column->data, text.data, text.size);
    for (column->length = 0; column->length < length; column->length++)
        ((WeirCell *)column->values)[column->length] =
            weir_cell(weir_cell_kind(cell), 0, text.size);
    return column;
}

WeirBatch *partitions_attach(const WeirBatch *batch, const WeirBatch *partitions, size_t row)
{
    size_t count = batch->schema->count;
    g_autofree WeirField *fields = g_new(WeirField, count + partitions->schema->count);
    g_autofree WeirColumn **columns = g_new(WeirColumn *, count + partitions->schema->count);
    for (size_t i = 0; i < count; i++) {
        fields[i] = batch->schema->fields[i];
        columns[i] = weir_column_ref(batch->columns[i]);
    }
    for (size_t i = 0; i < partitions->schema->count; i++) {
        if (weir_schema_find(batch->schema, partitions->schema->fields[i].name) >= 0)
            continue;
        fields[count] = partitions->schema->fields[i];
        columns[count++] = repeat_cell(partitions->columns[i], row, batch->length);
    }
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, count);
    WeirBatch *wider = weir_batch_new_like(schema, batch);
    for (size_t i = 0; i < count; i++)
        wider->columns[i] = columns[i];
    batch_carry_faults(wider, batch);
    return wider;
}

static void append_escaped(WeirBuffer *path, WeirText text)
{
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (g_ascii_isalnum(byte) || byte & 0x80 || (byte && strchr("-_. ", byte)))
            weir_buffer_append(path, &byte, 1);
        else
            weir_buffer_printf(path, "%%%02X", (uint8_t)byte);
    }
}

void partitions_append_folder(WeirBuffer *path, const char *key, const WeirText *value)
{
    if (*key == '.') {
        weir_buffer_append_string(path, "%2E");
        key++;
    }
    append_escaped(path, (WeirText){key, strlen(key)});
    weir_buffer_append_string(path, "=");
    if (!value)
        weir_buffer_append_string(path, NULL_VALUE);
    else if (value->size == strlen(NULL_VALUE) && !memcmp(value->data, NULL_VALUE, value->size))
        weir_buffer_printf(path, "%%5F%s", &NULL_VALUE[1]);
    else
        append_escaped(path, *value);
    weir_buffer_append_string(path, "/");
}
