/* Brings a batch into the table's types, and finds the rows that the database would refuse or,
 * worse, alter. */
#pragma once

#include "sqldb/layout.h"

typedef struct {
    const char *column;
    char *message; /* NULL for a row that fits */
} SqlMisfit;

typedef struct {
    WeirColumn **columns; /* one for each pair, of the rows that fit */
    size_t column_count;
    size_t length;
    SqlMisfit *misfits; /* one for each row of the batch; NULL if all fit */
    size_t batch_length;
} SqlFitted;

/* `fields` has the type to make of each pair. */
SqlFitted sql_fit(const WeirBatch *batch, const GArray *pairs, const WeirField *fields);
void sql_fitted_clear(SqlFitted *fitted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SqlFitted, sql_fitted_clear)
