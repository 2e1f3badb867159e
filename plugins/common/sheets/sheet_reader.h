/* The reader of any format that can open a Book. */
#pragma once

#include "book.h"

#include <layout/layout.h>

typedef struct {
    const char *sheet, *start_page, *range;
    const char *const *nulls;
    bool keep_blank_rows;
    LayoutConfig layout;
} SheetConfig;

extern const WeirOption sheet_options[];

/* Takes over the book, which may be NULL with the error set. */
void *sheet_reader_open(const WeirSourceRequest *request, Book *book, WeirError **error);
const WeirSchema *sheet_reader_schema(void *self);
WeirStep sheet_reader_read(void *self, void *split, WeirBatch **batch, WeirError **error);
void sheet_reader_close(void *self);

#define SHEET_READER(opener)                                                                       \
    {                                                                                              \
        .size = sizeof(WeirSourceClass), .options = sheet_options,                                 \
        .config_size = sizeof(SheetConfig), .open = (opener), .schema = sheet_reader_schema,       \
        .read = sheet_reader_read, .close = sheet_reader_close                                     \
    }
