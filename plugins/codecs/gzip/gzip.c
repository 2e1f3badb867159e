#include "../flow.h"

#include <isa-l/igzip_lib.h>

typedef struct {
    struct inflate_state state;
    struct isal_gzip_header header;
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_BODY } place;
} Decoder;

static void *open_decoder(G_GNUC_UNUSED WeirError **error)
{
    Decoder *decoder = g_new(Decoder, 1);
    decoder->place = BETWEEN_MEMBERS;
    return decoder;
}

/* The header is read apart, as isal_inflate() forgets its flags when it spans two calls. */
static bool step(Decoder *decoder, WeirFlow *flow, WeirError **error)
{
    struct inflate_state *state = &decoder->state;
    uint32_t offered = flow_portion(flow->in_size), room = flow_portion(flow->out_size);
    state->next_in = (uint8_t *)flow->in;
    state->avail_in = offered;
    state->next_out = (uint8_t *)flow->out;
    state->avail_out = room;
    int result = ISAL_DECOMP_OK;
    if (decoder->place == IN_HEADER)
        result = isal_read_gzip_header(state, &decoder->header);
    if (result == ISAL_DECOMP_OK) {
        decoder->place = IN_BODY;
        result = isal_inflate(state);
    }
    flow_advance(flow, offered - state->avail_in, room - state->avail_out);
    if (result >= 0)
        return true;
    if (decoder->place == IN_HEADER)
        return weir_fail(error, "found bytes that are not gzip where a member should start");
    return weir_fail(error, "the gzip data is damaged%s",
                     result == ISAL_INCORRECT_CHECKSUM ? ": its checksum does not match" : "");
}

static bool decode(void *self, WeirFlow *flow, WeirError **error)
{
    Decoder *decoder = self;
    for (;;) {
        if (decoder->place == BETWEEN_MEMBERS) {
            if (!flow_skip_padding(flow))
                return true;
            isal_inflate_init(&decoder->state);
            decoder->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
            isal_gzip_header_init(&decoder->header);
            decoder->place = IN_HEADER;
        }
        if (!step(decoder, flow, error))
            return false;
        flow->complete = decoder->state.block_state == ISAL_BLOCK_FINISH;
        if (!flow->complete)
            return true;
        decoder->place = BETWEEN_MEMBERS;
    }
}

static bool compress(WeirText data, WeirBuffer *out, WeirError **error)
{
    g_autofree struct isal_zstream *stream = g_new(struct isal_zstream, 1);
    g_autofree uint8_t *tables = g_malloc(ISAL_DEF_LVL2_DEFAULT);
    uint32_t room = flow_portion(data.size + data.size / 1000 + ISAL_DEF_MAX_HDR_SIZE);
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 2;
    stream->level_buf = tables;
    stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)(data.size ? data.data : "");
    stream->avail_in = flow_portion(data.size);
    stream->next_out = (uint8_t *)weir_buffer_reserve(out, room);
    stream->avail_out = room;
    if (stream->avail_in != data.size || isal_deflate_stateless(stream) != COMP_OK)
        return weir_fail(error, "could not compress %zu bytes with gzip", data.size);
    out->size += room - stream->avail_out;
    return true;
}

static const WeirCodecClass codec = {sizeof codec, open_decoder, decode, g_free, compress};

static const WeirPlugin gzip = {
    .size = sizeof gzip,
    .name = "gzip",
    .aliases = "gz",
    .summary = "gzip streams",
    .suffixes = "gz|gzip|bgz",
    .magic = "1f8b08",
    .media_types = "application/gzip|application/x-gzip",
    .codec = &codec,
};

WEIR_MODULE(&gzip)
