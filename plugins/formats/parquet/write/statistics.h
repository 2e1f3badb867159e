/* The bounds and counts by which readers pass over a column chunk. */
#ifndef PARQUET_STATISTICS_H
#define PARQUET_STATISTICS_H

#include "shredding.h"

/* Appends the fields of a Statistics struct, and its end. `distinct` has each value at least once:
 * it may be the dictionary, or `values` again. */
void statistics_append(WeirBuffer *out, const StoredLeaf *leaf, const Values *values,
                       const Values *distinct, size_t null_count);

#endif
