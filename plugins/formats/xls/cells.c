#include "biff_book.h"

#include <sheets/numbers.h>
#include <string.h>

enum {
    RECORD_FORMULA = 0x0006,
    RECORD_PACKED_NUMBERS = 0x00bd,
    RECORD_RICH_LABEL = 0x00d6,
    RECORD_SHARED_LABEL = 0x00fd,
    RECORD_NUMBER = 0x0203,
    RECORD_LABEL = 0x0204,
    RECORD_BOOL_OR_ERROR = 0x0205,
    RECORD_FORMULA_TEXT = 0x0207,
    RECORD_PACKED_NUMBER = 0x027e,
};

enum { RESULT_TEXT, RESULT_BOOL, RESULT_ERROR };

typedef enum { HOLDS_NUMBER, HOLDS_SHARED, HOLDS_TEXT, HOLDS_BOOL, HOLDS_ERROR } Holds;

typedef struct {
    uint16_t row, column, style;
    uint8_t holds;
    union {
        double number;
        uint64_t code; /* of a shared string, a bool or an error */
        struct {
            uint32_t start, size;
        } text;
    };
} Cell;

static Cell read_place(Records *records)
{
    uint64_t place = records_read(records, 6);
    return (Cell){.row = (uint16_t)place,
                  .column = (uint16_t)(place >> 16),
                  .style = (uint16_t)(place >> 32)};
}

static void add(BiffBook *biff, Cell cell, Holds holds, uint64_t code)
{
    cell.holds = holds;
    cell.code = code;
    g_array_append_val(biff->cells, cell);
}

/* Thirty bits of an integer or of a double, and perhaps in hundredths. */
static void add_packed_number(BiffBook *biff, Cell cell)
{
    uint32_t packed = (uint32_t)records_read(&biff->records, 4);
    cell.code = (uint64_t)(packed & ~3u) << 32;
    if (packed & 2)
        cell.number = (int32_t)packed >> 2;
    if (packed & 1)
        cell.number /= 100;
    add(biff, cell, HOLDS_NUMBER, cell.code);
}

static void add_packed_numbers(BiffBook *biff)
{
    Records *records = &biff->records;
    Cell cell = read_place(records);
    for (; !records->damaged && records->end - records->at >= 6; cell.column++) {
        add_packed_number(biff, cell);
        cell.style = (uint16_t)records_read(records, 2);
    }
}

static void add_text(BiffBook *biff, Cell cell, bool keep_empty)
{
    size_t start = biff->texts.size;
    records_read_string(&biff->records, 2, &biff->texts);
    biff->records.damaged |= biff->texts.size > UINT32_MAX;
    cell.text.start = (uint32_t)start;
    cell.text.size = (uint32_t)(biff->texts.size - start);
    if (cell.text.size || keep_empty)
        add(biff, cell, HOLDS_TEXT, cell.code);
}

/* A result that is no number is spelt as a NaN. A text comes in a later record. */
static void add_formula_result(BiffBook *biff, Cell cell)
{
    uint64_t result = records_read(&biff->records, 8);
    uint8_t kind = (uint8_t)result;
    if (result >> 48 != 0xffff)
        add(biff, cell, HOLDS_NUMBER, result);
    else if (kind == RESULT_BOOL || kind == RESULT_ERROR)
        add(biff, cell, kind == RESULT_BOOL ? HOLDS_BOOL : HOLDS_ERROR, (uint8_t)(result >> 16));
}

static void read_record(BiffBook *biff, Cell *formula)
{
    Records *records = &biff->records;
    Cell cell;
    switch (records->type) {
    case RECORD_NUMBER:
        cell = read_place(records);
        add(biff, cell, HOLDS_NUMBER, records_read(records, 8));
        break;
    case RECORD_SHARED_LABEL:
        cell = read_place(records);
        add(biff, cell, HOLDS_SHARED, records_read(records, 4));
        break;
    case RECORD_BOOL_OR_ERROR: {
        cell = read_place(records);
        uint64_t value = records_read(records, 2);
        add(biff, cell, value >> 8 ? HOLDS_ERROR : HOLDS_BOOL, (uint8_t)value);
        break;
    }
    case RECORD_PACKED_NUMBER:
        add_packed_number(biff, read_place(records));
        break;
    case RECORD_PACKED_NUMBERS:
        add_packed_numbers(biff);
        break;
    case RECORD_LABEL:
    case RECORD_RICH_LABEL:
        add_text(biff, read_place(records), true);
        break;
    case RECORD_FORMULA:
        *formula = read_place(records);
        add_formula_result(biff, *formula);
        break;
    case RECORD_FORMULA_TEXT:
        add_text(biff, *formula, false);
        break;
    default:
        break;
    }
}

