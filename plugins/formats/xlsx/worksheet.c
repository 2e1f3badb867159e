#include "workbook.h"

#include <inttypes.h>
#include <sheets/numbers.h>
#include <sheets/range.h>

enum { EXACT_DIGITS = 15 };

typedef enum {
    TYPE_NUMBER,
    TYPE_SHARED,
    TYPE_INLINE,
    TYPE_RESULT,
    TYPE_BOOL,
    TYPE_ERROR,
    TYPE_DATE
} CellType;

typedef struct {
    uint32_t column;
    CellType type;
    NumberStyle style;
    bool has_formula;
} CellTag;

bool worksheet_open(Book *book, const Sheet *sheet, GError **error)
{
    Workbook *workbook = (Workbook *)book;
    workbook->row_number = 0;
    if (!sheet->part)
        return weir_fail(error, "the workbook does not say where this sheet is");
    return markup_open(&workbook->sheet, workbook->package, sheet->part, error);
}

/* UINT64_MAX unless it is digits, and few enough. */
static inline uint64_t parse_index(WeirText text)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned)text.data[i] - '0';
        if (digit > 9)
            return UINT64_MAX;
        value = value * 10 + digit;
    }
    return text.size && text.size < 19 ? value : UINT64_MAX;
}

static CellType parse_type(WeirText name)
{
    switch (*name.data) {
    case 's':
        return name.size == 1 ? TYPE_SHARED : TYPE_RESULT;
    case 'i':
        return TYPE_INLINE;
    case 'b':
        return TYPE_BOOL;
    case 'e':
        return TYPE_ERROR;
    case 'd':
        return TYPE_DATE;
    default:
        return TYPE_NUMBER;
    }
}

static CellTag read_cell_tag(const Workbook *workbook, uint32_t next_column)
{
    CellTag tag = {.column = next_column, .style = book_style(&workbook->book, 0)};
    for (size_t i = 0; i < workbook->sheet.attribute_count; i++) {
        Attribute attribute = workbook->sheet.attributes[i];
        if (text_is(attribute.name, "r"))
            tag.column = read_column_letters(&attribute.value.data) - 1;
        else if (text_is(attribute.name, "s"))
            tag.style = book_style(&workbook->book, parse_index(attribute.value));
        else if (text_is(attribute.name, "t"))
            tag.type = parse_type(attribute.value);
    }
    return tag;
}

/* Whether the text is already how weir spells its number. Excel often writes 17 digits, of which
 * the last are the double's noise; a whole number's digits are all meant. */
static bool is_plain_number(WeirText text)
{
    size_t sign = *text.data == '-', point = 0;
    for (size_t at = sign; at < text.size; at++) {
        if (text.data[at] == '.' && !point && at > sign)
            point = at;
        else if (!g_ascii_isdigit(text.data[at]))
            return false;
    }
    size_t whole_digits = (point ? point : text.size) - sign;
    if (!whole_digits || (whole_digits > 1 && text.data[sign] == '0'))
        return false;
    return point ? text.size - sign <= EXACT_DIGITS + 1 && text.data[text.size - 1] > '0'
                 : !sign || text.data[1] != '0';
}

static WeirCellKind append_number(const Book *book, NumberStyle style, WeirText text,
                                  WeirBuffer *out)
{
    double value;
    bool plain = style == STYLE_NUMBER && is_plain_number(text);
    if (!plain && weir_parse_float64(text, &value))
        return number_append(book, style, value, out);
    weir_buffer_append(out, text.data, text.size);
    return plain ? WEIR_CELL_NUMBER : WEIR_CELL_TEXT;
}

static WeirCellKind append_iso_date(WeirText text, WeirBuffer *out)
{
    int64_t moment;
    bool zoned;
    bool is_stamp = weir_parse_timestamp(text, WEIR_MILLIS, &moment, &zoned);
    if (is_stamp && !zoned && moment % DAY_MILLIS == 0) {
        out->size += weir_format_date(weir_buffer_reserve(out, WEIR_FORMAT_SIZE),
                                      (int32_t)(moment / DAY_MILLIS));
        return WEIR_CELL_MOMENT;
    }
    weir_buffer_append(out, text.data, text.size);
    return is_stamp || weir_parse_timestamp(text, WEIR_NANOS, &moment, &zoned) ||
                   weir_parse_time(text, WEIR_NANOS, &moment)
               ? WEIR_CELL_MOMENT
               : WEIR_CELL_TEXT;
}

static WeirText without_white_space(WeirText text)
{
    while (text.size && g_ascii_isspace(text.data[text.size - 1]))
        text.size--;
    while (text.size && g_ascii_isspace(*text.data))
        text = (WeirText){text.data + 1, text.size - 1};
    return text;
}

