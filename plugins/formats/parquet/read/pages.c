#include "pages.h"

#include <libdeflate.h>

#define LEAST_READ_AHEAD 1024
/* Chunks this close are fetched as one range. Some writers put a little metadata between them. */
#define WIDEST_GAP 1024
/* Beyond this, a page's declared size is not taken on trust. */
#define TRUSTED_SIZE ((size_t)32 << 20)
#define NO_CHECKSUM INT64_MIN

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

static int64_t chunk_end(const PageReader *reader)
{
    return reader->chunk->start + reader->chunk->size;
}

static bool check_chunk(const ColumnChunk *chunk, const Footer *footer, WeirError **error)
{
    if (chunk->codec == CODEC_LZO)
        return weir_fail(error, "the file is compressed with LZO, which weir does not read");
    if (chunk->codec != CODEC_NONE && !codec_blocks(chunk->codec))
        return weir_fail(error, "compression %" G_GINT64_FORMAT " is unknown", chunk->codec);
    if (chunk->start < MARKER_SIZE || chunk->size < 0 ||
        chunk->size > footer->data_end - chunk->start)
        return fail_damaged(error, "a column lies outside the file");
    return true;
}

/* Takes from the footer's tail what that already holds. The range ends before the footer. */
static bool fetch(PageSource *source, int64_t offset, char *out, size_t size, WeirError **error)
{
    const Footer *footer = source->footer;
    size_t missing = (size_t)CLAMP(footer->tail_offset - offset, 0, (int64_t)size);
    if (missing < size)
        memcpy(out + missing, footer->tail.data + (offset + (int64_t)missing - footer->tail_offset),
               size - missing);
    return !missing || weir_input_read_at(source->input, offset, out, missing, error);
}

/* `total` is the sum of the chunks' sizes and of the gaps that may be fetched with them. */
static bool fetch_together(PageSource *source, PageReader *const *readers, size_t count,
                           size_t total, WeirError **error)
{
    char *out = weir_buffer_reserve(&source->fetched, total);
    for (size_t first = 0, last; first < count; first = last) {
        int64_t start = readers[first]->position;
        int64_t end = start;
        for (last = first; last < count; last++) {
            PageReader *reader = readers[last];
            if (reader->position < end || reader->position > end + WIDEST_GAP)
                break;
            end = chunk_end(reader);
            reader->window =
                cursor_over(out + (reader->position - start), (size_t)reader->chunk->size);
        }
        if (!fetch(source, start, out, (size_t)(end - start), error))
            return false;
        out += end - start;
    }
    return true;
}

bool pages_start(PageSource *source, PageReader *const *readers, size_t count, size_t budget,
                 WeirError **error)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!check_chunk(readers[i]->chunk, source->footer, error))
            return false;
        total += (size_t)readers[i]->chunk->size + WIDEST_GAP;
    }
    for (size_t i = 0; i < count; i++) {
        PageReader *reader = readers[i];
        double share = (double)reader->chunk->size / (double)total;
        reader->source = source;
        reader->position = reader->chunk->start;
        reader->window = cursor_over(NULL, 0);
        reader->read_ahead = MAX((size_t)(share * (double)budget), LEAST_READ_AHEAD);
    }
    return total > budget || fetch_together(source, readers, count, total, error);
}

/* Old writers understate a chunk's size, so only the footer is a sure end. */
static size_t left_in_file(const PageReader *reader)
{
    return (size_t)(reader->source->footer->data_end - reader->position);
}

/* Moves the window into a buffer, which may be where it lies, and fills it up to `size` bytes. */
static bool fill(PageReader *reader, WeirBuffer *buffer, size_t size, WeirError **error)
{
    size_t held = cursor_left(&reader->window);
    WeirBuffer old = {0};
    if (!buffer->data || size > buffer->capacity) {
        old = *buffer;
        *buffer = (WeirBuffer){0};
        weir_buffer_reserve(buffer, size);
    }
    memmove(buffer->data, reader->window.at, held);
    weir_buffer_clear(&old);
    reader->window = cursor_over(buffer->data, size);
    return fetch(reader->source, reader->position + (int64_t)held, buffer->data + held, size - held,
                 error);
}

