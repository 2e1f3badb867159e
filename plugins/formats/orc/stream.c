#include "stream.h"

#include <string.h>

#define CHUNK_HEADER 3
/* The streams of a stripe share this much of read-ahead; each request to a remote store is dear. */
#define SHARED_READ_AHEAD ((size_t)8 << 20)
#define MOST_LOCAL_FETCH ((size_t)64 << 10)
#define LEAST_FETCH ((size_t)4 << 10)
#define SMALL_CHUNK 4096
#define MOST_FOOTER ((size_t)256 << 20)

bool orc_choose_codec(OrcFile *file, uint64_t number, WeirError **error)
{
    static const BlockCodec *const codecs[] = {
        NULL, &block_deflate, &block_snappy, &block_lzo, &block_lz4, &block_zstd, &block_brotli};
    if (number >= G_N_ELEMENTS(codecs))
        return weir_fail(error, "the ORC codec number %" G_GUINT64_FORMAT " is unknown", number);
    file->codec = codecs[number];
    return true;
}

OrcStream stream_open(const OrcFile *file, uint64_t offset, uint64_t size)
{
    size_t share = MAX(SHARED_READ_AHEAD / (file->types->len + 1), LEAST_FETCH);
    if (weir_input_info(file->input)->cheap)
        share = file->codec ? LEAST_FETCH : MIN(share, MOST_LOCAL_FETCH);
    return (OrcStream){file, offset, size, share, .bytes = cursor_over(NULL, 0)};
}

static bool fetch(OrcStream *stream, WeirBuffer *into, size_t size, WeirError **error)
{
    size = MIN(MAX(size, stream->fetch_size), stream->left);
    char *end = weir_buffer_reserve(into, size);
    if (!weir_input_read_at(stream->file->input, (int64_t)stream->offset, end, size, error))
        return false;
    into->size += size;
    stream->offset += size;
    stream->left -= size;
    return true;
}

static void keep_last(WeirBuffer *buffer, size_t size)
{
    if (size && size < buffer->size)
        memmove(buffer->data, buffer->data + buffer->size - size, size);
    buffer->size = size;
}

static const uint8_t *take_stored(OrcStream *stream, size_t size, WeirError **error)
{
    size_t held = stream->stored.size - stream->stored_used;
    if (held < size) {
        if (size - held > stream->left) {
            orc_fail(error, "a compressed chunk runs past the end of its stream");
            return NULL;
        }
        keep_last(&stream->stored, held);
        stream->stored_used = 0;
        if (!fetch(stream, &stream->stored, size - held + CHUNK_HEADER, error))
            return NULL;
    }
    stream->stored_used += size;
    return (const uint8_t *)stream->stored.data + stream->stored_used - size;
}

static bool expand_chunk(OrcStream *stream, WeirError **error)
{
    const OrcFile *file = stream->file;
    const uint8_t *header = take_stored(stream, CHUNK_HEADER, error);
    if (!header)
        return false;
    bool as_it_is = header[0] & 1;
    size_t size = (size_t)(header[0] | header[1] << 8 | header[2] << 16) >> 1;
    WeirText chunk = {(const char *)take_stored(stream, size, error), size};
    if (!chunk.data)
        return false;
    if (as_it_is) {
        weir_buffer_append(&stream->expanded, chunk.data, size);
        return true;
    }
    if (size > SMALL_CHUNK)
        weir_buffer_reserve(&stream->expanded, file->block_size);
    return block_decompress_up_to(file->codec, chunk, file->block_size, &stream->expanded, error);
}

/* A wide table has too many streams for each to keep the room that its last chunk took. */
static void trim_stored(OrcStream *stream)
{
    size_t held = stream->stored.size - stream->stored_used;
    if (held > CHUNK_HEADER)
        return;
    WeirBuffer rest = {0};
    weir_buffer_append(&rest, stream->stored.data + stream->stored_used, held);
    weir_buffer_clear(&stream->stored);
    stream->stored = rest;
    stream->stored_used = 0;
}

bool stream_fill(OrcStream *stream, size_t size, WeirError **error)
{
    while (cursor_left(&stream->bytes) < size &&
           (stream->left || stream->stored_used < stream->stored.size)) {
        keep_last(&stream->expanded, cursor_left(&stream->bytes));
        bool more = stream->file->codec ? expand_chunk(stream, error)
                                        : fetch(stream, &stream->expanded, 0, error);
        stream->bytes = cursor_over(stream->expanded.data, stream->expanded.size);
        if (!more)
            return false;
        if (stream->file->codec)
            trim_stored(stream);
    }
    return true;
}

/* Consumes from 1 to `size` bytes. */
static bool take_some(OrcStream *stream, size_t size, WeirText *part, WeirError **error)
{
    if (!stream_fill(stream, 1, error))
        return false;
    part->size = MIN(size, cursor_left(&stream->bytes));
    part->data = (const char *)cursor_take(&stream->bytes, part->size);
    return part->size || stream_fail_short(error);
}

bool stream_read(OrcStream *stream, void *out, size_t size, WeirError **error)
{
    for (WeirText part; size; size -= part.size) {
        if (!take_some(stream, size, &part, error))
            return false;
        out = mempcpy(out, part.data, part.size);
    }
    return true;
}

bool stream_append(OrcStream *stream, WeirBuffer *out, size_t size, WeirError **error)
{
    weir_buffer_reserve(out, MIN(size, (size_t)1 << 20));
    for (WeirText part; size; size -= part.size) {
        if (!take_some(stream, size, &part, error))
            return false;
        weir_buffer_append(out, part.data, part.size);
    }
    return true;
}

bool stream_load(OrcStream *stream, WeirError **error)
{
    return stream_fill(stream, MOST_FOOTER, error) &&
           (cursor_left(&stream->bytes) < MOST_FOOTER || orc_fail(error, "a footer is too large"));
}

void stream_clear(OrcStream *stream)
{
    weir_buffer_clear(&stream->stored);
    weir_buffer_clear(&stream->expanded);
}
