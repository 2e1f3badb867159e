/* The writer: each piece becomes a row group, or several where its values are very many. */
#include "../parquet.h"
#include "footer_writer.h"

/* Encoding takes up to 32 bytes for each value of one leaf, however small they are in a batch. */
#define MOST_VALUES ((size_t)1 << 19)

typedef struct {
    int compression;
    bool delta;
    int64_t row_group_size;
} Config;

static const WeirOption options[] = {
    {.name = "compression",
     .type = WEIR_OPTION_CHOICE,
     .offset = offsetof(Config, compression),
     .fallback = "snappy",
     .choices = "snappy|zstd|gzip|brotli|lz4|none|uncompressed",
     .help = "How the pages are compressed"},
    {.name = "delta_encoding",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(Config, delta),
     .fallback = "true",
     .help = "Use the delta encodings, which Spark reads from version 3.4 on"},
    {.name = "row_group_bytes",
     .type = WEIR_OPTION_SIZE,
     .offset = offsetof(Config, row_group_size),
     .fallback = "12MiB",
     .help = "Size of a row group before encoding; several are in memory at once"},
    {0},
};

static const Codec codec_choices[] = {CODEC_SNAPPY, CODEC_ZSTD, CODEC_GZIP, CODEC_BROTLI,
                                      CODEC_LZ4,    CODEC_NONE, CODEC_NONE};

typedef struct {
    WeirContext *context;
    const Config *config;
    Plan plan;
} Writer;

/* The batches of a row group, taken apart. */
typedef struct {
    GPtrArray *columns; /* WeirUnnested, batch by batch */
    int64_t rows;
    size_t values;       /* about as many as its longest leaf has */
    size_t nested_bytes; /* that taking them apart has added */
} Group;

static void *open_writer(const WeirSinkRequest *request, G_GNUC_UNUSED WeirError **error)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){request->context, request->config};
    plan_init(&writer->plan, request->schema);
    return writer;
}

static void close_writer(void *self)
{
    plan_clear(&((Writer *)self)->plan);
    g_free(self);
}

static size_t group_bytes(void *self)
{
    return (size_t)((Writer *)self)->config->row_group_size;
}

static void measure(const WeirUnnested *node, size_t *longest, size_t *bytes)
{
    *longest = MAX(*longest, node->column->length);
    for (size_t i = 0; node->children && i < node->field->child_count; i++) {
        *bytes += weir_column_bytes(node->children[i].column);
        measure(&node->children[i], longest, bytes);
    }
}

static bool add_batch(Group *group, const Plan *plan, const WeirBatch *batch, WeirError **error)
{
    size_t longest = 0;
    for (size_t i = 0; i < plan->field_count; i++) {
        WeirUnnested *column = weir_unnest(&plan->fields[i], batch->columns[i], error);
        if (!column)
            return false;
        g_ptr_array_add(group->columns, column);
        measure(column, &longest, &group->nested_bytes);
    }
    group->rows += (int64_t)batch->length;
    group->values += longest;
    return true;
}

static bool encode_leaf(ChunkWriter *chunk, const Plan *plan, const StoredLeaf *leaf,
                        const Group *group, WeirPiece *piece, WeirError **error)
{
    shreds_reset(&chunk->shreds);
    for (size_t i = leaf->route[0]; i < group->columns->len; i += plan->field_count)
        if (!shreds_add(&chunk->shreds, leaf, group->columns->pdata[i], error))
            return false;
    return chunk_write(chunk, leaf, piece, error);
}

static bool encode_group(const Writer *writer, const Group *group, WeirPiece *piece,
                         WeirError **error)
{
    const Plan *plan = &writer->plan;
    ChunkWriter chunk = {codec_choices[writer->config->compression], writer->config->delta};
    weir_buffer_append(&piece->notes, &group->rows, sizeof group->rows);
    bool encoded = true;
    for (size_t i = 0; encoded && i < plan->leaves->len; i++) {
        const StoredLeaf *leaf = plan_leaf(plan, i);
        encoded = encode_leaf(&chunk, plan, leaf, group, piece, error);
        if (!encoded)
            g_prefix_error(error, "column \"%s\": ", plan->fields[leaf->route[0]].name);
    }
    chunk_writer_clear(&chunk);
    return encoded;
}

static bool encode(void *self, WeirPiece *piece, WeirError **error)
{
    const Writer *writer = self;
    if (!writer->plan.field_count)
        return weir_fail(error, "Parquet cannot hold rows that have no columns");
    size_t room = group_bytes(self);
    for (size_t next = 0; next < piece->batch_count;) {
        g_autoptr(GPtrArray) columns =
            g_ptr_array_new_with_free_func((GDestroyNotify)weir_unnested_free);
        Group group = {columns};
        do {
            if (!add_batch(&group, &writer->plan, piece->batches[next++], error))
                return false;
        } while (next < piece->batch_count && group.values < MOST_VALUES &&
                 group.nested_bytes < room);
        if (group.rows && !encode_group(writer, &group, piece, error))
            return false;
    }
    return true;
}

static bool begin(void *self, WeirOutput *output, void **file, WeirError **error)
{
    const Writer *writer = self;
    *file = footer_writer_new(writer->context, &writer->plan,
                              codec_choices[writer->config->compression]);
    return weir_output_write(output, MARKER, MARKER_SIZE, error);
}

static bool append(G_GNUC_UNUSED void *self, void *file, WeirOutput *output, const WeirPiece *piece,
                   WeirError **error)
{
    return footer_writer_add(file, &piece->notes, weir_output_position(output), error) &&
           weir_output_write(output, piece->bytes.data, piece->bytes.size, error);
}

static bool finish(G_GNUC_UNUSED void *self, void *file, WeirOutput *output, WeirError **error)
{
    return footer_writer_finish(file, output, error);
}

static void free_file(G_GNUC_UNUSED void *self, void *file)
{
    footer_writer_free(file);
}

const WeirWriterClass parquet_writer = {
    .size = sizeof parquet_writer,
    .options = options,
    .config_size = sizeof(Config),
    .open = open_writer,
    .group_bytes = group_bytes,
    .encode = encode,
    .begin = begin,
    .append = append,
    .finish = finish,
    .free_file = free_file,
    .close = close_writer,
};
