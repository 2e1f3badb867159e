/* Each piece becomes one record batch. A file also lists them all in its footer. */
#include "arrow.h"

#include <string.h>

/* Readers work a record batch at a time, so the small batches that a filter leaves are joined. */
#define RECORD_BATCH_BYTES ((size_t)256 << 10)
#define MAGIC_PADDED_SIZE 8

typedef struct {
    int compression;
} Config;

static const WeirOption options[] = {
    {.name = "compression",
     .type = WEIR_OPTION_CHOICE,
     .offset = offsetof(Config, compression),
     .fallback = "none",
     .choices = "none|lz4|zstd",
     .help = "Codec for the buffers of each record batch"},
    {0},
};

typedef struct {
    const WeirSchema *schema;
    IpcCompression compression;
} Writer;

static void *open_writer(const WeirSinkRequest *request, WeirError **error G_GNUC_UNUSED)
{
    const Config *config = request->config;
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){request->schema, (IpcCompression)config->compression};
    return writer;
}

static size_t group_bytes(void *self G_GNUC_UNUSED)
{
    return RECORD_BATCH_BYTES;
}

static WeirBatch *join_batches(const WeirPiece *piece)
{
    if (piece->batch_count == 1)
        return weir_batch_ref(piece->batches[0]);
    size_t length = 0;
    for (size_t i = 0; i < piece->batch_count; i++)
        length += piece->batches[i]->length;
    WeirBatch *joined = weir_batch_new_empty(piece->batches[0]->schema, length);
    for (size_t column = 0; column < joined->schema->count; column++) {
        for (size_t i = 0; i < piece->batch_count; i++)
            weir_column_append_rows(joined->columns[column], piece->batches[i]->columns[column], 0,
                                    piece->batches[i]->length);
    }
    joined->length = length;
    return joined;
}

static bool encode(void *self, WeirPiece *piece, WeirError **error)
{
    const Writer *writer = self;
    g_autoptr(WeirBatch) batch = join_batches(piece);
    IpcBlock block = {0};
    bool encoded = ipc_append_batch(&piece->bytes, batch, writer->compression, &block, error);
    weir_buffer_append(&piece->notes, &block, sizeof block);
    return encoded;
}

static bool begin_stream(void *self, WeirOutput *output, void **file G_GNUC_UNUSED,
                         WeirError **error)
{
    const Writer *writer = self;
    g_auto(WeirBuffer) bytes = {0};
    ipc_append_schema(&bytes, writer->schema);
    return weir_output_write(output, bytes.data, bytes.size, error);
}

static bool finish_stream(void *self G_GNUC_UNUSED, void *file G_GNUC_UNUSED, WeirOutput *output,
                          WeirError **error)
{
    g_auto(WeirBuffer) bytes = {0};
    ipc_append_end(&bytes);
    return weir_output_write(output, bytes.data, bytes.size, error);
}

static bool begin_file(void *self, WeirOutput *output, void **blocks, WeirError **error)
{
    static const char magic[MAGIC_PADDED_SIZE] = IPC_FILE_MAGIC;
    *blocks = g_array_new(FALSE, FALSE, sizeof(IpcBlock));
    return weir_output_write(output, magic, sizeof magic, error) &&
           begin_stream(self, output, NULL, error);
}

static bool append_to_file(void *self G_GNUC_UNUSED, void *blocks, WeirOutput *output,
                           const WeirPiece *piece, WeirError **error)
{
    IpcBlock block;
    memcpy(&block, piece->notes.data, sizeof block);
    block.offset = weir_output_position(output);
    g_array_append_val(blocks, block);
    return weir_output_write(output, piece->bytes.data, piece->bytes.size, error);
}

static bool finish_file(void *self, void *file, WeirOutput *output, WeirError **error)
{
    const Writer *writer = self;
    const GArray *blocks = file;
    g_auto(WeirBuffer) bytes = {0};
    ipc_append_end(&bytes);
    ipc_append_footer(&bytes, writer->schema, (const IpcBlock *)blocks->data, blocks->len);
    return weir_output_write(output, bytes.data, bytes.size, error);
}

static void free_file(void *self G_GNUC_UNUSED, void *blocks)
{
    g_array_unref(blocks);
}

const WeirWriterClass arrow_file_writer = {
    .size = sizeof arrow_file_writer,
    .options = options,
    .config_size = sizeof(Config),
    .open = open_writer,
    .group_bytes = group_bytes,
    .encode = encode,
    .begin = begin_file,
    .append = append_to_file,
    .finish = finish_file,
    .free_file = free_file,
    .close = g_free,
};

const WeirWriterClass arrow_stream_writer = {
    .size = sizeof arrow_stream_writer,
    .options = options,
    .config_size = sizeof(Config),
    .open = open_writer,
    .group_bytes = group_bytes,
    .encode = encode,
    .begin = begin_stream,
    .finish = finish_stream,
    .close = g_free,
};
