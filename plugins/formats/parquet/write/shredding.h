/* One leaf of a row group, as Parquet stores it: levels, and the values that are not NULL. */
#ifndef PARQUET_SHREDDING_H
#define PARQUET_SHREDDING_H

#include <weir/nested.h>

#include "plan.h"

/* Stored values end to end, with WEIR_PADDING after them. */
typedef struct {
    size_t count;
    size_t width; /* 0 for byte arrays */
    const char *bytes;
    const uint32_t *offsets; /* count + 1 of them, for byte arrays */
} Values;

/* All zeros is empty. Its buffers serve one leaf after another. */
typedef struct {
    size_t entry_count;     /* values and NULLs */
    WeirBuffer definitions; /* uint32_t; none where every one is the highest */
    WeirBuffer repetitions; /* uint32_t; none outside lists and maps */
    size_t value_count;
    WeirBuffer bytes;
    WeirBuffer offsets;
    WeirBuffer scratch;
} Shreds;

void shreds_reset(Shreds *shreds);
/* Adds the leaf's part of one batch's column. */
bool shreds_add(Shreds *shreds, const StoredLeaf *leaf, const WeirUnnested *column,
                WeirError **error);
Values shreds_values(const Shreds *shreds, const StoredLeaf *leaf);
void shreds_clear(Shreds *shreds);

static inline WeirText values_at(const Values *values, size_t index)
{
    if (values->width)
        return (WeirText){values->bytes + index * values->width, values->width};
    const uint32_t *offsets = values->offsets + index;
    return (WeirText){values->bytes + offsets[0], offsets[1] - offsets[0]};
}

static inline Values values_slice(const Values *values, size_t first, size_t count)
{
    return (Values){count, values->width, values->bytes + first * values->width,
                    values->width ? NULL : values->offsets + first};
}

static inline size_t values_size(const Values *values)
{
    return values->width ? values->count * values->width
                         : values->offsets[values->count] - values->offsets[0];
}

#endif
