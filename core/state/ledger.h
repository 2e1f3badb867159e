/* The files that a source has loaded, so that new, resent and changed ones are told apart. */
#pragma once

#include "state/checkpoint.h"
#include "table/table.h"

typedef struct Ledger Ledger;

/* Lists the table's files and leaves it only those to be read. Files in `folder`, which may be
 * NULL, are known by their paths from it. The mark must outlive the ledger. */
Ledger *ledger_apply(WeirTable *table, Mark mark, const char *folder, GError **error);
void ledger_free(Ledger *ledger);

bool ledger_has_new_files(const Ledger *ledger);
/* Also when a file was only sent again, and so has another version. */
bool ledger_has_changed(const Ledger *ledger);
void ledger_save(const Ledger *ledger, const char *source, CheckpointWriter *writer);