static int compare_places(const void *left, const void *right)
{
    const Cell *a = left, *b = right;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

static void sort_cells(GArray *cells)
{
    const Cell *all = (const Cell *)cells->data;
    for (size_t i = 1; i < cells->len; i++) {
        if (compare_places(&all[i - 1], &all[i]) > 0) {
            g_array_sort(cells, compare_places);
            return;
        }
    }
}

bool cells_open_sheet(Book *book, const Sheet *sheet, GError **error)
{
    BiffBook *biff = (BiffBook *)book;
    Records *records = &biff->records;
    g_clear_pointer(&biff->cells, g_array_unref);
    biff->cells = g_array_new(false, false, sizeof(Cell));
    biff->next_cell = biff->texts.size = 0;
    records->at = records->end = sheet->offset;
    records->damaged = !records_next(records) || records->type != RECORD_BEGIN;
    Cell formula = {0};
    /* A chart in the sheet nests a stream of its own, with cells of its own. */
    for (size_t depth = 1; depth && records_next(records);) {
        depth += records->type == RECORD_BEGIN;
        depth -= records->type == RECORD_END;
        if (depth == 1)
            read_record(biff, &formula);
    }
    sort_cells(biff->cells);
    return !records->damaged || weir_fail(error, "the sheet is damaged or cut short");
}

static const char *error_name(uint64_t code)
{
    static const char *const names[] = {
        [0x00] = "#NULL!", [0x07] = "#DIV/0!", [0x0f] = "#VALUE!", [0x17] = "#REF!",
        [0x1d] = "#NAME?", [0x24] = "#NUM!",   [0x2a] = "#N/A"};
    return code < G_N_ELEMENTS(names) && names[code] ? names[code] : "#ERROR!";
}

static bool add_to_row(const BiffBook *biff, const Cell *cell, SheetRow *row, GError **error)
{
    const Book *book = &biff->book;
    size_t start = row->text.size;
    WeirCellKind kind = WEIR_CELL_TEXT;
    switch (cell->holds) {
    case HOLDS_NUMBER:
        kind = number_append(book, book_style(book, cell->style), cell->number, &row->text);
        break;
    case HOLDS_SHARED:
        if (!book_append_string(book, cell->code, row, error))
            return false;
        break;
    case HOLDS_TEXT:
        if (cell->text.size)
            weir_buffer_append(&row->text, biff->texts.data + cell->text.start, cell->text.size);
        break;
    case HOLDS_BOOL:
        kind = WEIR_CELL_BOOL;
        weir_buffer_append_string(&row->text, cell->code ? "true" : "false");
        break;
    default:
        weir_buffer_append_string(&row->text, error_name(cell->code));
    }
    return row_end_cell(row, cell->column, start, kind, cell->holds == HOLDS_ERROR, error);
}

WeirStep cells_next_row(Book *book, SheetRow *row, GError **error)
{
    BiffBook *biff = (BiffBook *)book;
    if (biff->next_cell == biff->cells->len)
        return WEIR_DONE;
    const Cell *cell = &g_array_index(biff->cells, Cell, biff->next_cell);
    const Cell *end = &g_array_index(biff->cells, Cell, biff->cells->len);
    row->number = cell->row + 1;
    for (; cell < end && cell->row + 1 == row->number; cell++, biff->next_cell++) {
        /* Of two records for one cell, Excel shows the later. */
        bool replaced = cell + 1 < end && !compare_places(cell, cell + 1);
        if (!replaced && !add_to_row(biff, cell, row, error))
            return WEIR_FAILED;
    }
    return WEIR_MORE;
}
