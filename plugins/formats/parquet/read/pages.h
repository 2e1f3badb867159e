/* The pages of a column chunk: fetched, checked and decompressed one at a time. */
#ifndef PARQUET_PAGES_H
#define PARQUET_PAGES_H

#include "chunk_bytes.h"

/* A large page of plain values is decompressed a part at a time. */
typedef struct {
    int64_t start; /* in the file */
    int64_t end;
    size_t size; /* decompressed */
    size_t left; /* of that */
} PageParts;

typedef struct {
    ChunkBytes bytes;
    bool takes_parts; /* its user calls pages_extend() */
    PageParts parts;
    WeirBuffer body;
} PageReader;

/* Its bytes have WEIR_PADDING after them, and last until the reader's next page. */
typedef struct {
    int64_t type;
    int64_t value_count;
    int64_t encoding;
    int64_t definition_encoding; /* these two for version 1, whose levels begin its values */
    int64_t repetition_encoding;
    ByteCursor definitions; /* and these two for version 2 */
    ByteCursor repetitions;
    ByteCursor values;
} Page;

/* The next dictionary or data page. */
bool pages_next(PageReader *reader, Page *page, WeirError **error);
/* Makes what is left of the page's `values` hold at least `size` bytes, if the page has them. While
 * `parts.left` is not 0 this may move them, and drop the bytes before them. */
bool pages_extend(PageReader *reader, ByteCursor *values, size_t size, WeirError **error);
void pages_clear(PageReader *reader);

#endif
