#include "avro.h"
#include "blocks/blocks.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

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

struct AvroInflater {
    ZSTD_DCtx *zstd; /* or NULL for deflate */
    struct inflate_state deflate;
};

AvroInflater *avro_inflater_new(AvroCodec codec)
{
    if (codec != AVRO_DEFLATE && codec != AVRO_ZSTD)
        return NULL;
    AvroInflater *inflater = g_new0(AvroInflater, 1);
    if (codec == AVRO_ZSTD)
        inflater->zstd = ZSTD_createDCtx();
    else
        isal_inflate_init(&inflater->deflate);
    return inflater;
}

bool avro_inflate(AvroInflater *inflater, WeirText *in, WeirBuffer *out, size_t room, bool *ended)
{
    ZSTD_inBuffer source = {in->data, in->size, 0};
    ZSTD_outBuffer target = {weir_buffer_reserve(out, room), room, 0};
    bool sound;
    if (inflater->zstd) {
        size_t hint = ZSTD_decompressStream(inflater->zstd, &target, &source);
        sound = !ZSTD_isError(hint);
        *ended = !hint;
    } else {
        struct inflate_state *state = &inflater->deflate;
        state->next_in = (uint8_t *)in->data;
        state->avail_in = (uint32_t)in->size;
        state->next_out = target.dst;
        state->avail_out = (uint32_t)room;
        sound = state->block_state == ISAL_BLOCK_FINISH || isal_inflate(state) >= 0;
        *ended = state->block_state == ISAL_BLOCK_FINISH;
        /* Some writers leave part of zlib's checksum after the end. */
        source.pos = *ended ? in->size : in->size - state->avail_in;
        target.pos = room - state->avail_out;
    }
    *in = (WeirText){in->data + source.pos, in->size - source.pos};
    out->size += target.pos;
    return sound;
}

void avro_inflater_free(AvroInflater *inflater)
{
    if (inflater)
        ZSTD_freeDCtx(inflater->zstd);
    g_free(inflater);
}
