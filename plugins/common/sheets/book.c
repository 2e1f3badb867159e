#include "book.h"

#include "numbers.h"

#include <inttypes.h>

static void clear_sheet(void *data)
{
    Sheet *sheet = data;
    g_free(sheet->name);
    g_free(sheet->part);
}

void book_init(Book *book, const BookClass *methods, WeirContext *context)
{
    *book = (Book){.methods = methods,
                   .context = context,
                   .sheets = g_array_new(false, false, sizeof(Sheet)),
                   .formats = g_hash_table_new(NULL, NULL),
                   .styles = g_byte_array_new()};
    g_array_set_clear_func(book->sheets, clear_sheet);
    book_end_string(book);
}

void book_free(Book *book)
{
    g_array_unref(book->sheets);
    g_hash_table_unref(book->formats);
    g_byte_array_unref(book->styles);
    weir_buffer_clear(&book->strings);
    weir_buffer_clear(&book->string_ends);
    book->methods->free(book);
}

void book_add_format(Book *book, uint32_t id, const char *code)
{
    g_hash_table_insert(book->formats, GUINT_TO_POINTER(id), GUINT_TO_POINTER(style_of_code(code)));
}

void book_add_style(Book *book, uint32_t format_id)
{
    void *defined;
    bool found =
        g_hash_table_lookup_extended(book->formats, GUINT_TO_POINTER(format_id), NULL, &defined);
    uint8_t style =
        found ? (uint8_t)GPOINTER_TO_UINT(defined) : (uint8_t)style_of_builtin(format_id);
    g_byte_array_append(book->styles, &style, 1);
}

void book_end_string(Book *book)
{
    weir_buffer_append(&book->string_ends, &book->strings.size, sizeof(size_t));
}

bool book_append_string(const Book *book, uint64_t index, SheetRow *row, GError **error)
{
    const size_t *ends = (const size_t *)book->string_ends.data;
    if (index >= book->string_ends.size / sizeof *ends - 1)
        return weir_fail(error, "row %" PRId64 " refers to a string that the workbook lacks",
                         row->number);
    if (ends[index + 1] > ends[index])
        weir_buffer_append(&row->text, book->strings.data + ends[index],
                           ends[index + 1] - ends[index]);
    return true;
}

bool row_end_cell(SheetRow *row, uint32_t column, size_t start, WeirCellKind kind, bool is_error,
                  GError **error)
{
    size_t length = row_length(row);
    if (column >= SHEET_MOST_COLUMNS || (length && column <= row_cells(row)[length - 1].column))
        return weir_fail(error, "row %" PRId64 " has cells out of order or past column XFD",
                         row->number);
    if (row->text.size > WEIR_MAX_CELL_SIZE)
        return weir_fail(error, "row %" PRId64 " is larger than 256 MiB", row->number);
    if (row->cells.capacity - row->cells.size < sizeof(SheetCell)) {
        weir_buffer_reserve(&row->cells, sizeof(SheetCell));
        weir_buffer_reserve(&row->text, 1); /* so that an empty string has an address */
    }
    row_cells(row)[length] =
        (SheetCell){column, weir_cell(kind, start, row->text.size - start), is_error};
    row->cells.size += sizeof(SheetCell);
    return true;
}
