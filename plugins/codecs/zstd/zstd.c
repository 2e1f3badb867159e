#include "../flow.h"

#include <zstd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

static void *open_decoder(WeirError **error)
{
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    if (!decoder)
        weir_fail(error, "could not start a zstd decoder");
    return decoder;
}

static bool decode(void *decoder, WeirFlow *flow, WeirError **error)
{
    if (flow->complete && !flow->in_size)
        return true;
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    do {
        size_t expected = ZSTD_decompressStream(decoder, &out, &in);
        if (ZSTD_isError(expected))
            return weir_fail(error, "cannot read the zstd data: %s", ZSTD_getErrorName(expected));
        flow->complete = expected == 0;
    } while (in.pos < in.size && out.pos < out.size);
    flow_advance(flow, in.pos, out.pos);
    return true;
}

static void close_decoder(void *decoder)
{
    ZSTD_freeDCtx(decoder);
}

static bool compress(WeirText data, WeirBuffer *out, WeirError **error)
{
    g_autoptr(ZSTD_CCtx) encoder = ZSTD_createCCtx();
    if (!encoder)
        return weir_fail(error, "could not start a zstd encoder");
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(data.size);
    size_t size =
        ZSTD_compress2(encoder, weir_buffer_reserve(out, room), room, data.data, data.size);
    if (ZSTD_isError(size))
        return weir_fail(error, "could not compress with zstd: %s", ZSTD_getErrorName(size));
    out->size += size;
    return true;
}

static const WeirCodecClass codec = {sizeof codec, open_decoder, decode, close_decoder, compress};

static const WeirPlugin zstd = {
    .size = sizeof zstd,
    .name = "zstd",
    .aliases = "zst|zstandard",
    .summary = "Zstandard streams",
    .suffixes = "zst|zstd",
    .magic = "28b52ffd|502a4d18", /* pzstd starts with a frame to skip */
    .media_types = "application/zstd",
    .codec = &codec,
};

WEIR_MODULE(&zstd)
