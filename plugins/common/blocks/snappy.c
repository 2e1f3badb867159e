#include "blocks.h"

#include <snappy-c.h>

/* The longest copy is 64 bytes, and takes 3 to write. */
#define MOST_EXPANSION 22

static size_t encode(WeirText data, char *out, size_t room)
{
    return snappy_compress(data.data, data.size, out, &room) == SNAPPY_OK ? room : 0;
}

static BlockOutcome decode(WeirText data, char *out, size_t *size)
{
    size_t declared;
    if (snappy_uncompressed_length(data.data, data.size, &declared) != SNAPPY_OK ||
        declared / MOST_EXPANSION > data.size)
        return BLOCK_DAMAGED;
    if (declared > *size)
        return BLOCK_NEEDS_ROOM;
    return snappy_uncompress(data.data, data.size, out, size) == SNAPPY_OK ? BLOCK_DECODED
                                                                           : BLOCK_DAMAGED;
}

const BlockCodec block_snappy = {"snappy", encode, decode};
