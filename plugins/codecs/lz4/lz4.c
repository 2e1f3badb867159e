#include "../flow.h"

#include <lz4frame.h>

static void *open_decoder(WeirError **error)
{
    LZ4F_dctx *decoder = NULL;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION)))
        weir_fail(error, "could not start an lz4 decoder");
    return decoder;
}

static bool decode(void *decoder, WeirFlow *flow, WeirError **error)
{
    while (!flow->complete || flow->in_size) {
        size_t taken = flow->in_size, given = flow->out_size;
        size_t expected = LZ4F_decompress(decoder, flow->out, &given, flow->in, &taken, NULL);
        if (LZ4F_isError(expected))
            return weir_fail(error, "the lz4 data is damaged (%s)", LZ4F_getErrorName(expected));
        flow_advance(flow, taken, given);
        flow->complete = expected == 0;
        if (!flow->complete)
            break;
    }
    return true;
}

static void close_decoder(void *decoder)
{
    LZ4F_freeDecompressionContext(decoder);
}

static bool compress(WeirText data, WeirBuffer *out, WeirError **error)
{
    LZ4F_preferences_t preferences = {.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled};
    size_t room = LZ4F_compressFrameBound(data.size, &preferences);
    size_t size = LZ4F_compressFrame(weir_buffer_reserve(out, room), room, data.data, data.size,
                                     &preferences);
    if (LZ4F_isError(size))
        return weir_fail(error, "could not compress with lz4 (%s)", LZ4F_getErrorName(size));
    out->size += size;
    return true;
}

static const WeirCodecClass codec = {sizeof codec, open_decoder, decode, close_decoder, compress};

static const WeirPlugin lz4 = {
    .size = sizeof lz4,
    .name = "lz4",
    .summary = "LZ4 frames",
    .suffixes = "lz4",
    .magic = "04224d18",
    .media_types = "application/x-lz4",
    .codec = &codec,
};

WEIR_MODULE(&lz4)
