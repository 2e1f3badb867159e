/* Fetches the bytes of a row group's column chunks, in as few ranges as a budget allows. */
#ifndef PARQUET_CHUNK_BYTES_H
#define PARQUET_CHUNK_BYTES_H

#include "footer.h"

/* What the chunks of one row group share. */
typedef struct {
    WeirInput *input;
    const Footer *footer;
    WeirBuffer fetched; /* whole chunks, where they were small enough to fetch together */
    WeirBuffer scratch; /* a compressed page */
} ChunkSource;

typedef struct {
    ChunkSource *source;
    const ColumnChunk *chunk;
    int64_t position;  /* in the file */
    ByteCursor window; /* the bytes from `position` on that are at hand */
    size_t read_ahead;
    WeirBuffer own_window;
} ChunkBytes;

/* Starts readers whose `chunk` is set, sharing `budget` bytes of reading ahead between them. */
bool chunk_bytes_start(ChunkSource *source, ChunkBytes *const *readers, size_t count, size_t budget,
                       WeirError **error);
/* Brings at least `size` bytes into the window, or all that are left in the file. */
bool chunk_bytes_widen(ChunkBytes *reader, size_t size, WeirError **error);
/* Steps over bytes that the file has. They last until the next call for any chunk of the source. */
bool chunk_bytes_take(ChunkBytes *reader, size_t size, WeirText *stored, WeirError **error);
void chunk_bytes_move(ChunkBytes *reader, int64_t position);
void chunk_source_clear(ChunkSource *source);

static inline int64_t chunk_bytes_end(const ChunkBytes *reader)
{
    return reader->chunk->start + reader->chunk->size;
}

/* Old writers understate a chunk's size, so only the footer is a sure end. */
static inline size_t chunk_bytes_left_in_file(const ChunkBytes *reader)
{
    return (size_t)(reader->source->footer->data_end - reader->position);
}

#endif
