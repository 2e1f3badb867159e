#include "sqldb/tabbed.h"

const SqlRowStyle sql_tabbed_style = {"\\N", '\t', '\n'};

void sql_encode_text(const SqlTarget *target, const SqlRowStyle *style,
                     const SqlValueWriter *writers, WeirColumn *const *columns, size_t length,
                     WeirBuffer *out, size_t *ends)
{
    size_t null_size = strlen(style->null);
    for (size_t row = 0; row < length; row++) {
        for (size_t i = 0; i < target->count; i++) {
            if (weir_column_is_null(columns[i], row))
                weir_buffer_append(out, style->null, null_size);
            else
                writers[i](out, &target->fields[i], columns[i], row);
            *weir_buffer_reserve(out, 1) = style->separator;
            out->size++;
        }
        out->data[out->size - 1] = style->row_end;
        ends[row] = out->size;
    }
}

void sql_append_tabbed(WeirBuffer *out, WeirText text)
{
    static const char escapes[256] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};
    char *at = weir_buffer_reserve(out, text.size * 2);
    for (size_t i = 0; i < text.size; i++) {
        char escape = escapes[(uint8_t)text.data[i]];
        if (G_UNLIKELY(escape)) {
            *at++ = '\\';
            *at++ = escape;
        } else {
            *at++ = text.data[i];
        }
    }
    out->size = (size_t)(at - out->data);
}

void sql_write_tabbed(WeirBuffer *out, const WeirField *field, const WeirColumn *values, size_t row)
{
    if (weir_type_has_offsets(field->type)) {
        sql_append_tabbed(out, weir_column_text(values, row));
    } else if (field->type == WEIR_BOOL) {
        weir_buffer_append(out, ((const uint8_t *)values->values)[row] ? "1" : "0", 1);
    } else if (field->type == WEIR_TIMESTAMPTZ) {
        char *at = weir_buffer_reserve(out, WEIR_FORMAT_SIZE);
        out->size +=
            weir_format_timestamp(at, weir_column_integer(values, row), field->unit, false);
    } else {
        weir_text_append_value(out, field, values, row);
    }
}

void sql_append_hex(WeirBuffer *out, WeirText bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *at = weir_buffer_reserve(out, bytes.size * 2);
    for (size_t i = 0; i < bytes.size; i++) {
        at[2 * i] = digits[(uint8_t)bytes.data[i] >> 4];
        at[2 * i + 1] = digits[bytes.data[i] & 15];
    }
    out->size += bytes.size * 2;
}
