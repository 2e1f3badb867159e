/* The writer: each piece becomes a row group, or several where its values are very many. */
#include "../parquet.h"
#include "footer_writer.h"

/* Encoding takes up to 32 bytes for each value of one leaf, however small they are in a batch. */
#define MOST_VALUES ((size_t)1 << 19)
/* Several groups are in memory at once. Wide tables get what is left to spare, since they have few
 * rows in a group to share the cost of each dictionary. */
#define GROUP_BYTES ((size_t)12 << 20)
#define WIDE_GROUP_BYTES ((size_t)18 << 20)
#define MANY_COLUMNS 32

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
     .help = "Use the delta encodings: smaller and quicker, but not for Spark before 3.4"},
    {.name = "row_group_bytes",
     .type = WEIR_OPTION_SIZE,
     .offset = offsetof(Config, row_group_size),
     .help = "Size of a row group before encoding (default: 12MiB, or 18MiB for many columns)"},
    {0},
};

static const Codec codec_choices[] = {CODEC_SNAPPY, CODEC_ZSTD, CODEC_GZIP, CODEC_BROTLI,
                                      CODEC_LZ4,    CODEC_NONE, CODEC_NONE};

typedef struct {
    WeirContext *context;
    const Config *config;
    Plan plan;
} Writer;

typedef struct {
    WeirBatch *const *batches;
    size_t batch_count;
    GPtrArray *nested; /* for each batch and field, a WeirUnnested or, if it has no shape, NULL */
    int64_t rows;
    size_t values;       /* about as many as its longest leaf has */
    size_t nested_bytes; /* that taking nested values apart has added */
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
    const Writer *writer = self;
    if (writer->config->row_group_size > 0)
        return (size_t)writer->config->row_group_size;
    return writer->plan.field_count < MANY_COLUMNS ? GROUP_BYTES : WIDE_GROUP_BYTES;
}

static void measure(const WeirUnnested *node, size_t *longest, size_t *bytes)
{
    *longest = MAX(*longest, node->column->length);
    for (size_t i = 0; node->children && i < node->field->child_count; i++) {
        *bytes += weir_column_bytes(node->children[i].column);
        measure(&node->children[i], longest, bytes);
    }
}

static bool add_batch(Group *group, const Plan *plan, WeirError **error)
{
    const WeirBatch *batch = group->batches[group->batch_count++];
    size_t longest = batch->length;
    size_t first = group->nested->len;
    g_ptr_array_set_size(group->nested, (gint)(first + plan->field_count));
    for (size_t i = 0; i < plan->field_count; i++) {
        if (!weir_field_has_shape(&plan->fields[i]))
            continue;
        WeirUnnested *column = weir_unnest(&plan->fields[i], batch->columns[i], error);
        if (!column)
            return false;
        group->nested->pdata[first + i] = column;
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
    size_t field = leaf->route[0];
    for (size_t i = 0; i < group->batch_count; i++) {
        WeirUnnested flat = {leaf->field, group->batches[i]->columns[field]};
        const WeirUnnested *column =
            leaf->route_length == 1 ? &flat : group->nested->pdata[i * plan->field_count + field];
        if (!shreds_add(&chunk->shreds, leaf, column, error))
            return false;
    }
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
        g_autoptr(GPtrArray) nested =
            g_ptr_array_new_with_free_func((GDestroyNotify)weir_unnested_free);
        Group group = {piece->batches + next, .nested = nested};
        do {
            if (!add_batch(&group, &writer->plan, error))
                return false;
        } while (++next < piece->batch_count && group.values < MOST_VALUES &&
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
