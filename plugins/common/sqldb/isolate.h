/* Finds the rows that a server refuses, while the others still go in bulk. */
#pragma once

#include "sqldb/driver.h"

typedef struct {
    SqlConnection *connection;
    /* Writes rows as SqlDriver.write does; the rows of refusals count from `first`. */
    bool (*attempt)(void *data, size_t first, size_t count, GArray *refusals, GError **error);
    /* Told of each bad row, in order. False ends the search. */
    bool (*reject)(void *data, size_t row, const char *column, const char *message, GError **error);
    void *data;
    size_t stride; /* how many rows to try at once, learnt as it goes; 0 at first */
} SqlIsolation;

/* Writes the good rows, in order and under a savepoint, and rejects the others. */
bool sql_isolate(SqlIsolation *isolation, size_t first, size_t count, GError **error);
