/* Turns the records of a chunk into batches of cells. */
#pragma once

#include "table.h"

/* The columns that the run needs. */
typedef struct {
    WeirSchema *schema;
    size_t *positions; /* of each in a record */
} Selection;

/* What is left of a loaded chunk. */
typedef struct {
    WeirChunk *chunk;
    size_t at, end;
    int64_t line, row;
} Cursor;

/* The next batch; it moves the cursor on. Unescapes the chunk in place. */
WeirBatch *decode_batch(const Table *table, const Selection *selection, Cursor *cursor,
                        GError **error);
