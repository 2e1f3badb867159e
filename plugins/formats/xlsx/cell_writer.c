#include "cell_writer.h"

#include "markup.h"

#include <math.h>
#include <sheets/numbers.h>

#define APPEND(out, literal) weir_buffer_append(out, literal, sizeof(literal) - 1)

/* The escape for the character at the start of the text, and its size; or NULL if it needs none. */
static const char *find_escape(WeirText text, size_t *size, char spelt[8])
{
    const uint8_t *at = (const uint8_t *)text.data;
    *size = 1;
    switch (*at) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\r':
        return "&#13;";
    case '\t':
    case '\n':
        return NULL;
    case '_':
        return markup_escaped_character(text) < 0 ? NULL : "_x005F_";
    case 0xef:
        if (text.size < 3 || at[1] != 0xbf || at[2] < 0xbe)
            return NULL;
        *size = 3;
        return at[2] == 0xbe ? "_xFFFE_" : "_xFFFF_";
    default:
        if (*at >= ' ')
            return NULL;
        g_snprintf(spelt, 8, "_x%04X_", *at);
        return spelt;
    }
}

void cell_append_escaped(WeirBuffer *out, WeirText text)
{
    static const bool marked[256] = {
        ['&'] = 1, ['<'] = 1, ['>'] = 1, ['"'] = 1, ['_'] = 1, [0xef] = 1};
    size_t from = 0;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = (uint8_t)text.data[at];
        if (G_LIKELY(byte >= ' ' && !marked[byte]))
            continue;
        char spelt[8];
        size_t size;
        const char *escape = find_escape((WeirText){text.data + at, text.size - at}, &size, spelt);
        if (!escape)
            continue;
        weir_buffer_append(out, text.data + from, at - from);
        weir_buffer_append_string(out, escape);
        from = at + size;
    }
    if (from < text.size)
        weir_buffer_append(out, text.data + from, text.size - from);
}

static bool fits_cell(WeirText text)
{
    size_t units = 0;
    for (size_t at = 0; text.size > LONGEST_CELL_TEXT && at < text.size; at++) {
        uint8_t byte = (uint8_t)text.data[at];
        units += ((byte & 0xc0) != 0x80) + (byte >= 0xf0);
    }
    return units <= LONGEST_CELL_TEXT;
}

static void open_cell(WeirBuffer *out, CellStyle style)
{
    char tag[] = "<c s=\"0\"";
    tag[6] = (char)('0' + style);
    weir_buffer_append(out, tag, style == CELL_PLAIN ? 2 : sizeof tag - 1);
}

bool cell_append_text(WeirBuffer *out, WeirText text, CellStyle style)
{
    if (!fits_cell(text))
        return false;
    open_cell(out, style);
    if (text.size && (g_ascii_isspace(*text.data) || g_ascii_isspace(text.data[text.size - 1])))
        APPEND(out, " t=\"inlineStr\"><is><t xml:space=\"preserve\">");
    else
        APPEND(out, " t=\"inlineStr\"><is><t>");
    cell_append_escaped(out, text);
    APPEND(out, "</t></is></c>");
    return true;
}

static void append_number(WeirBuffer *out, WeirText digits, CellStyle style)
{
    open_cell(out, style);
    APPEND(out, "><v>");
    weir_buffer_append(out, digits.data, digits.size);
    APPEND(out, "</v></c>");
}

static bool is_exact_as_double(const WeirField *field, const WeirColumn *column, size_t row)
{
    const int64_t largest_whole = INT64_C(1) << 53, fifteen_digits = 1000000000000000;
    switch (field->type) {
    case WEIR_FLOAT32:
        return isfinite(((const float *)column->values)[row]);
    case WEIR_FLOAT64:
        return isfinite(((const double *)column->values)[row]);
    case WEIR_DECIMAL: {
        WeirInt128 value = ((const WeirInt128 *)column->values)[row];
        for (int scale = field->scale; scale && ABS(value) >= fifteen_digits && value % 10 == 0;
             scale--)
            value /= 10;
        return ABS(value) < fifteen_digits;
    }
    default:
        if (!weir_type_is_integer(field->type))
            return false;
        int64_t value = weir_column_integer(column, row);
        return value <= largest_whole && value >= (field->type == WEIR_UINT64 ? 0 : -largest_whole);
    }
}

static CellStyle moment_style(WeirType type)
{
    return type == WEIR_DATE          ? CELL_DATE
           : type == WEIR_TIME        ? CELL_TIME
           : type == WEIR_TIMESTAMP   ? CELL_TIMESTAMP
           : type == WEIR_TIMESTAMPTZ ? CELL_UTC
                                      : CELL_PLAIN;
}

/* False for a date outside 1900 to 9999, or a time finer than a millisecond. */
static bool append_moment(WeirBuffer *out, const WeirField *field, int64_t value)
{
    int64_t days = value, millis = 0;
    if (field->type != WEIR_DATE) {
        int64_t second = (int64_t)weir_power_of_ten((int)field->unit), day = second * 86400;
        days = value / day - (value % day < 0);
        int64_t clock = value % day + (value % day < 0 ? day : 0);
        if (clock * 1000 % second)
            return false;
        millis = clock * 1000 / second;
    }
    if (field->type != WEIR_TIME) {
        days += UNIX_EPOCH_SERIAL;
        days -= days <= PHANTOM_LEAP_DAY;
        if (days < 1 || days > LAST_SERIAL)
            return false;
    }
    char digits[WEIR_FORMAT_SIZE];
    size_t size =
        millis ? weir_format_float64(digits, (double)(days * DAY_MILLIS + millis) / DAY_MILLIS)
               : weir_format_int64(digits, days);
    append_number(out, (WeirText){digits, size}, moment_style(field->type));
    return true;
}

static bool append_cell(WeirBuffer *out, const WeirField *field, const WeirColumn *column,
                        const WeirColumn *spelt, size_t row)
{
    if (weir_column_is_null(column, row)) {
        APPEND(out, "<c/>");
    } else if (field->type == WEIR_BOOL) {
        weir_buffer_append_string(out, weir_column_integer(column, row)
                                           ? "<c t=\"b\"><v>1</v></c>"
                                           : "<c t=\"b\"><v>0</v></c>");
    } else if (is_exact_as_double(field, column, row)) {
        append_number(out, weir_column_text(spelt, row), CELL_PLAIN);
    } else if (!moment_style(field->type) ||
               !append_moment(out, field, weir_column_integer(column, row))) {
        return cell_append_text(out, weir_column_text(spelt, row), CELL_PLAIN);
    }
    return true;
}

WeirColumn *cells_spell(const WeirField *field, const WeirColumn *column)
{
    g_autoptr(WeirColumn) spelt = weir_column_to_text(field, column);
    WeirColumn *cells = weir_column_new(WEIR_TEXT, column->length);
    for (size_t row = 0; row < column->length; row++) {
        if (append_cell(&cells->data, field, column, spelt, row))
            weir_column_end_value(cells);
        else
            weir_column_append_null(cells);
    }
    return cells;
}
