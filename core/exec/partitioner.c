#include "exec/partitioner.h"

#include "table/partitions.h"
#include "table/reader.h"

/* Batches with many partitions give a few rows to each, which are gathered up to this size. */
enum { SMALL_BATCH = 1024 };

struct Partitioner {
    const WeirSchema *whole;
    WeirSchema *kept;
    GArray *keys, *others; /* positions in the whole schema */
};

void partitioner_free(Partitioner *partitioner)
{
    if (!partitioner)
        return;
    weir_schema_unref(partitioner->kept);
    g_array_unref(partitioner->keys);
    g_array_unref(partitioner->others);
    g_free(partitioner);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Partitioner, partitioner_free)

Partitioner *partitioner_new(const WeirSchema *schema, const char *const *keys, GError **error)
{
    g_autoptr(Partitioner) partitioner = g_new0(Partitioner, 1);
    partitioner->whole = schema;
    partitioner->keys = g_array_new(FALSE, FALSE, sizeof(size_t));
    partitioner->others = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (const char *const *key = keys; key && *key; key++) {
        ptrdiff_t index = schema_require(schema, *key, "partition_by", error);
        if (index < 0)
            return NULL;
        g_array_append_val(partitioner->keys, index);
    }
    g_autofree WeirField *fields = g_new(WeirField, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++) {
        if (keys && g_strv_contains(keys, schema->fields[i].name))
            continue;
        fields[partitioner->others->len] = schema->fields[i];
        g_array_append_val(partitioner->others, i);
    }
    if (keys && !partitioner->others->len) {
        weir_fail(error, "partition_by names every column, which leaves none for the files");
        return NULL;
    }
    partitioner->kept = weir_schema_new(fields, partitioner->others->len);
    return g_steal_pointer(&partitioner);
}

const WeirSchema *partitioner_schema(const Partitioner *partitioner)
{
    return partitioner->kept;
}

static void partition_free(void *data)
{
    Partition *partition = data;
    g_free(partition->folder);
    g_ptr_array_unref(partition->batches);
    g_free(partition);
}

static const char *folder_of(const Partitioner *partitioner, const WeirBatch *batch, size_t row,
                             WeirBuffer *path, WeirBuffer *value)
{
    path->size = 0;
    for (size_t i = 0; i < partitioner->keys->len; i++) {
        size_t index = g_array_index(partitioner->keys, size_t, i);
        const WeirField *field = &partitioner->whole->fields[index];
        bool is_null = weir_column_is_null(batch->columns[index], row);
        value->size = 0;
        if (!is_null)
            weir_text_append_value(value, field, batch->columns[index], row);
        partitions_append_folder(path, field->name,
                                 is_null ? NULL : &(WeirText){value->data, value->size});
    }
    return weir_buffer_string(path);
}

static void add_rows(Partition *partition, const WeirBatch *batch, const GArray *rows)
{
    GPtrArray *batches = partition->batches;
    WeirBatch *taken = rows->len == batch->length
                           ? weir_batch_ref(batch)
                           : weir_batch_take(batch, (const uint32_t *)rows->data, rows->len);
    WeirBatch *last = partition->gathering;
    if (rows->len >= SMALL_BATCH / 16 || taken == batch) {
        partition->gathering = NULL;
        g_ptr_array_add(batches, taken);
        return;
    }
    if (!last || last->length >= SMALL_BATCH)
        g_ptr_array_add(batches,
                        last = partition->gathering = weir_batch_new_empty(batch->schema, 0));
    for (size_t i = 0; i < batch->schema->count; i++)
        weir_column_append_rows(last->columns[i], taken->columns[i], 0, taken->length);
    last->length += taken->length;
    weir_batch_unref(taken);
}

static void split_batch(const Partitioner *partitioner, const WeirBatch *batch,
                        GPtrArray *partitions, GHashTable *by_folder)
{
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_auto(WeirBuffer) path = {0};
    g_auto(WeirBuffer) value = {0};
    for (uint32_t row = 0; row < batch->length; row++) {
        const char *folder = folder_of(partitioner, batch, row, &path, &value);
        Partition *partition = g_hash_table_lookup(by_folder, folder);
        if (!partition) {
            partition = g_new0(Partition, 1);
            partition->folder = g_strdup(folder);
            partition->batches = g_ptr_array_new_with_free_func((GDestroyNotify)weir_batch_unref);
            g_ptr_array_add(partitions, partition);
            g_hash_table_insert(by_folder, partition->folder, partition);
        }
        GArray *own = g_hash_table_lookup(rows, partition);
        if (!own)
            g_hash_table_insert(rows, partition, own = g_array_new(FALSE, FALSE, sizeof row));
        g_array_append_val(own, row);
    }
    g_autoptr(WeirBatch) narrow = weir_batch_new_like(partitioner->kept, batch);
    for (size_t i = 0; i < partitioner->others->len; i++)
        narrow->columns[i] =
            weir_column_ref(batch->columns[g_array_index(partitioner->others, size_t, i)]);
    GHashTableIter each;
    void *partition, *own;
    g_hash_table_iter_init(&each, rows);
    while (g_hash_table_iter_next(&each, &partition, &own))
        add_rows(partition, narrow, own);
}

GPtrArray *partitioner_split(const Partitioner *partitioner, WeirBatch *const *batches,
                             size_t count)
{
    GPtrArray *partitions = g_ptr_array_new_with_free_func(partition_free);
    g_autoptr(GHashTable) by_folder = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++)
        split_batch(partitioner, batches[i], partitions, by_folder);
    return partitions;
}
