/* Gathers a server's rows into batches, leaving out as bad those with a value that weir's types
 * cannot hold, such as an infinite date. */
#pragma once

#include "sqldb/driver.h"

typedef struct {
    WeirBatch *batch; /* its columns have room for SQL_BATCH_ROWS */
    size_t bytes;     /* for the driver to add to */
    GArray *strays;
} SqlResult;

enum { SQL_BATCH_ROWS = 4096, SQL_BATCH_BYTES = 1 << 20 };

/* The field for numbers that may have more digits than a decimal: the core picks the exact type
 * that holds those which come. */
static inline WeirField sql_exact_cells(const WeirField *like)
{
    return (WeirField){like->name, WEIR_CELLS, .precision = WEIR_MAX_PRECISION,
                       .native = like->native};
}

SqlResult sql_result_new(const WeirSchema *schema);
void sql_result_clear(SqlResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SqlResult, sql_result_clear)

static inline bool sql_result_is_full(const SqlResult *result)
{
    return result->batch->length == SQL_BATCH_ROWS || result->bytes >= SQL_BATCH_BYTES;
}

/* Each adds the value of a column in the row after the batch's last. */
void sql_result_add_stray(SqlResult *result, size_t column, WeirText spelling);
void sql_result_add_null(SqlResult *result, size_t column);
/* For text, binary, json, a decimal's digits, and cells, which are numbers. */
void sql_result_add_bytes(SqlResult *result, size_t column, WeirText bytes);

/* `rows` counts the rows so far, and is NULL where their numbers are not known. */
WeirBatch *sql_result_finish(SqlResult *result, int64_t *rows);
