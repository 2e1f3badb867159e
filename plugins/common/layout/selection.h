/* The columns of a table that the run needs. */
#pragma once

#include <weir/source.h>

typedef struct {
    WeirSchema *schema;
    size_t *positions; /* of each in the table */
} Selection;

/* Replaces the selection, which starts as zeros. Without hints it is every column. */
void selection_set(Selection *selection, const WeirSchema *table, const WeirHints *hints);
void selection_clear(Selection *selection);
