#include "text.h"

#include "field.h"
#include "format.h"
#include "moment.h"
#include "number.h"

#include <weir/autoptr.h>

void text_append_base64(WeirBuffer *out, WeirText bytes)
{
    char *start = weir_buffer_reserve(out, (bytes.size / 3 + 2) * 4);
    int state = 0, saved = 0;
    size_t size =
        g_base64_encode_step((const guchar *)bytes.data, bytes.size, false, start, &state, &saved);
    out->size += size + g_base64_encode_close(false, start + size, &state, &saved);
}

void text_append_repaired(WeirBuffer *out, WeirText text)
{
    const char *at = text.data, *end = at + text.size, *stop;
    while (at < end && !g_utf8_validate_len(at, (size_t)(end - at), &stop)) {
        weir_buffer_append(out, at, (size_t)(stop - at) + !*stop);
        if (*stop)
            weir_buffer_printf(out, "\\x%02X", (unsigned char)*stop);
        at = stop + 1;
    }
    weir_buffer_append(out, at, (size_t)(end - at));
}

void weir_text_append_value(WeirBuffer *out, const WeirField *field, const WeirColumn *column,
                            size_t row)
{
    WeirText text;
    bool binary = column->type == WEIR_BINARY;
    if (column->type == WEIR_CELLS) {
        WeirCell cell = ((const WeirCell *)column->values)[row];
        text = weir_cell_text(column, cell);
        binary = weir_cell_kind(cell) == WEIR_CELL_BINARY;
    } else if (weir_type_has_offsets(column->type)) {
        text = weir_column_text(column, row);
    } else {
        out->size += format_value(weir_buffer_reserve(out, WEIR_FORMAT_SIZE), field, column, row);
        return;
    }
    if (binary)
        text_append_base64(out, text);
    else
        weir_buffer_append(out, text.data, text.size);
}

WeirColumn *weir_column_to_text(const WeirField *field, const WeirColumn *column)
{
    if (column->type == WEIR_TEXT)
        return weir_column_ref(column);
    if (column->type < WEIR_TEXT)
        return format_column(field, column, WEIR_TEXT);
    WeirColumn *text = weir_column_new(WEIR_TEXT, column->length);
    if (column->type == WEIR_JSON) {
        weir_column_append_rows(text, column, 0, column->length);
        return text;
    }
    for (size_t row = 0; row < column->length; row++) {
        if (column_row_is_null(column, row)) {
            weir_column_append_null(text);
        } else {
            weir_text_append_value(&text->data, field, column, row);
            weir_column_end_value(text);
        }
    }
    return text;
}

