/* One reading of a table, before types: batches as the source gives them, renamed, unfolded, gated
 * and cut off as its options say. */
#pragma once

#include "table/table.h"

/* `wanted` and `types_only` are as for file_scan_open(). */
Pass *pass_open(WeirTable *table, const bool *wanted, bool types_only, GError **error);
void pass_close(Pass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pass, pass_close)

/* No rows, but the columns that the source declares; or NULL. */
WeirBatch *pass_columns(Pass *pass);
/* Adds batches to `sample` until there are enough. They will be read again as the first splits. */
bool pass_read_ahead(Pass *pass, GPtrArray *sample, bool (*enough)(const GPtrArray *, void *data),
                     void *data, bool *ended, GError **error);
/* Passes on as much of the hints as is safe. At most once, before any split is taken. */
void pass_hint(Pass *pass, const WeirHints *hints);

typedef struct PassSplit PassSplit;

/* Any thread. */
WeirStep pass_next_split(Pass *pass, PassSplit **split, GError **error);
size_t pass_split_number(const PassSplit *split);
WeirStep pass_read(Pass *pass, PassSplit *split, WeirBatch **batch, GError **error);
void pass_free_split(Pass *pass, PassSplit *split);
