/* Reads some columns of one row group, as batches. */
#ifndef PARQUET_ROW_GROUP_H
#define PARQUET_ROW_GROUP_H

#include "tree.h"

/* What every row group of a file is read with. */
typedef struct {
    WeirInput *input;
    Footer footer;
    Tree tree;
    WeirSchema *schema; /* of the batches */
    const Node **nodes; /* one for each of its fields */
} Scan;

typedef struct RowGroupReader RowGroupReader;

/* Reads the first `wanted` of the group's `rows`. Takes over the chunks: one for each leaf. */
RowGroupReader *row_group_new(const Scan *scan, ColumnChunk *chunks, int64_t first_row,
                              int64_t rows, int64_t wanted);
WeirStep row_group_read(RowGroupReader *group, WeirBatch **batch, WeirError **error);
void row_group_free(RowGroupReader *group);

#endif
