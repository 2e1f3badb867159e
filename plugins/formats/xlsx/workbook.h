#pragma once

#include "markup.h"

#include <sheets/book.h>

typedef struct {
    Book book;
    zip_t *package;
    Markup sheet;
    int64_t row_number;
    WeirBuffer value; /* of the cell being read */
    bool warned_of_formulas;
} Workbook;

/* Reads all but the sheets. */
Book *workbook_open(const char *path, WeirContext *context, GError **error);

/* The methods of its BookClass. */
bool worksheet_open(Book *book, const Sheet *sheet, GError **error);
WeirStep worksheet_next_row(Book *book, SheetRow *row, GError **error);
