/* All that is settled about a file before its rows are read, by options or by detection. */
#pragma once

#include "dialect.h"

typedef struct {
    Dialect dialect;
    GArray *gaps; /* that the dialect refers to, or NULL */
    WeirSchema *schema;
    size_t sure_columns; /* those after these have no name, and count only if they have values */
    bool trailing_delimiter; /* rows may have one more field than the schema, if it is empty */
    bool pad_rows;           /* rows may have fewer fields */
    bool keep_blank_rows;
    int64_t skip_footer;
    bool vectorised; /* the kernels of scan_avx2.h apply */
} Table;

/* With one column, an empty line is how a NULL is written. */
static inline bool table_has_empty_rows(const Table *table)
{
    return table->schema->count == 1;
}
