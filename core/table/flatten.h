/* --flatten-nested: unfolds objects into columns with dotted names, before types are inferred. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

/* One for each source. It remembers names, so that a path gets the same one in every batch and two
 * paths never share one: after a column "a.b", the member b of a column a is "a.b_2". */
typedef struct Flattener Flattener;

/* Without `keep_parents`, a column keeps only the values that were not unfolded, if any. */
Flattener *flattener_new(int64_t max_depth, bool keep_parents);
void flattener_free(Flattener *flattener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flattener, flattener_free)

/* A batch with the same rows, origin and faults. It takes json columns and nested cells; the new
 * columns are cells, or typed where the field's shape tells. A list of objects gives a list for
 * each key. Fails where keys are data, and would give a table of almost nothing but NULLs. Safe in
 * any thread. */
WeirBatch *flatten_batch(Flattener *flattener, const WeirBatch *batch, GError **error);
