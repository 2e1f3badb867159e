/* Each piece becomes one block. */
#include "avro.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_BYTES ((size_t)64 << 10)

typedef struct {
    int compression;
} Config;

static const WeirOption options[] = {
    {.name = "compression",
     .type = WEIR_OPTION_CHOICE,
     .offset = offsetof(Config, compression),
     .fallback = "none",
     .choices = "none|deflate|snappy|zstd|bzip2|xz",
     .help = "Codec for the blocks"},
    {0},
};

typedef struct {
    AvroCodec codec;
    char *schema;
    uint32_t sync[AVRO_SYNC_SIZE / sizeof(uint32_t)];
} Writer;

static void *open_writer(const WeirSinkRequest *request, WeirError **error G_GNUC_UNUSED)
{
    const Config *config = request->config;
    Writer *writer = g_new(Writer, 1);
    writer->codec = (AvroCodec)config->compression;
    writer->schema = avro_spell_schema(request->context, request->schema);
    for (size_t i = 0; i < G_N_ELEMENTS(writer->sync); i++)
        writer->sync[i] = g_random_int();
    return writer;
}

static size_t group_bytes(void *self G_GNUC_UNUSED)
{
    return BLOCK_BYTES;
}

static void append_sized(WeirBuffer *out, const char *data, size_t size)
{
    varint_append_signed(out, (int64_t)size);
    weir_buffer_append(out, data, size);
}

static bool encode(void *self, WeirPiece *piece, WeirError **error)
{
    const Writer *writer = self;
    g_auto(WeirBuffer) rows = {0};
    g_auto(WeirBuffer) compressed = {0};
    size_t count = 0;
    for (size_t i = 0; i < piece->batch_count; i++) {
        if (!avro_encode_rows(piece->batches[i], &rows, error))
            return false;
        count += piece->batches[i]->length;
    }
    const WeirBuffer *block = writer->codec == AVRO_UNCOMPRESSED ? &rows : &compressed;
    if (block == &compressed &&
        !avro_compress(writer->codec, (WeirText){rows.data, rows.size}, &compressed, error))
        return false;
    weir_buffer_reserve(&piece->bytes,
                        (size_t)2 * VARINT_MAX_SIZE + block->size + sizeof writer->sync);
    varint_append_signed(&piece->bytes, (int64_t)count);
    append_sized(&piece->bytes, block->data, block->size);
    weir_buffer_append(&piece->bytes, writer->sync, sizeof writer->sync);
    return true;
}

static bool begin(void *self, WeirOutput *output, void **file G_GNUC_UNUSED, WeirError **error)
{
    const Writer *writer = self;
    const char *const properties[] = {AVRO_SCHEMA_KEY, writer->schema, AVRO_CODEC_KEY,
                                      avro_codec_name(writer->codec)};
    g_auto(WeirBuffer) header = {0};
    weir_buffer_append_string(&header, AVRO_MAGIC);
    varint_append_signed(&header, G_N_ELEMENTS(properties) / 2);
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        append_sized(&header, properties[i], strlen(properties[i]));
    varint_append_signed(&header, 0);
    weir_buffer_append(&header, writer->sync, sizeof writer->sync);
    return weir_output_write(output, header.data, header.size, error);
}

static void close_writer(void *self)
{
    Writer *writer = self;
    free(writer->schema);
    g_free(writer);
}

const WeirWriterClass avro_writer = {
    .size = sizeof avro_writer,
    .options = options,
    .config_size = sizeof(Config),
    .open = open_writer,
    .group_bytes = group_bytes,
    .encode = encode,
    .begin = begin,
    .close = close_writer,
};
