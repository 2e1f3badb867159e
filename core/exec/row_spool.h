/* Typed batches put aside, to be read again as a table. */
#pragma once

#include "table/table.h"

typedef struct RowSpool RowSpool;

RowSpool *row_spool_new(Run *run, const WeirSchema *schema);
void row_spool_free(RowSpool *spool);
/* Keeps the batch's columns that the spool's schema names. */
bool row_spool_add(RowSpool *spool, const WeirBatch *batch, GError **error);
/* A table of the rows, in any run that ends before the spool is freed. */
WeirTable *row_spool_table(RowSpool *spool, Run *run, const char *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowSpool, row_spool_free)