bool weir_parse_uuid(WeirText text, uint8_t *bytes)
{
    if (text.size == 38 && text.data[0] == '{' && text.data[37] == '}')
        text = (WeirText){text.data + 1, 36};
    if (text.size != 36 && text.size != 32)
        return false;
    const char *at = text.data;
    for (int i = 0; i < 16; i++, at += 2) {
        if (text.size == 36 && i >= 4 && i <= 10 && i % 2 == 0 && *at++ != '-')
            return false;
        int high = g_ascii_xdigit_value(at[0]), low = g_ascii_xdigit_value(at[1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

/* GLib's decoder passes over what it does not know, so the bytes must spell the text again. */
static bool parse_base64(WeirColumn *column, WeirText text)
{
    char *bytes = weir_buffer_reserve(&column->data, text.size / 4 * 3 + 3);
    int state = 0;
    unsigned saved = 0;
    size_t size = g_base64_decode_step(text.data, text.size, (guchar *)bytes, &state, &saved);
    g_auto(WeirBuffer) again = {0};
    text_append_base64(&again, (WeirText){bytes, size});
    if (again.size != text.size || memcmp(again.data, text.data, text.size) != 0)
        return false;
    column->data.size += size;
    weir_column_end_value(column);
    return true;
}

static bool parse_integer(WeirColumn *column, WeirText text)
{
    int64_t small;
    WeirInt128 value;
    if (weir_parse_int64(text, &small))
        value = small;
    else if (!weir_parse_decimal(text, WEIR_MAX_PRECISION, 0, &value))
        return false;
    if (value < type_minimum(column->type) || value > type_maximum(column->type))
        return false;
    weir_column_append_integer(column, (int64_t)value);
    return true;
}

typedef union {
    bool truth;
    float float32;
    double float64;
    WeirInt128 decimal;
    uint8_t uuid[16];
} FixedValue;

static bool parse_float(WeirType type, WeirText text, FixedValue *value)
{
    Number number;
    if (number_scan(text, &number))
        return type == WEIR_FLOAT32 ? number_to_float(&number, &value->float32)
                                    : number_to_double(&number, &value->float64);
    if (!number_scan_special(text, &value->float64))
        return false;
    if (type == WEIR_FLOAT32)
        value->float32 = (float)value->float64;
    return true;
}

static bool parse_fixed(WeirColumn *column, const WeirField *field, WeirText text)
{
    FixedValue value;
    bool parsed;
    if (field->type == WEIR_BOOL)
        parsed = weir_parse_bool(text, &value.truth);
    else if (field->type == WEIR_UUID)
        parsed = weir_parse_uuid(text, value.uuid);
    else if (field->type == WEIR_DECIMAL)
        parsed = weir_parse_decimal(text, field->precision, field->scale, &value.decimal);
    else
        parsed = parse_float(field->type, text, &value);
    if (parsed)
        weir_column_append(column, &value, weir_type_width(field->type));
    return parsed;
}

static bool parse_moment(WeirColumn *column, const WeirField *field, WeirText text, GTimeZone *zone)
{
    Moment moment;
    int64_t value;
    if (!moment_scan_iso(text, &moment) || !moment_to_value(moment, field, zone, &value))
        return false;
    weir_column_append_integer(column, value);
    return true;
}

bool text_parse_into(WeirColumn *column, const WeirField *field, WeirText text, GTimeZone *zone)
{
    if (!text.size)
        text.data = "";
    if (weir_type_is_integer(field->type))
        return parse_integer(column, text);
    if (type_is_moment(field->type))
        return parse_moment(column, field, text, zone);
    switch (field->type) {
    case WEIR_TEXT:
        if (!weir_utf8_is_valid(text.data, text.size))
            return false;
        weir_column_append(column, text.data, text.size);
        return true;
    case WEIR_BINARY:
        return parse_base64(column, text);
    case WEIR_JSON:
        if (!weir_json_append_compact(&column->data, text))
            return false;
        weir_column_end_value(column);
        return true;
    case WEIR_CELLS:
        weir_column_append_cell(column, WEIR_CELL_QUOTED, text.data, text.size);
        return true;
    default:
        return parse_fixed(column, field, text);
    }
}

bool weir_column_append_parsed(WeirColumn *column, const WeirField *field, WeirText text)
{
    return text_parse_into(column, field, text, NULL);
}

static const char *number_complaint(const WeirField *field, const Number *number)
{
    if (type_is_float(field->type))
        return "cannot be held exactly by";
    int scale = field->type == WEIR_DECIMAL ? field->scale : 0;
    return -number->exponent > scale ? "has too many decimals for" : "is out of range for";
}

static const char *complaint(const WeirField *field, WeirText text)
{
    Number number;
    Moment moment;
    if (type_is_number(field->type) && number_scan(text, &number))
        return number_complaint(field, &number);
    if (type_is_moment(field->type) && moment_scan_iso(text, &moment))
        return "cannot be held exactly by";
    return field->type == WEIR_BINARY ? "is not base64, the spelling of" : "is not a valid";
}

void text_report(size_t row, const WeirField *field, WeirText text, WeirMisfit misfit, void *data)
{
    enum { LONGEST_QUOTED = 80 };
    if (!misfit)
        return;
    size_t shown = MIN(text.size, LONGEST_QUOTED);
    while (shown && shown < text.size && (text.data[shown] & 0xC0) == 0x80)
        shown--;
    g_auto(WeirBuffer) quoted = {0}, message = {0};
    text_append_repaired(&quoted, (WeirText){text.data, shown});
    weir_buffer_append_string(&quoted, shown < text.size ? "..." : "");
    weir_json_append_string(&message, quoted.data, quoted.size);
    weir_buffer_printf(&message, " %s ", complaint(field, text));
    weir_field_append_type(field, &message);
    if (type_has_unit(field->type) && field->unit != WEIR_MICROS)
        weir_buffer_printf(&message, "(%d)", (int)field->unit);
    misfit(data, row, weir_buffer_string(&message));
}

void text_refuse(WeirColumn *column, const WeirField *field, WeirText text, WeirMisfit misfit,
                 void *data)
{
    text_report(column->length, field, text, misfit, data);
    weir_column_append_null(column);
}
