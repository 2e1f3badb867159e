/* The levels and values of one column chunk, across its pages. */
#ifndef PARQUET_CHUNK_READER_H
#define PARQUET_CHUNK_READER_H

#include "pages.h"
#include "values.h"

typedef struct {
    HybridDecoder runs;
    WeirBuffer bytes; /* a copy, since a page may drop its start */
} Levels;

/* An entry is a value or a NULL, with its levels. */
typedef struct {
    PageReader pages;
    ValueDecoder decoder;
    Levels definitions;
    Levels repetitions;
    int64_t left; /* entries */
    size_t left_in_page;
} ChunkReader;

/* Its `pages.bytes` must then be started, and it must not move. */
void chunk_reader_init(ChunkReader *reader, const Leaf *leaf, const ColumnChunk *chunk);
void chunk_reader_clear(ChunkReader *reader);

/* For a column that is not nested: `rows` rows, or fewer once they take about `room` bytes. */
WeirColumn *chunk_read_rows(ChunkReader *reader, size_t rows, size_t room, WeirError **error);

typedef struct {
    size_t count; /* 0 at the end of the chunk */
    uint16_t definitions[VALUES_STEP / 4];
    uint16_t repetitions[VALUES_STEP / 4];
    WeirColumn *values; /* without the NULLs */
} Entries;

/* Replaces the entries with the next ones. */
bool chunk_read_entries(ChunkReader *reader, Entries *entries, size_t room, WeirError **error);

#endif
