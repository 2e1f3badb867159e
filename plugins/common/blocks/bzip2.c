#include "blocks.h"

#include <bzlib.h>

#define LEVEL 9

static size_t encode(WeirText data, char *out, size_t room)
{
    unsigned size = (unsigned)room;
    int result =
        BZ2_bzBuffToBuffCompress(out, &size, (char *)data.data, (unsigned)data.size, LEVEL, 0, 0);
    return result == BZ_OK ? size : 0;
}

static BlockOutcome decode(WeirText data, char *out, size_t *size)
{
    unsigned given = (unsigned)*size;
    int result =
        BZ2_bzBuffToBuffDecompress(out, &given, (char *)data.data, (unsigned)data.size, 0, 0);
    *size = given;
    if (result == BZ_OK)
        return BLOCK_DECODED;
    return result == BZ_OUTBUFF_FULL ? BLOCK_NEEDS_ROOM : BLOCK_DAMAGED;
}

const BlockCodec block_bzip2 = {"bzip2", encode, decode};
