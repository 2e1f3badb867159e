#include "pruning.h"

#include <math.h>

static bool is_float(WeirType type)
{
    return type == WEIR_FLOAT32 || type == WEIR_FLOAT64;
}

/* Whether weir's values are in the order of the stored ones. */
static bool keeps_order(const Leaf *leaf)
{
    return leaf->field->type != WEIR_JSON && leaf->conversion != CONVERT_INT96 &&
           leaf->conversion != CONVERT_INTERVAL && leaf->conversion != CONVERT_LONG_DECIMAL;
}

static bool is_signed(const Leaf *leaf)
{
    WeirType type = leaf->field->type;
    return leaf->physical < PHYSICAL_BYTES && (type < WEIR_UINT8 || type > WEIR_UINT64);
}

/* A writer may shorten a bound of text or binary so that it is still a bound. Any other must be
 * whole, so byte arrays of decimals, which do not show whether they are, are left alone. */
static bool append_bound(WeirColumn *bounds, const Leaf *leaf, WeirText stored)
{
    if (!stored.data)
        return false;
    if (weir_type_has_offsets(bounds->type))
        return leaf_append_bytes(leaf, bounds, stored, NULL);
    return leaf->width && stored.size == leaf->width &&
           leaf_append(leaf, bounds, (const uint8_t *)stored.data, 1, NULL);
}

static bool is_nan(const WeirColumn *column, size_t row)
{
    return column->type == WEIR_FLOAT32
               ? isnan(((const float *)column->values)[row])
               : column->type == WEIR_FLOAT64 && isnan(((const double *)column->values)[row]);
}

/* The least and the greatest value, or NULL if the file does not tell them reliably. */
static WeirColumn *read_bounds(const Statistics *statistics, const Leaf *leaf)
{
    bool ordered = leaf->order == ORDER_OF_TYPE ||
                   (leaf->order == ORDER_IEEE_754 && is_float(leaf->field->type));
    bool modern = ordered && statistics->min.data && statistics->max.data;
    if (!keeps_order(leaf) || (!modern && !is_signed(leaf)))
        return NULL;
    g_autoptr(WeirColumn) bounds = weir_column_new(leaf->field->type, 2);
    if (!append_bound(bounds, leaf, modern ? statistics->min : statistics->old_min) ||
        !append_bound(bounds, leaf, modern ? statistics->max : statistics->old_max) ||
        is_nan(bounds, 0) || is_nan(bounds, 1) || weir_column_compare(bounds, 0, bounds, 1) > 0)
        return NULL;
    return g_steal_pointer(&bounds);
}

bool chunk_may_pass(const ColumnChunk *chunk, const Leaf *leaf, const WeirPredicate *predicate)
{
    const Statistics *statistics = &chunk->statistics;
    WeirComparison comparison = predicate->comparison;
    /* Bounds leave out NaN, which is above every number, and which SQLite takes for NULL. */
    bool nans = is_float(leaf->field->type) && statistics->nan_count != 0;
    bool nulls = nans || (leaf->max_definition && statistics->null_count != 0);
    if (comparison == WEIR_IS_NULL)
        return nulls;
    if (predicate->or_null && nulls)
        return true;
    if (leaf->max_definition && statistics->null_count == chunk->value_count)
        return false;
    if (comparison == WEIR_IS_NOT_NULL ||
        (nans && (comparison == WEIR_NOT_EQUAL || comparison == WEIR_GREATER ||
                  comparison == WEIR_GREATER_OR_EQUAL)))
        return true;
    g_autoptr(WeirColumn) bounds = read_bounds(statistics, leaf);
    return !bounds || weir_predicate_may_pass(predicate, bounds, 0, 1);
}
