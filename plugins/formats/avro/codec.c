#include "avro.h"
#include "blocks/blocks.h"

#include <libdeflate.h>
#include <string.h>

#define CHECKSUM_SIZE 4

static const struct {
    const char *name;
    const BlockCodec *blocks;
} codecs[AVRO_CODEC_COUNT] = {
    {"null", NULL},
    {"deflate", &block_deflate},
    {"snappy", &block_snappy},
    {"zstandard", &block_zstd},
    {"bzip2", &block_bzip2},
    {"xz", &block_xz},
};

const char *avro_codec_name(AvroCodec codec)
{
    return codecs[codec].name;
}

/* A snappy block ends with this sum of what it holds. */
static uint32_t checksum(const char *data, size_t size)
{
    return GUINT32_TO_BE(libdeflate_crc32(0, data, size));
}

bool avro_compress(AvroCodec codec, WeirText rows, WeirBuffer *out, WeirError **error)
{
    if (!block_compress(codecs[codec].blocks, rows, out, error))
        return false;
    if (codec == AVRO_SNAPPY)
        weir_buffer_append(out, &(uint32_t){checksum(rows.data, rows.size)}, CHECKSUM_SIZE);
    return true;
}

bool avro_decompress(AvroCodec codec, WeirText block, WeirBuffer *out, WeirError **error)
{
    size_t start = out->size;
    if (codec == AVRO_SNAPPY)
        block.size -= MIN(block.size, CHECKSUM_SIZE);
    if (!block_decompress_up_to(codecs[codec].blocks, block, BLOCK_MAX_SIZE, out, error))
        return false;
    if (codec != AVRO_SNAPPY)
        return true;
    uint32_t sum = checksum(out->data + start, out->size - start);
    return memcmp(&sum, block.data + block.size, CHECKSUM_SIZE) == 0 ||
           weir_fail(error, "a snappy block is damaged: its checksum is wrong");
}
