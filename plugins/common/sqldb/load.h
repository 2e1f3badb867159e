/* Carries pieces of rows into a table, and reports the bad ones in their order. */
#pragma once

#include "sqldb/layout.h"
#include "sqldb/session.h"

typedef struct SqlLoad SqlLoad;

typedef struct {
    int64_t written; /* rows that were not bad */
    int64_t rejected;
    int64_t unmatched;
} SqlTally;

/* The layout's table must outlive the load. It commits after each `batch_size` rows, unless that is
 * 0. Every call but `encode` needs the session's lock. */
SqlLoad *sql_load_new(SqlMember *member, const SqlLayout *layout, const WeirSchema *schema,
                      int64_t batch_size, GError **error);
void sql_load_free(SqlLoad *load);
void sql_load_encode(const SqlLoad *load, WeirPiece *piece);
bool sql_load_write(SqlLoad *load, const WeirPiece *piece, GError **error);
/* After the last piece. */
bool sql_load_finish(SqlLoad *load, GError **error);
const SqlTally *sql_load_tally(const SqlLoad *load);
/* After a commit: counts its rows in the report, if the load commits as it goes. */
void sql_load_committed(SqlLoad *load);
