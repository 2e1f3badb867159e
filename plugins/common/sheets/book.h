/* A workbook, whatever its file format: sheets, shared strings, styles, and rows of cells. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

enum { SHEET_MOST_ROWS = 1048576, SHEET_MOST_COLUMNS = 16384 };

typedef struct {
    uint32_t column; /* from 0 */
    WeirCell value;  /* in the row's text */
    bool is_error;   /* such as #N/A, which is then its text */
} SheetCell;

/* Only the cells that have a value, from left to right. */
typedef struct {
    int64_t number; /* from 1 */
    WeirBuffer cells;
    WeirBuffer text;
} SheetRow;

typedef struct {
    char *name;
    bool visible;
    bool has_cells; /* not a chart or a macro */
    char *part;     /* where it is, in a package... */
    size_t offset;  /* ...or in a stream */
} Sheet;

typedef struct Book Book;

typedef struct {
    bool (*open_sheet)(Book *book, const Sheet *sheet, GError **error);
    /* Fills an empty row. Rows come in rising order, and may have no cells. */
    WeirStep (*next_row)(Book *book, SheetRow *row, GError **error);
    /* Frees all but what book_init() made. */
    void (*free)(Book *book);
} BookClass;

/* A format's own struct starts with this. */
struct Book {
    const BookClass *methods;
    WeirContext *context;
    GArray *sheets;
    bool dates_from_1904;
    GHashTable *formats;    /* the id of each format that the book defines -> its NumberStyle */
    GByteArray *styles;     /* the NumberStyle of each cell style */
    WeirBuffer strings;     /* shared strings, end to end */
    WeirBuffer string_ends; /* size_t */
};

void book_init(Book *book, const BookClass *methods, WeirContext *context);
void book_free(Book *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Book, book_free)

/* Formats must come before the styles that use them. */
void book_add_format(Book *book, uint32_t id, const char *code);
void book_add_style(Book *book, uint32_t format_id);
/* Ends a shared string whose bytes the caller has appended to `strings`. */
void book_end_string(Book *book);
/* Appends a shared string to the row's text. */
bool book_append_string(const Book *book, uint64_t index, SheetRow *row, GError **error);

/* Ends a cell whose text the caller has appended to the row's, from `start` on. */
bool row_end_cell(SheetRow *row, uint32_t column, size_t start, WeirCellKind kind, bool is_error,
                  GError **error);

static inline size_t row_length(const SheetRow *row)
{
    return row->cells.size / sizeof(SheetCell);
}

static inline SheetCell *row_cells(const SheetRow *row)
{
    return (SheetCell *)row->cells.data;
}

static inline WeirText row_text(const SheetRow *row, const SheetCell *cell)
{
    return (WeirText){row->text.data + cell->value.offset, cell->value.tag >> 4};
}
