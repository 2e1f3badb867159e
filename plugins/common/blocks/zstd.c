#include "blocks.h"

#include <zstd.h>
#include <zstd_errors.h>

static size_t encode(WeirText data, char *out, size_t room)
{
    size_t size = ZSTD_compress(out, room, data.data, data.size, ZSTD_CLEVEL_DEFAULT);
    return ZSTD_isError(size) ? 0 : size;
}

static BlockOutcome decode(WeirText data, char *out, size_t *size)
{
    *size = ZSTD_decompress(out, *size, data.data, data.size);
    if (!ZSTD_isError(*size))
        return BLOCK_DECODED;
    return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? BLOCK_NEEDS_ROOM
                                                                   : BLOCK_DAMAGED;
}

const BlockCodec block_zstd = {"zstd", encode, decode};
