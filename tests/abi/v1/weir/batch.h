/* Batches: columns of equal length, and where their rows came from. A batch is immutable once it
 * is handed on, and reference-counted. Aim at a few hundred kilobytes, so that it stays in cache.
 */
#ifndef WEIR_BATCH_H
#define WEIR_BATCH_H

#include <weir/column.h>

/* A row that cannot go on. */
typedef struct {
    const char *source; /* NULL: the batch's, or the reporting source itself */
    int64_t row;        /* from 1, not counting a header; 0 if unknown */
    int64_t line;       /* from 1, counting a header; 0 if the source has no lines */
    const char *column; /* or NULL */
    const char *message;
    const char *record; /* the row as JSON, an object where possible; or NULL */
} WeirFault;

typedef struct WeirBatch {
    WeirSchema *schema;
    WeirColumn **columns; /* one for each field, owned by the batch */
    size_t length;
    const char *source; /* set by the core; lives as long as the run */
    /* Row i is number first_row + i, or first_row + row_steps[i] where rows were left out; lines
     * likewise. A source that reads in one split may leave first_row 0 for the core to count. */
    int64_t first_row;
    int64_t first_line;
    uint32_t *row_steps;
    uint32_t *line_steps;
    /* Cells may hold invalid UTF-8: the core checks them, and makes each such row a bad one. */
    bool unchecked_text;
} WeirBatch;

/* Takes its own reference to the schema. Every column is NULL, for the caller to set. */
WEIR_API WeirBatch *weir_batch_new(const WeirSchema *schema, size_t length);
/* No rows, and an empty column for each field. Append to them, then set `length`. */
WEIR_API WeirBatch *weir_batch_new_empty(const WeirSchema *schema, size_t capacity);
/* As weir_batch_new(), with the length, source, rows and lines of `like`, but not its faults. */
WEIR_API WeirBatch *weir_batch_new_like(const WeirSchema *schema, const WeirBatch *like);
WEIR_API WeirBatch *weir_batch_ref(const WeirBatch *batch);
WEIR_API void weir_batch_unref(WeirBatch *batch);

/* Copy `length` steps into the batch; call them once the length is final. */
WEIR_API void weir_batch_set_row_steps(WeirBatch *batch, const uint32_t *steps);
WEIR_API void weir_batch_set_line_steps(WeirBatch *batch, const uint32_t *steps);
WEIR_API int64_t weir_batch_row(const WeirBatch *batch, size_t index);
WEIR_API int64_t weir_batch_line(const WeirBatch *batch, size_t index);

/* A source notes a row that it left out of the batch; the core applies the error policy. The
 * fault is copied. */
WEIR_API void weir_batch_add_fault(WeirBatch *batch, const WeirFault *fault);
WEIR_API const WeirFault *weir_batch_faults(const WeirBatch *batch, size_t *count);

/* New batches of some of the rows. They keep their numbers and lines, but not the faults. */
WEIR_API WeirBatch *weir_batch_take(const WeirBatch *batch, const uint32_t *rows, size_t count);
WEIR_API WeirBatch *weir_batch_slice(const WeirBatch *batch, size_t first, size_t count);
WEIR_API size_t weir_batch_bytes(const WeirBatch *batch);

#endif
