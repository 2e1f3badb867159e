/* Inputs that pass another's bytes through a codec or through iconv. */
#include "io/input.h"

#include <string.h>

enum { BLOCK_SIZE = 128 << 10, SMALLEST_OUTPUT = 16 };

typedef struct {
    WeirInput *inner;
    bool owns_inner;
    const WeirCodecClass *codec;
    void *decoder;
    WeirFlow flow;
    bool drained; /* the decoder holds no output back */
    /* A character may not fit a very small read, so such reads are served from here. */
    char small[SMALLEST_OUTPUT];
    size_t small_used, small_size;
    char block[BLOCK_SIZE + WEIR_PADDING];
} Filter;

static ptrdiff_t decode_some(Filter *filter, void *data, size_t size, GError **error)
{
    WeirFlow *flow = &filter->flow;
    for (;;) {
        flow->out = data;
        flow->out_size = size;
        size_t offered = flow->in_size;
        if (offered || !filter->drained) {
            if (!filter->codec->decode(filter->decoder, flow, error))
                return -1;
            filter->drained = flow->out_size > 0;
        }
        if (flow->out_size < size)
            return (ptrdiff_t)(size - flow->out_size);
        if (flow->in_size && flow->in_size < offered)
            continue;
        memmove(filter->block, flow->in, flow->in_size);
        flow->in = filter->block;
        ptrdiff_t count = input_read_some(filter->inner, filter->block + flow->in_size,
                                          BLOCK_SIZE - flow->in_size, error);
        if (count == 0 && (!flow->complete || flow->in_size)) {
            weir_fail(error, "the data ends too soon: the file is cut short or damaged");
            return -1;
        }
        if (count <= 0)
            return count;
        flow->in_size += (size_t)count;
    }
}

static ptrdiff_t filter_read(void *self, void *data, size_t size, GError **error)
{
    Filter *filter = self;
    if (filter->small_used == filter->small_size) {
        if (size >= SMALLEST_OUTPUT)
            return decode_some(filter, data, size, error);
        ptrdiff_t count = decode_some(filter, filter->small, SMALLEST_OUTPUT, error);
        if (count <= 0)
            return count;
        filter->small_used = 0;
        filter->small_size = (size_t)count;
    }
    size = MIN(size, filter->small_size - filter->small_used);
    memcpy(data, filter->small + filter->small_used, size);
    filter->small_used += size;
    return (ptrdiff_t)size;
}

static bool filter_wait(void *self, int64_t microseconds)
{
    Filter *filter = self;
    return filter->flow.in_size || !filter->drained || filter->small_used < filter->small_size ||
           input_wait(filter->inner, microseconds);
}

static bool filter_verify(void *self, GError **error)
{
    return input_verify(((Filter *)self)->inner, error);
}

static void filter_close(void *self)
{
    Filter *filter = self;
    filter->codec->close_decoder(filter->decoder);
    if (filter->owns_inner)
        weir_input_close(filter->inner);
    g_free(filter);
}

static WeirInput *filter_new(WeirInput *inner, bool owns_inner, const WeirCodecClass *codec,
                             void *decoder)
{
    static const WeirInputClass class = {sizeof class, .read = filter_read, .wait = filter_wait,
                                         .verify = filter_verify, .close = filter_close};
    Filter *filter = g_malloc(sizeof(Filter));
    memset(filter, 0, offsetof(Filter, block));
    filter->inner = inner;
    filter->owns_inner = owns_inner;
    filter->codec = codec;
    filter->decoder = decoder;
    filter->flow = (WeirFlow){.in = filter->block, .complete = true};
    filter->drained = true;
    WeirInputInfo info = {.size = -1, .media_type = inner->info.media_type, .cheap = true};
    WeirInput *input = weir_input_new(&class, filter, &info);
    input->run = inner->run;
    if (!inner->class.wait)
        input->class.wait = NULL;
    return input;
}

WeirInput *input_decompress(WeirInput *input, const WeirCodecClass *codec, GError **error)
{
    void *decoder = codec->open_decoder(error);
    if (decoder)
        return filter_new(input, true, codec, decoder);
    weir_input_close(input);
    return NULL;
}

static bool transcode(void *converter, WeirFlow *flow, GError **error)
{
    flow->complete = true;
    if (g_iconv(converter, (char **)&flow->in, &flow->in_size, &flow->out, &flow->out_size) ==
            (size_t)-1 &&
        errno == EILSEQ)
        return weir_fail(error,
                         "the text is not valid in its encoding; name another with --encoding");
    return true;
}

static void close_converter(void *converter)
{
    g_iconv_close(converter);
}

WeirInput *input_transcode(WeirInput *input, const char *encoding, GError **error)
{
    static const WeirCodecClass codec = {sizeof codec, .decode = transcode,
                                         .close_decoder = close_converter};
    GIConv converter = g_iconv_open("UTF-8", encoding);
    if (converter != (GIConv)-1)
        return filter_new(input, false, &codec, converter);
    weir_fail(error, "unknown encoding '%s'; `iconv -l` lists those for --encoding", encoding);
    return NULL;
}
