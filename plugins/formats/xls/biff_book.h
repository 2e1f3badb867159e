/* A workbook of Excel 5 to 2003. Its cells may come in any order, so a sheet is read whole. */
#pragma once

#include "records.h"

#include <sheets/book.h>

typedef struct {
    Book book;
    WeirBuffer stream;
    Records records;
    GArray *cells; /* of the open sheet */
    WeirBuffer texts;
    size_t next_cell;
} BiffBook;

/* Reads the records that come before the sheets. */
bool globals_read(BiffBook *biff, GError **error);

/* The methods of its BookClass. */
bool cells_open_sheet(Book *book, const Sheet *sheet, GError **error);
WeirStep cells_next_row(Book *book, SheetRow *row, GError **error);
