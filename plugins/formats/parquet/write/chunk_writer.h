/* Encodes one leaf of a row group as pages. */
#ifndef PARQUET_CHUNK_WRITER_H
#define PARQUET_CHUNK_WRITER_H

#include "dictionary.h"

/* What the footer says of a chunk. In a piece's notes, its statistics follow it. */
typedef struct {
    int64_t entry_count;
    int64_t size;
    int64_t unpacked_size;
    int64_t dictionary_size; /* of the page that it starts with, or 0 */
    Encoding encoding;
    uint32_t statistics_size;
} ChunkNote;

/* Start with `codec` and `delta`. Its buffers serve one chunk after another. */
typedef struct {
    Codec codec;
    bool delta;
    Shreds shreds;
    Dictionary dictionary;
    WeirBuffer page;
    WeirBuffer scratch;
} ChunkWriter;

/* Appends the pages of `shreds` to the piece's bytes, and a ChunkNote to its notes. */
bool chunk_write(ChunkWriter *writer, const StoredLeaf *leaf, WeirPiece *piece, WeirError **error);
void chunk_writer_clear(ChunkWriter *writer);

#endif