/* Adds the cell whose <v> held `value`. A formula that gives "" is how a sheet says "no value". */
static bool add_value(const Book *book, const CellTag *tag, WeirText value, SheetRow *row,
                      GError **error)
{
    if (tag->type != TYPE_RESULT && tag->type != TYPE_INLINE)
        value = without_white_space(value);
    if (!value.size)
        return true;
    size_t start = row->text.size;
    WeirCellKind kind = WEIR_CELL_TEXT;
    switch (tag->type) {
    case TYPE_NUMBER:
        kind = append_number(book, tag->style, value, &row->text);
        break;
    case TYPE_SHARED:
        if (!book_append_string(book, parse_index(value), row, error))
            return false;
        break;
    case TYPE_BOOL:
        kind = WEIR_CELL_BOOL;
        weir_buffer_append_string(&row->text, strchr("0fF", *value.data) ? "false" : "true");
        break;
    case TYPE_DATE:
        kind = append_iso_date(value, &row->text);
        break;
    default:
        weir_buffer_append(&row->text, value.data, value.size);
        markup_decode_characters(&row->text, start);
    }
    return row_end_cell(row, tag->column, start, kind, tag->type == TYPE_ERROR, error);
}

static void warn_of_formula(Workbook *workbook, const CellTag *tag)
{
    char letters[4];
    if (!workbook->warned_of_formulas)
        weir_warn(workbook->book.context,
                  "the formula in cell %s%" PRId64
                  " has no saved result, so it and any like it are "
                  "NULL; open the workbook in a spreadsheet and save it again",
                  column_letters(tag->column, letters), workbook->row_number);
    workbook->warned_of_formulas = true;
}

static bool read_cell(Workbook *workbook, CellTag *tag, SheetRow *row, GError **error)
{
    Markup *markup = &workbook->sheet;
    WeirBuffer *value = &workbook->value;
    value->size = 0;
    size_t start = row->text.size;
    bool has_string = false;
    while (!markup_closes(markup, "c")) {
        bool is_value = markup_opens(markup, "v") && !markup->empty;
        tag->has_formula |= markup_opens(markup, "f");
        if (markup_opens(markup, "is")) {
            has_string = true;
            if (!markup_read_string(markup, &row->text, error))
                return false;
        }
        if (!markup_next_inside(markup, is_value ? value : NULL, error))
            return false;
    }
    if (has_string)
        return row_end_cell(row, tag->column, start, WEIR_CELL_TEXT, false, error);
    if (tag->has_formula && !value->size && tag->type != TYPE_RESULT)
        warn_of_formula(workbook, tag);
    return add_value(&workbook->book, tag, (WeirText){value->data, value->size}, row, error);
}

static bool read_row(Workbook *workbook, SheetRow *row, GError **error)
{
    Markup *markup = &workbook->sheet;
    uint64_t number = (uint64_t)workbook->row_number + 1;
    for (size_t i = 0; i < markup->attribute_count; i++)
        if (text_is(markup->attributes[i].name, "r"))
            number = parse_index(markup->attributes[i].value);
    /* Some programs write more rows than Excel takes. */
    if (!number || number > (uint64_t)workbook->row_number + SHEET_MOST_ROWS || number > INT32_MAX)
        return weir_fail(error, "the row after %" PRId64 " has an impossible number",
                         workbook->row_number);
    row->number = workbook->row_number = (int64_t)number;
    uint32_t next_column = 0;
    while (!markup_closes(markup, "row")) {
        if (markup_opens(markup, "c")) {
            CellTag tag = read_cell_tag(workbook, next_column);
            if (!read_cell(workbook, &tag, row, error))
                return false;
            next_column = tag.column + 1;
        }
        if (!markup_next_inside(markup, NULL, error))
            return false;
    }
    return true;
}

WeirStep worksheet_next_row(Book *book, SheetRow *row, GError **error)
{
    Workbook *workbook = (Workbook *)book;
    Markup *markup = &workbook->sheet;
    do {
        if (!markup_next_inside(markup, NULL, error) || !weir_keep_going(book->context, error))
            return WEIR_FAILED;
        if (markup_opens(markup, "row"))
            return read_row(workbook, row, error) ? WEIR_MORE : WEIR_FAILED;
    } while (!markup_closes(markup, "sheetData") && !markup_closes(markup, "worksheet"));
    /* The checksum comes at the very end. */
    WeirStep step;
    do
        step = markup_next(markup, NULL, error);
    while (step == WEIR_MORE);
    return step;
}
