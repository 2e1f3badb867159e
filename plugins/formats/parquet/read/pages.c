#include "pages.h"

#include <libdeflate.h>

/* Beyond this, a page's declared size is not taken on trust. */
#define TRUSTED_SIZE ((size_t)32 << 20)
#define NO_CHECKSUM INT64_MIN
/* Snappy's compressors work in blocks of this size, so no literal or offset is larger. */
#define SNAPPY_BLOCK ((size_t)64 << 10)
#define PART_SIZE (3 * SNAPPY_BLOCK)

typedef struct {
    Page page;
    int64_t size;
    int64_t stored_size;
    int64_t checksum;
    int64_t definitions_size;
    int64_t repetitions_size;
    int64_t compressed;
} Header;

static const ThriftLayout data_layout = {
    [1] = {MEMBER_INTEGER, offsetof(Header, page.value_count)},
    [2] = {MEMBER_INTEGER, offsetof(Header, page.encoding)},
    [3] = {MEMBER_INTEGER, offsetof(Header, page.definition_encoding)},
    [4] = {MEMBER_INTEGER, offsetof(Header, page.repetition_encoding)},
};

static const ThriftLayout dictionary_layout = {
    [1] = {MEMBER_INTEGER, offsetof(Header, page.value_count)},
    [2] = {MEMBER_INTEGER, offsetof(Header, page.encoding)},
};

static const ThriftLayout data_v2_layout = {
    [1] = {MEMBER_INTEGER, offsetof(Header, page.value_count)},
    [4] = {MEMBER_INTEGER, offsetof(Header, page.encoding)},
    [5] = {MEMBER_INTEGER, offsetof(Header, definitions_size)},
    [6] = {MEMBER_INTEGER, offsetof(Header, repetitions_size)},
    [7] = {MEMBER_INTEGER, offsetof(Header, compressed)},
};

static const ThriftLayout header_layout = {
    [1] = {MEMBER_INTEGER, offsetof(Header, page.type)},
    [2] = {MEMBER_INTEGER, offsetof(Header, size)},
    [3] = {MEMBER_INTEGER, offsetof(Header, stored_size)},
    [4] = {MEMBER_INTEGER, offsetof(Header, checksum)},
    [5] = {MEMBER_STRUCT, .members = data_layout},
    [7] = {MEMBER_STRUCT, .members = dictionary_layout},
    [8] = {MEMBER_STRUCT, .members = data_v2_layout},
};

static bool read_header(ChunkBytes *reader, Header *header, WeirError **error)
{
    while (true) {
        *header = (Header){.page.type = ABSENT, .checksum = NO_CHECKSUM, .compressed = true};
        ByteCursor bytes = reader->window;
        if (thrift_read(&bytes, header_layout, header)) {
            chunk_bytes_move(reader, reader->position + (bytes.at - reader->window.at));
            break;
        }
        size_t held = cursor_left(&reader->window);
        if (held >= MIN(chunk_bytes_left_in_file(reader), TRUSTED_SIZE))
            return fail_damaged(error, "a page header is malformed");
        if (!chunk_bytes_widen(reader, held * 2 + 64, error))
            return false;
    }
    uint64_t most_levels = (uint64_t)MIN(header->size, header->stored_size);
    if (header->page.type < 0 || (uint64_t)header->size > BLOCK_MAX_SIZE ||
        (uint64_t)header->stored_size > MIN(chunk_bytes_left_in_file(reader), BLOCK_MAX_SIZE) ||
        (uint64_t)header->page.value_count > INT32_MAX ||
        (uint64_t)header->repetitions_size > most_levels ||
        (uint64_t)header->definitions_size > most_levels - (uint64_t)header->repetitions_size)
        return fail_damaged(error, "a page header has impossible sizes");
    return true;
}

