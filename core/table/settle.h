/* Reads tables through for their types alone, after a value has contradicted a sample. */
#pragma once

#include "table/table.h"

/* How much of a pipe is read before rows may leave for a sink that cannot take them back. */
#define PIPE_PATIENCE ((int64_t)64 << 20)

/* Whether a pipe has gone on too long, or paused, to wait for its end. */
bool run_is_impatient(const Run *run);
/* Whether no row still to be read can change any table's types. */
bool tables_are_final(Run *run);
/* Marks every table that is not final, as if it had been contradicted. */
void tables_doubt_all(Run *run);
/* Settles a marked table. With `patiently` unset, gives up on a pipe as run_is_impatient() says. */
bool table_settle_if_doubted(WeirTable *table, bool patiently, GError **error);
