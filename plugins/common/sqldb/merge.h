/* Update, upsert and delete: rows go to a staging table in bulk, and from there by a join. */
#pragma once

#include "sqldb/layout.h"

typedef struct SqlMerge SqlMerge;

/* Creates the staging table, with the pairs' columns and then SQL_ORDINAL. */
SqlMerge *sql_merge_new(const SqlLayout *layout, const GArray *pairs, unsigned number,
                        GError **error);
void sql_merge_free(SqlMerge *merge);
/* The staging table's name. */
const char *sql_merge_stage(const SqlMerge *merge);

bool sql_merge_empty_stage(SqlMerge *merge, GError **error);
/* After rows were staged, and before they are applied. */
bool sql_merge_inspect(SqlMerge *merge, GError **error);
/* Applies the staged rows with these ordinals, and adds those with no match to `unmatched`. */
bool sql_merge_apply(SqlMerge *merge, size_t first, size_t count, int64_t *unmatched,
                     GError **error);
bool sql_merge_drop_stage(SqlMerge *merge, GError **error);
