/* Moves one table's rows into sinks. Workers read, type and encode batches in any order; each
 * sink's own thread then writes the pieces in the input's order. */
#pragma once

#include "exec/sink.h"
#include "table/scan.h"

typedef struct {
    Sink *sink; /* begun */
    const Conversion *conversion;
} Route;

/* `types_are_final` lets a stream's held bytes go early. */
bool flow_run(WeirTable *table, const Route *routes, size_t count, bool types_are_final,
              GError **error);
