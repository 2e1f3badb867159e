#include "blocks.h"

#include <lzma.h>

#define PRESET 1
/* Twice what the highest preset needs. */
#define MEMORY_LIMIT (130u << 20)

static size_t encode(WeirText data, char *out, size_t room)
{
    size_t size = 0;
    lzma_ret result =
        lzma_easy_buffer_encode(PRESET, LZMA_CHECK_CRC64, NULL, (const uint8_t *)data.data,
                                data.size, (uint8_t *)out, &size, room);
    return result == LZMA_OK ? size : 0;
}

static BlockOutcome decode(WeirText data, char *out, size_t *size)
{
    uint64_t limit = MEMORY_LIMIT;
    size_t taken = 0;
    size_t given = 0;
    lzma_ret result =
        lzma_stream_buffer_decode(&limit, LZMA_CONCATENATED, NULL, (const uint8_t *)data.data,
                                  &taken, data.size, (uint8_t *)out, &given, *size);
    *size = given;
    if (result == LZMA_OK)
        return BLOCK_DECODED;
    return result == LZMA_BUF_ERROR ? BLOCK_NEEDS_ROOM : BLOCK_DAMAGED;
}

const BlockCodec block_xz = {"xz", encode, decode};
