#include "blocks.h"

#include <glib.h>
#include <lz4.h>
#include <lz4frame.h>

/* Each further byte of a match's length adds at most this much. */
#define MOST_EXPANSION 255

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LZ4F_dctx, LZ4F_freeDecompressionContext)

static size_t encode_block(WeirText data, char *out, size_t room)
{
    return (size_t)LZ4_compress_default(data.data, out, (int)data.size, (int)MIN(room, G_MAXINT));
}

/* The library does not tell damage from a lack of room. */
static BlockOutcome decode_block(WeirText data, char *out, size_t *size)
{
    int given = LZ4_decompress_safe(data.data, out, (int)data.size, (int)*size);
    if (given < 0)
        return *size / MOST_EXPANSION > data.size ? BLOCK_DAMAGED : BLOCK_NEEDS_ROOM;
    *size = (size_t)given;
    return BLOCK_DECODED;
}

static size_t encode_frame(WeirText data, char *out, size_t room)
{
    size_t size = LZ4F_compressFrame(out, room, data.data, data.size, NULL);
    return LZ4F_isError(size) ? 0 : size;
}

static BlockOutcome decode_frames(WeirText data, char *out, size_t *size)
{
    g_autoptr(LZ4F_dctx) state = NULL;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&state, LZ4F_VERSION)))
        return BLOCK_DAMAGED;
    size_t filled = 0;
    size_t expected;
    do {
        size_t taken = data.size;
        size_t given = *size - filled;
        expected = LZ4F_decompress(state, out + filled, &given, data.data, &taken, NULL);
        if (LZ4F_isError(expected))
            return BLOCK_DAMAGED;
        if (!taken && !given)
            return filled == *size ? BLOCK_NEEDS_ROOM : BLOCK_DAMAGED;
        data = (WeirText){data.data + taken, data.size - taken};
        filled += given;
    } while (expected || data.size);
    *size = filled;
    return BLOCK_DECODED;
}

const BlockCodec block_lz4 = {"lz4", encode_block, decode_block};
const BlockCodec block_lz4_frame = {"lz4", encode_frame, decode_frames};
