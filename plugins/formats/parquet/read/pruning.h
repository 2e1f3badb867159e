/* Ruling out row groups by their statistics. */
#ifndef PARQUET_PRUNING_H
#define PARQUET_PRUNING_H

#include "leaf.h"

/* False only if it is certain that no row of the chunk passes. The leaf must not be nested. */
bool chunk_may_pass(const ColumnChunk *chunk, const Leaf *leaf, const WeirPredicate *predicate);

#endif
