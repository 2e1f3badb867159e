#include "field.h"
#include "format.h"
#include "json_scan.h"
#include "text.h"

#include <weir/autoptr.h>

enum { LONGEST_ESCAPE = sizeof "\\u0000" - 1 };

static inline char *put_escape(char *out, char byte)
{
    static const char letters['\\' + 1] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n',  ['\r'] = 'r',
        ['\t'] = 't', ['"'] = '"',  ['\\'] = '\\',
    };
    out[0] = '\\';
    out[1] = letters[(unsigned char)byte];
    if (out[1])
        return out + 2;
    memcpy(out + 1, "u00", 3);
    out[4] = (char)('0' + (byte >> 4));
    out[5] = "0123456789abcdef"[byte & 15];
    return out + LONGEST_ESCAPE;
}

void weir_json_append_string(WeirBuffer *out, const char *text, size_t size)
{
    const char *at = size ? text : "", *end = at + size;
    char *to = weir_buffer_reserve(out, size + 2);
    *to++ = '"';
    for (const char *special;; at = special + 1) {
        special = json_find_special(at, end);
        to = mempcpy(to, at, (size_t)(special - at));
        if (special == end)
            break;
        out->size = (size_t)(to - out->data);
        to = put_escape(weir_buffer_reserve(out, (size_t)(end - special) + LONGEST_ESCAPE),
                        *special);
    }
    *to++ = '"';
    out->size = (size_t)(to - out->data);
}

static void append_base64_string(WeirBuffer *out, WeirText bytes)
{
    weir_buffer_append(out, "\"", 1);
    text_append_base64(out, bytes);
    weir_buffer_append(out, "\"", 1);
}

static void append_unchecked_string(WeirBuffer *out, WeirText text)
{
    g_auto(WeirBuffer) repaired = {0};
    if (!weir_utf8_is_valid(text.data, text.size)) {
        text_append_repaired(&repaired, text);
        text = (WeirText){repaired.data, repaired.size};
    }
    weir_json_append_string(out, text.data, text.size);
}

/* NaN and the infinities end in a letter, and every other number in a digit. */
static bool is_json_number(WeirText number)
{
    return number.size && g_ascii_isdigit(number.data[number.size - 1]);
}

static void append_cell(WeirBuffer *out, const WeirColumn *column, WeirCell cell)
{
    WeirText text = weir_cell_text(column, cell);
    WeirCellKind kind = weir_cell_kind(cell);
    if (cell_is_null(cell))
        weir_buffer_append_string(out, "null");
    else if (kind == WEIR_CELL_BINARY)
        append_base64_string(out, text);
    else if (kind == WEIR_CELL_BOOL || (kind == WEIR_CELL_NUMBER && is_json_number(text)) ||
             (kind == WEIR_CELL_NESTED && weir_utf8_is_valid(text.data, text.size)))
        weir_buffer_append(out, text.data, text.size);
    else
        append_unchecked_string(out, text);
}

static void append_fixed(WeirBuffer *out, const WeirField *field, const WeirColumn *column,
                         size_t row)
{
    char spelt[WEIR_FORMAT_SIZE];
    WeirText text = {spelt, format_value(spelt, field, column, row)};
    if (column->type == WEIR_BOOL || (type_is_number(column->type) && is_json_number(text)))
        weir_buffer_append(out, text.data, text.size);
    else
        weir_json_append_string(out, text.data, text.size);
}

void weir_json_append_value(WeirBuffer *out, const WeirField *field, const WeirColumn *column,
                            size_t row)
{
    if (column->type == WEIR_CELLS) {
        append_cell(out, column, ((const WeirCell *)column->values)[row]);
    } else if (weir_column_is_null(column, row)) {
        weir_buffer_append_string(out, "null");
    } else if (weir_type_has_offsets(column->type)) {
        WeirText text = weir_column_text(column, row);
        if (column->type == WEIR_TEXT)
            weir_json_append_string(out, text.data, text.size);
        else if (column->type == WEIR_BINARY)
            append_base64_string(out, text);
        else
            weir_buffer_append(out, text.data, text.size);
    } else {
        append_fixed(out, field, column, row);
    }
}

void weir_json_append_row(WeirBuffer *out, const WeirBatch *batch, size_t row)
{
    const char *separator = "";
    weir_buffer_append_string(out, "{");
    for (size_t i = 0; i < batch->schema->count; i++) {
        const WeirField *field = &batch->schema->fields[i];
        if (!batch->columns[i] || field->flags & WEIR_FIELD_HIDDEN)
            continue;
        weir_buffer_append_string(out, separator);
        append_unchecked_string(out, (WeirText){field->name, strlen(field->name)});
        weir_buffer_append_string(out, ":");
        weir_json_append_value(out, field, batch->columns[i], row);
        separator = ",";
    }
    weir_buffer_append_string(out, "}");
}

/* One scan runs ahead through the bytes of all the values, so that a value which ends before the
 * next special byte is a plain copy. */
static WeirColumn *quote_texts(const WeirColumn *column)
{
    WeirColumn *json = column_new_with_nulls_of(WEIR_JSON, column);
    const int32_t *from = column->values;
    int32_t *offsets = json->values;
    size_t length = column->length, plain_size = column_text_size(column) + 2 * length;
    const char *data = column->data.data, *end = data + from[length];
    const char *special = json_find_special(data + from[0], end);
    char *out = weir_buffer_reserve(&json->data, plain_size + (special < end ? plain_size / 8 : 0));
    char *start = out;
    const uint8_t *validity = column->validity;
    for (size_t row = 0; row < length; row++) {
        const char *at = data + from[row], *stop = data + from[row + 1];
        size_t quote = validity ? validity[row >> 3] >> (row & 7) & 1 : 1;
        *out = '"';
        out += quote;
        while (G_UNLIKELY(special < stop)) {
            json->data.size = (size_t)(out - start);
            out = weir_buffer_reserve(&json->data,
                                      (size_t)(end - at) + 2 * (length - row) + LONGEST_ESCAPE);
            start = json->data.data;
            out = put_escape(copy_wide(out, at, (size_t)(special - at)), *special);
            at = special + 1;
            special = json_find_special(at, end);
        }
        out = copy_wide(out, at, (size_t)(stop - at));
        *out = '"';
        out += quote;
        offsets[row + 1] = (int32_t)(out - start);
    }
    column_set_data_size(json, (size_t)(out - start));
    json->length = length;
    return json;
}

WeirColumn *weir_column_to_json(const WeirField *field, const WeirColumn *column)
{
    if (column->type == WEIR_JSON)
        return weir_column_ref(column);
    if (column->type == WEIR_TEXT)
        return quote_texts(column);
    if (column->type < WEIR_TEXT)
        return format_column(field, column, WEIR_JSON);
    WeirColumn *json = weir_column_new(WEIR_JSON, column->length);
    for (size_t row = 0; row < column->length; row++) {
        if (column_row_is_null(column, row)) {
            weir_column_append_null(json);
        } else {
            weir_json_append_value(&json->data, field, column, row);
            weir_column_end_value(json);
        }
    }
    return json;
}
