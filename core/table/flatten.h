/* --flatten-nested: unfolds objects into columns with dotted names, before types are inferred. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct {
    int64_t max_depth;
    bool keep_parents;
} FlattenRules;

/* A batch with the same rows, origin and faults. It takes json columns and nested cells; the new
 * columns are cells, or typed where the field's shape tells. A path gets the same name in every
 * batch, and two paths never get one name. Safe in any thread. */
WeirBatch *flatten_batch(const WeirBatch *batch, const FlattenRules *rules);
