/* A reading of a table whose bad rows go to the error policy. The executor reads a scan untyped and
 * converts each batch once for each sink; weir_scan_read() does both steps for an engine. */
#pragma once

#include "table/typing.h"

/* Of every column that is not hidden. */
WeirScan *scan_open_untyped(WeirTable *table, GError **error);
WeirStep scan_read_untyped(WeirScan *scan, void *split, WeirBatch **batch, GError **error);
/* As conversion_apply(), and marks the table if it is contradicted. */
WeirBatch *scan_convert(WeirScan *scan, const Conversion *conversion, const WeirBatch *batch,
                        size_t split_number, GError **error);

/* Batches from the table's start, on this thread, until there are `enough` rows. The types are
 * settled first, unless it is a pipe that goes on and on. */
GPtrArray *scan_collect(WeirTable *table, const WeirHints *hints, size_t enough, GError **error);
bool predicate_passes_row(const WeirPredicate *predicate, const WeirColumn *values, size_t row);
