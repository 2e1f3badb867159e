#include "blocks.h"

#include <glib.h>
#include <libdeflate.h>

#define LEVEL 4

typedef struct libdeflate_compressor Compressor;
typedef struct libdeflate_decompressor Decompressor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compressor, libdeflate_free_compressor)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decompressor, libdeflate_free_decompressor)

static size_t encode_with(size_t (*compress)(Compressor *, const void *, size_t, void *, size_t),
                          WeirText data, char *out, size_t room)
{
    g_autoptr(Compressor) compressor = libdeflate_alloc_compressor(LEVEL);
    return compressor ? compress(compressor, data.data, data.size, out, room) : 0;
}

static size_t encode_raw(WeirText data, char *out, size_t room)
{
    return encode_with(libdeflate_deflate_compress, data, out, room);
}

static size_t encode_zlib(WeirText data, char *out, size_t room)
{
    return encode_with(libdeflate_zlib_compress, data, out, room);
}

static size_t encode_gzip(WeirText data, char *out, size_t room)
{
    return encode_with(libdeflate_gzip_compress, data, out, room);
}

static BlockOutcome outcome_of(enum libdeflate_result result)
{
    if (result == LIBDEFLATE_SUCCESS)
        return BLOCK_DECODED;
    return result == LIBDEFLATE_INSUFFICIENT_SPACE ? BLOCK_NEEDS_ROOM : BLOCK_DAMAGED;
}

static BlockOutcome decode_raw(WeirText data, char *out, size_t *size)
{
    g_autoptr(Decompressor) state = libdeflate_alloc_decompressor();
    return outcome_of(libdeflate_deflate_decompress(state, data.data, data.size, out, *size, size));
}

static BlockOutcome decode_zlib(WeirText data, char *out, size_t *size)
{
    g_autoptr(Decompressor) state = libdeflate_alloc_decompressor();
    return outcome_of(libdeflate_zlib_decompress(state, data.data, data.size, out, *size, size));
}

static BlockOutcome decode_gzip(WeirText data, char *out, size_t *size)
{
    g_autoptr(Decompressor) state = libdeflate_alloc_decompressor();
    size_t filled = 0;
    while (data.size) {
        size_t taken;
        size_t given;
        BlockOutcome outcome = outcome_of(libdeflate_gzip_decompress_ex(
            state, data.data, data.size, out + filled, *size - filled, &taken, &given));
        if (outcome != BLOCK_DECODED)
            return outcome;
        data = (WeirText){data.data + taken, data.size - taken};
        filled += given;
    }
    *size = filled;
    return BLOCK_DECODED;
}

const BlockCodec block_deflate = {"deflate", encode_raw, decode_raw};
const BlockCodec block_zlib = {"zlib", encode_zlib, decode_zlib};
const BlockCodec block_gzip = {"gzip", encode_gzip, decode_gzip};
