#include "exec/row_spool.h"

#include "run/spool_store.h"

/* A batch is stored as its length, then each column as a Header and its three buffers. */
struct RowSpool {
    WeirSchema *schema;
    Spool bytes;
};

typedef struct {
    size_t validity, values, data;
} Header;

typedef struct {
    const RowSpool *spool;
    int64_t offset;
} SpoolReader;

RowSpool *row_spool_new(Run *run, const WeirSchema *schema)
{
    RowSpool *spool = g_new(RowSpool, 1);
    *spool = (RowSpool){weir_schema_ref(schema), {run->spools}};
    return spool;
}

void row_spool_free(RowSpool *spool)
{
    weir_schema_unref(spool->schema);
    spool_clear(&spool->bytes);
    g_free(spool);
}

bool row_spool_add(RowSpool *spool, const WeirBatch *batch, GError **error)
{
    g_auto(WeirBuffer) out = {0};
    weir_buffer_append(&out, &batch->length, sizeof batch->length);
    for (size_t i = 0; i < spool->schema->count; i++) {
        const WeirColumn *column =
            batch->columns[weir_schema_find(batch->schema, spool->schema->fields[i].name)];
        Header header = {column->validity ? (batch->length + 7) / 8 : 0,
                         (batch->length + weir_type_has_offsets(column->type)) *
                             weir_type_width(column->type),
                         column->data.size};
        weir_buffer_append(&out, &header, sizeof header);
        weir_buffer_append(&out, column->validity, header.validity);
        weir_buffer_append(&out, column->values, header.values);
        weir_buffer_append(&out, column->data.data, header.data);
    }
    return spool_append(&spool->bytes, out.data, out.size, error);
}

static bool take(SpoolReader *reader, void *data, size_t size, GError **error)
{
    reader->offset += (int64_t)size;
    return spool_read(&reader->spool->bytes, reader->offset - (int64_t)size, data, size, error);
}

static WeirStep read_batch(void *self, void *split G_GNUC_UNUSED, WeirBatch **out, GError **error)
{
    SpoolReader *reader = self;
    size_t length;
    if (reader->offset == reader->spool->bytes.size)
        return WEIR_DONE;
    if (!take(reader, &length, sizeof length, error))
        return WEIR_FAILED;
    WeirBatch *batch = *out = weir_batch_new_empty(reader->spool->schema, length);
    batch->length = length;
    for (size_t i = 0; i < batch->schema->count; i++) {
        WeirColumn *column = batch->columns[i];
        Header header;
        if (!take(reader, &header, sizeof header, error) ||
            (header.validity &&
             !take(reader, weir_column_validity(column), header.validity, error)) ||
            !take(reader, column->values, header.values, error) ||
            !take(reader, weir_buffer_reserve(&column->data, header.data), header.data, error))
            return WEIR_FAILED;
        column->length = length;
        column->data.size = header.data;
    }
    return WEIR_MORE;
}

static void *open_reader(const WeirSourceRequest *request, GError **error G_GNUC_UNUSED)
{
    SpoolReader reader = {*(RowSpool *const *)request->config};
    return g_memdup2(&reader, sizeof reader);
}

static const WeirSchema *reader_columns(void *self)
{
    return ((SpoolReader *)self)->spool->schema;
}

WeirTable *row_spool_table(RowSpool *spool, Run *run, const char *name)
{
    static const WeirSourceClass class = {sizeof class, .open = open_reader,
                                          .schema = reader_columns, .read = read_batch,
                                          .close = g_free};
    RowSpool **config = config_new(NULL, sizeof spool, NULL, NULL, NULL);
    *config = spool;
    return table_new_over(run_add_context(run, PARTY_OTHER, name, NULL), &class, config, name,
                          NULL);
}
