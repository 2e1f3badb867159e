/* Reads only a table's new rows. A run reads from a floor (the highest value so far, less the
 * lookback) and the rows whose cursor is NULL, and leaves out those whose hashes it has kept. So
 * rows that tie at the boundary, commit late or have no cursor are each loaded once. */
#pragma once

#include "state/checkpoint.h"
#include "table/table.h"

typedef struct Cursor Cursor;

/* Becomes the table's gate; free it after the run's tables are closed. With `from` or `until` it
 * reads that range, the end left out, and the mark is not used. The mark must outlive it. With
 * `wants_changes`, a row that has changed is new even if its cursor has not moved. */
Cursor *cursor_apply(WeirTable *table, Mark mark, const char *from, const char *until,
                     bool wants_changes);
void cursor_free(Cursor *cursor);

/* Of the reading that ended last. */
bool cursor_has_new_rows(const Cursor *cursor);
void cursor_save(const Cursor *cursor, const char *source, CheckpointWriter *writer);
