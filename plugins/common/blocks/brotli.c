#include "blocks.h"

#include <brotli/decode.h>
#include <brotli/encode.h>

#define QUALITY 4

static size_t encode(WeirText data, char *out, size_t room)
{
    bool done = BrotliEncoderCompress(QUALITY, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC,
                                      data.size, (const uint8_t *)data.data, &room, (uint8_t *)out);
    return done ? room : 0;
}

static BlockOutcome decode(WeirText data, char *out, size_t *size)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    const uint8_t *from = (const uint8_t *)data.data;
    uint8_t *to = (uint8_t *)out;
    size_t room = *size;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state, &data.size, &from, &room, &to, NULL);
    BrotliDecoderDestroyInstance(state);
    *size -= room;
    if (result == BROTLI_DECODER_RESULT_SUCCESS)
        return BLOCK_DECODED;
    return result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT ? BLOCK_NEEDS_ROOM : BLOCK_DAMAGED;
}

const BlockCodec block_brotli = {"brotli", encode, decode};