/* Hadoop's framing: each block has its big-endian size, then parts that each have their own. */
static bool decompress_hadoop_lz4(WeirText data, size_t size, WeirBuffer *out)
{
    ByteCursor bytes = cursor_over(data.data, data.size);
    size_t filled = 0;
    for (size_t block_end = 0; cursor_left(&bytes);) {
        const uint8_t *number = cursor_take(&bytes, 4);
        if (!number)
            return false;
        size_t stated = GUINT32_FROM_BE(load32(number));
        if (filled == block_end) {
            block_end += stated;
            if (block_end > size)
                return false;
            continue;
        }
        WeirText part = {(const char *)cursor_take(&bytes, stated), stated};
        size_t before = out->size;
        if (!part.data || !block_decompress_up_to(&block_lz4, part, block_end - filled, out, NULL))
            return false;
        filled += out->size - before;
    }
    return filled == size;
}

static bool decompress(int64_t codec, WeirText data, size_t size, WeirBuffer *out,
                       WeirError **error)
{
    size_t before = out->size;
    weir_buffer_reserve(out, MIN(size, TRUSTED_SIZE));
    /* Writers have also put bare blocks under this codec's number. */
    if (!size || (codec == CODEC_LZ4_HADOOP && decompress_hadoop_lz4(data, size, out)))
        return true;
    out->size = before;
    if (!block_decompress_up_to(codec_blocks(codec), data, size, out, error))
        return false;
    return out->size - before == size || fail_damaged(error, "a page is shorter than declared");
}

static bool unpack(PageReader *reader, Header *header, WeirText stored, WeirError **error)
{
    size_t levels = (size_t)(header->repetitions_size + header->definitions_size);
    bool compressed = header->compressed && reader->bytes.chunk->codec != CODEC_NONE;
    WeirBuffer *body = &reader->body;
    body->size = 0;
    weir_buffer_append(body, stored.data, compressed ? levels : stored.size);
    if (compressed && !decompress(reader->bytes.chunk->codec,
                                  (WeirText){stored.data + levels, stored.size - levels},
                                  (size_t)header->size - levels, body, error))
        return false;
    Page *page = &header->page;
    page->repetitions = cursor_over(body->data, (size_t)header->repetitions_size);
    page->definitions = cursor_over(page->repetitions.end, (size_t)header->definitions_size);
    page->values = cursor_over(page->definitions.end, body->size - levels);
    return true;
}

/* DuckDB writes a row group's whole column as one such page. */
static bool suits_parts(const PageReader *reader, const Header *header)
{
    int64_t codec = reader->bytes.chunk->codec;
    return reader->takes_parts && header->page.type == PAGE_DATA &&
           header->page.encoding == ENCODING_PLAIN && header->checksum == NO_CHECKSUM &&
           header->size > 2 * (int64_t)PART_SIZE && (codec == CODEC_SNAPPY || codec == CODEC_NONE);
}

static bool start_parts(PageReader *reader, Header *header, WeirError **error)
{
    ChunkBytes *bytes = &reader->bytes;
    reader->parts = (PageParts){bytes->position, bytes->position + header->stored_size,
                                (size_t)header->size, (size_t)header->size};
    reader->body.size = 0;
    header->page.values = cursor_over(weir_buffer_reserve(&reader->body, 0), 0);
    if (bytes->chunk->codec == CODEC_NONE)
        return true;
    if (cursor_left(&bytes->window) < VARINT_MAX_SIZE &&
        !chunk_bytes_widen(bytes, VARINT_MAX_SIZE, error))
        return false;
    ByteCursor rest = bytes->window;
    uint64_t size;
    if (!varint_read(&rest, &size) || size != reader->parts.size ||
        rest.at - bytes->window.at > header->stored_size)
        return fail_damaged(error, "a page is not of the declared size");
    chunk_bytes_move(bytes, bytes->position + (rest.at - bytes->window.at));
    return true;
}