/* Brings at least `size` bytes into the window. */
static bool widen_window(PageReader *reader, size_t size, WeirError **error)
{
    size_t in_chunk = (size_t)MAX(chunk_end(reader) - reader->position, 0);
    size = MAX(size, MIN(cursor_left(&reader->window) + reader->read_ahead, in_chunk));
    return fill(reader, &reader->own_window, MIN(size, left_in_file(reader)), error);
}

static bool read_header(PageReader *reader, Header *header, WeirError **error)
{
    while (true) {
        *header = (Header){.page.type = ABSENT, .checksum = NO_CHECKSUM, .compressed = true};
        ByteCursor bytes = reader->window;
        if (thrift_read(&bytes, header_layout, header)) {
            reader->position += bytes.at - reader->window.at;
            reader->window = bytes;
            break;
        }
        size_t held = cursor_left(&reader->window);
        if (held >= MIN(left_in_file(reader), TRUSTED_SIZE))
            return fail_damaged(error, "a page header is malformed");
        if (!widen_window(reader, held * 2 + 64, error))
            return false;
    }
    uint64_t most_levels = (uint64_t)MIN(header->size, header->stored_size);
    if (header->page.type < 0 || (uint64_t)header->size > BLOCK_MAX_SIZE ||
        (uint64_t)header->stored_size > MIN(left_in_file(reader), BLOCK_MAX_SIZE) ||
        (uint64_t)header->page.value_count > INT32_MAX ||
        (uint64_t)header->repetitions_size > most_levels ||
        (uint64_t)header->definitions_size > most_levels - (uint64_t)header->repetitions_size)
        return fail_damaged(error, "a page header has impossible sizes");
    return true;
}

/* A page larger than the reading ahead goes through the shared scratch buffer, so that each column
 * keeps only its decompressed page. */
static bool read_stored(PageReader *reader, size_t size, WeirText *stored, WeirError **error)
{
    size_t held = cursor_left(&reader->window);
    bool large = size > held + reader->read_ahead;
    if (large ? !fill(reader, &reader->source->scratch, size, error)
              : size > held && !widen_window(reader, size, error))
        return false;
    *stored = (WeirText){(const char *)cursor_take(&reader->window, size), size};
    reader->position += (int64_t)size;
    if (large)
        reader->window = cursor_over(NULL, 0);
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
    bool compressed = header->compressed && reader->chunk->codec != CODEC_NONE;
    WeirBuffer *body = &reader->body;
    body->size = 0;
    weir_buffer_append(body, stored.data, compressed ? levels : stored.size);
    if (compressed &&
        !decompress(reader->chunk->codec, (WeirText){stored.data + levels, stored.size - levels},
                    (size_t)header->size - levels, body, error))
        return false;
    Page *page = &header->page;
    page->repetitions = cursor_over(body->data, (size_t)header->repetitions_size);
    page->definitions = cursor_over(page->repetitions.end, (size_t)header->definitions_size);
    page->values = cursor_over(page->definitions.end, body->size - levels);
    return true;
}

bool pages_next(PageReader *reader, Page *page, WeirError **error)
{
    Header header;
    WeirText stored;
    do {
        if (reader->position >= chunk_end(reader))
            return fail_damaged(error, "a column has fewer values than declared");
        if (!read_header(reader, &header, error) ||
            !read_stored(reader, (size_t)header.stored_size, &stored, error))
            return false;
    } while (header.page.type == PAGE_INDEX || header.page.type > PAGE_DATA_V2);
    if (header.checksum != NO_CHECKSUM &&
        (uint32_t)header.checksum != libdeflate_crc32(0, stored.data, stored.size))
        return fail_damaged(error, "a page does not match its checksum");
    if (!unpack(reader, &header, stored, error))
        return false;
    *page = header.page;
    return true;
}

void pages_clear(PageReader *reader)
{
    weir_buffer_clear(&reader->own_window);
    weir_buffer_clear(&reader->body);
}

void page_source_clear(PageSource *source)
{
    weir_buffer_clear(&source->fetched);
    weir_buffer_clear(&source->scratch);
}
