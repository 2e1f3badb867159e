#include "chunk_bytes.h"

#define LEAST_READ_AHEAD 1024
/* Chunks this close are fetched as one range. Some writers put a little metadata between them. */
#define WIDEST_GAP 1024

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
static bool fetch(ChunkSource *source, int64_t offset, char *out, size_t size, WeirError **error)
{
    const Footer *footer = source->footer;
    size_t missing = (size_t)CLAMP(footer->tail_offset - offset, 0, (int64_t)size);
    if (missing < size)
        memcpy(out + missing, footer->tail.data + (offset + (int64_t)missing - footer->tail_offset),
               size - missing);
    return !missing || weir_input_read_at(source->input, offset, out, missing, error);
}

/* `total` is the sum of the chunks' sizes and of the gaps that may be fetched with them. */
static bool fetch_together(ChunkSource *source, ChunkBytes *const *readers, size_t count,
                           size_t total, WeirError **error)
{
    char *out = weir_buffer_reserve(&source->fetched, total);
    for (size_t first = 0, last; first < count; first = last) {
        int64_t start = readers[first]->position;
        int64_t end = start;
        for (last = first; last < count; last++) {
            ChunkBytes *reader = readers[last];
            if (reader->position < end || reader->position > end + WIDEST_GAP)
                break;
            end = chunk_bytes_end(reader);
            reader->window =
                cursor_over(out + (reader->position - start), (size_t)reader->chunk->size);
        }
        if (!fetch(source, start, out, (size_t)(end - start), error))
            return false;
        out += end - start;
    }
    return true;
}

bool chunk_bytes_start(ChunkSource *source, ChunkBytes *const *readers, size_t count, size_t budget,
                       WeirError **error)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!check_chunk(readers[i]->chunk, source->footer, error))
            return false;
        total += (size_t)readers[i]->chunk->size + WIDEST_GAP;
    }
    for (size_t i = 0; i < count; i++) {
        ChunkBytes *reader = readers[i];
        double share = (double)reader->chunk->size / (double)total;
        reader->source = source;
        reader->position = reader->chunk->start;
        reader->window = cursor_over(NULL, 0);
        reader->read_ahead = MAX((size_t)(share * (double)budget), LEAST_READ_AHEAD);
    }
    return total > budget || fetch_together(source, readers, count, total, error);
}

/* Moves the window into a buffer, which may be where it lies, and fills it up to `size` bytes. */
static bool fill(ChunkBytes *reader, WeirBuffer *buffer, size_t size, WeirError **error)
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

bool chunk_bytes_widen(ChunkBytes *reader, size_t size, WeirError **error)
{
    size_t in_chunk = (size_t)MAX(chunk_bytes_end(reader) - reader->position, 0);
    size = MAX(size, MIN(cursor_left(&reader->window) + reader->read_ahead, in_chunk));
    return fill(reader, &reader->own_window, MIN(size, chunk_bytes_left_in_file(reader)), error);
}

/* A page larger than the reading ahead goes through the shared scratch buffer, so that each column
 * keeps only its decompressed page. */
bool chunk_bytes_take(ChunkBytes *reader, size_t size, WeirText *stored, WeirError **error)
{
    size_t held = cursor_left(&reader->window);
    bool large = size > held + reader->read_ahead;
    if (large ? !fill(reader, &reader->source->scratch, size, error)
              : size > held && !chunk_bytes_widen(reader, size, error))
        return false;
    *stored = (WeirText){(const char *)cursor_take(&reader->window, size), size};
    reader->position += (int64_t)size;
    if (large)
        reader->window = cursor_over(NULL, 0);
    return true;
}

void chunk_bytes_move(ChunkBytes *reader, int64_t position)
{
    if (position < reader->position ||
        !cursor_take(&reader->window, (uint64_t)(position - reader->position)))
        reader->window = cursor_over(NULL, 0);
    reader->position = position;
}

void chunk_source_clear(ChunkSource *source)
{
    weir_buffer_clear(&source->fetched);
    weir_buffer_clear(&source->scratch);
}
