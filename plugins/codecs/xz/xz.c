#include "../flow.h"
#include "blocks/blocks.h"

#include <lzma.h>

/* Twice what xz -9 needs. */
enum { MEMORY_LIMIT_MIB = 130 };

typedef struct {
    lzma_stream stream;
    bool in_member;
} Decoder;

static void *open_decoder(G_GNUC_UNUSED WeirError **error)
{
    return g_new0(Decoder, 1);
}

/* liblzma can pass from one member to the next by itself, but then never says where one ends. */
static bool decode(void *self, WeirFlow *flow, WeirError **error)
{
    Decoder *decoder = self;
    lzma_stream *stream = &decoder->stream;
    while (decoder->in_member || flow_skip_padding(flow)) {
        if (!decoder->in_member &&
            lzma_stream_decoder(stream, (uint64_t)MEMORY_LIMIT_MIB << 20, 0) != LZMA_OK)
            return weir_fail(error, "could not start an xz decoder");
        stream->next_in = (const uint8_t *)flow->in;
        stream->avail_in = flow->in_size;
        stream->next_out = (uint8_t *)flow->out;
        stream->avail_out = flow->out_size;
        lzma_ret result = lzma_code(stream, LZMA_RUN);
        if (result == LZMA_MEMLIMIT_ERROR)
            return weir_fail(error,
                             "the xz data needs more than %d MiB to unpack; pipe it through xz -d",
                             MEMORY_LIMIT_MIB);
        if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR)
            return weir_fail(error, "the xz data is damaged");
        flow_advance(flow, flow->in_size - stream->avail_in, flow->out_size - stream->avail_out);
        flow->complete = result == LZMA_STREAM_END;
        decoder->in_member = !flow->complete;
        if (decoder->in_member)
            break;
    }
    return true;
}

static void close_decoder(void *self)
{
    Decoder *decoder = self;
    lzma_end(&decoder->stream);
    g_free(decoder);
}

static bool compress(WeirText data, WeirBuffer *out, WeirError **error)
{
    return block_compress(&block_xz, data, out, error);
}

static const WeirCodecClass codec = {sizeof codec, open_decoder, decode, close_decoder, compress};

static const WeirPlugin xz = {
    .size = sizeof xz,
    .name = "xz",
    .summary = "xz streams",
    .suffixes = "xz",
    .magic = "fd377a585a00",
    .media_types = "application/x-xz",
    .codec = &codec,
};

WEIR_MODULE(&xz)