/* For a page that is damaged, or that an unusual compressor made. Keeps the body's start. */
static bool redo_whole(PageReader *reader, WeirError **error)
{
    PageParts *parts = &reader->parts;
    WeirBuffer *body = &reader->body;
    size_t dropped = parts->size - parts->left - body->size;
    WeirText stored;
    if (reader->bytes.chunk->codec == CODEC_NONE)
        return fail_damaged(error, "a page is shorter than declared");
    chunk_bytes_move(&reader->bytes, parts->start);
    body->size = parts->left = 0;
    if (!chunk_bytes_take(&reader->bytes, (size_t)(parts->end - parts->start), &stored, error) ||
        !decompress(CODEC_SNAPPY, stored, parts->size, body, error))
        return false;
    body->size -= dropped;
    memmove(body->data, body->data + dropped, body->size);
    return true;
}

static bool append_part(PageReader *reader, WeirError **error)
{
    ChunkBytes *bytes = &reader->bytes;
    WeirBuffer *body = &reader->body;
    size_t stored = (size_t)(reader->parts.end - bytes->position);
    size_t least = MIN(stored, SNAPPY_BLOCK + VARINT_MAX_SIZE);
    if (cursor_left(&bytes->window) < least && !chunk_bytes_widen(bytes, least, error))
        return false;
    WeirText data = {(const char *)bytes->window.at, MIN(stored, cursor_left(&bytes->window))};
    size_t before = body->size;
    size_t room = MIN(reader->parts.left, PART_SIZE);
    size_t taken = MIN(data.size, room);
    if (bytes->chunk->codec == CODEC_NONE)
        weir_buffer_append(body, data.data, taken);
    else
        taken = block_snappy_decode_part(data, body, room);
    chunk_bytes_move(bytes, bytes->position + (int64_t)taken);
    reader->parts.left -= body->size - before;
    bool lost = !taken || (!reader->parts.left && bytes->position < reader->parts.end);
    return !lost || redo_whole(reader, error);
}

bool pages_extend(PageReader *reader, ByteCursor *values, size_t size, WeirError **error)
{
    if (!reader->parts.left || cursor_left(values) >= size)
        return true;
    WeirBuffer *body = &reader->body;
    size_t kept = MIN(MAX(cursor_left(values), SNAPPY_BLOCK), body->size);
    size_t start = kept - cursor_left(values);
    memmove(body->data, body->data + body->size - kept, kept);
    body->size = kept;
    while (reader->parts.left && body->size - start < size)
        if (!append_part(reader, error))
            return false;
    *values = cursor_over(body->data + start, body->size - start);
    return true;
}

static bool read_whole(PageReader *reader, Header *header, WeirError **error)
{
    WeirText stored;
    if (!chunk_bytes_take(&reader->bytes, (size_t)header->stored_size, &stored, error))
        return false;
    if (header->checksum != NO_CHECKSUM &&
        (uint32_t)header->checksum != libdeflate_crc32(0, stored.data, stored.size))
        return fail_damaged(error, "a page does not match its checksum");
    return unpack(reader, header, stored, error);
}

bool pages_next(PageReader *reader, Page *page, WeirError **error)
{
    ChunkBytes *bytes = &reader->bytes;
    int64_t next = MAX(bytes->position, reader->parts.end);
    reader->parts = (PageParts){0};
    Header header;
    do {
        chunk_bytes_move(bytes, next);
        if (next >= chunk_bytes_end(bytes))
            return fail_damaged(error, "a column has fewer values than declared");
        if (!read_header(bytes, &header, error))
            return false;
        next = bytes->position + header.stored_size;
    } while (header.page.type == PAGE_INDEX || header.page.type > PAGE_DATA_V2);
    if (!(suits_parts(reader, &header) ? start_parts : read_whole)(reader, &header, error))
        return false;
    *page = header.page;
    return true;
}

void pages_clear(PageReader *reader)
{
    weir_buffer_clear(&reader->bytes.own_window);
    weir_buffer_clear(&reader->body);
}
