/* Finds the table in one sheet, and gives its rows as batches of cells. */
#pragma once

#include "range.h"

#include <layout/layout.h>

typedef struct {
    Range range;
    WeirSwitch header;
    int64_t skip_footer;
    bool keep_blank_rows;
    bool name_sheet;          /* add the hidden column _sheet */
    const char *const *nulls; /* or NULL */
} SheetRules;

typedef struct SheetTable SheetTable;

/* A book has one open table at a time. All the arguments outlive it. */
SheetTable *sheet_table_open(Book *book, const Sheet *sheet, const SheetRules *rules,
                             GError **error);
void sheet_table_free(SheetTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SheetTable, sheet_table_free)

/* The columns so far: a later row may add some. */
const WeirSchema *sheet_table_schema(const SheetTable *table);
/* Sets a batch unless it fails. `rows` counts those given or refused, across sheets. */
WeirStep sheet_table_read(SheetTable *table, int64_t *rows, WeirBatch **batch, GError **error);
