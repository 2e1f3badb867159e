#include "../flow.h"
#include "blocks/blocks.h"

#include <bzlib.h>

static void *open_decoder(G_GNUC_UNUSED WeirError **error)
{
    return g_new0(bz_stream, 1);
}

/* Between members, the stream has no state. */
static bool decode(void *decoder, WeirFlow *flow, WeirError **error)
{
    bz_stream *stream = decoder;
    while (stream->state || flow_skip_padding(flow)) {
        if (!stream->state && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
            return weir_fail(error, "could not start a bzip2 decoder");
        stream->next_in = (char *)flow->in;
        stream->avail_in = flow_portion(flow->in_size);
        stream->next_out = flow->out;
        stream->avail_out = flow_portion(flow->out_size);
        int result = BZ2_bzDecompress(stream);
        if (result < 0)
            return weir_fail(error, "the bzip2 data is damaged");
        flow_advance(flow, (size_t)(stream->next_in - flow->in),
                     (size_t)(stream->next_out - flow->out));
        flow->complete = result == BZ_STREAM_END;
        if (!flow->complete)
            break;
        BZ2_bzDecompressEnd(stream);
    }
    return true;
}

static void close_decoder(void *decoder)
{
    BZ2_bzDecompressEnd(decoder);
    g_free(decoder);
}

static bool compress(WeirText data, WeirBuffer *out, WeirError **error)
{
    return block_compress(&block_bzip2, data, out, error);
}

static const WeirCodecClass codec = {sizeof codec, open_decoder, decode, close_decoder, compress};

static const WeirPlugin bzip2 = {
    .size = sizeof bzip2,
    .name = "bzip2",
    .aliases = "bz2",
    .summary = "bzip2 streams",
    .suffixes = "bz2|bzip2",
    .magic = "425a68",
    .media_types = "application/x-bzip2",
    .codec = &codec,
};

WEIR_MODULE(&bzip2)
