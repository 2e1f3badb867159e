/* The pages of a column chunk: fetched, checked and decompressed one at a time. */
#ifndef PARQUET_PAGES_H
#define PARQUET_PAGES_H

#include "footer.h"

/* What the page readers of one row group share. */
typedef struct {
    WeirInput *input;
    const Footer *footer;
    WeirBuffer fetched; /* whole chunks, where they were small enough to fetch together */
    WeirBuffer scratch; /* a compressed page */
} PageSource;

typedef struct {
    PageSource *source;
    const ColumnChunk *chunk;
    int64_t position;  /* in the file */
    ByteCursor window; /* the bytes from `position` on that are at hand */
    size_t read_ahead;
    WeirBuffer own_window;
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

/* Starts readers whose `chunk` is set, sharing `budget` bytes of reading ahead between them. */
bool pages_start(PageSource *source, PageReader *const *readers, size_t count, size_t budget,
                 WeirError **error);
/* The next dictionary or data page. */
bool pages_next(PageReader *reader, Page *page, WeirError **error);
void pages_clear(PageReader *reader);
void page_source_clear(PageSource *source);

#endif
