#include "cell_decode.h"

#include "field.h"
#include "plain_cell.h"
#include "text.h"

/* The part of a field that the loops need, by value so that it stays in registers. */
typedef struct {
    unsigned kinds;
    WeirUnit unit;
    size_t scale;
    size_t integer_digits;
} Target;

ALWAYS_INLINE bool read_decimal(WeirText text, Target target, WeirInt128 *value)
{
    PlainDecimal decimal;
    if (!plain_decimal(text, &decimal) || target.scale - decimal.scale > 18 ||
        decimal.integer_digits > target.integer_digits)
        return false;
    int64_t factor = (int64_t)powers_of_ten[target.scale - decimal.scale];
    *value = (WeirInt128)decimal.significand * (decimal.negative ? -factor : factor);
    return true;
}

/* May write anything to the row if it returns false. */
ALWAYS_INLINE bool read_plain(WeirType type, Target target, WeirText text, void *values, size_t row)
{
    int64_t integer = 0;
    PlainDecimal decimal;
    bool read;
    switch (type) {
    case WEIR_BOOL:
        return plain_bool(text, (bool *)values + row);
    case WEIR_INT32:
        read = plain_integer(text, &integer);
        ((int32_t *)values)[row] = (int32_t)integer;
        return read & (integer == (int32_t)integer);
    case WEIR_INT64:
        return plain_integer(text, (int64_t *)values + row);
    case WEIR_FLOAT64:
        return plain_decimal(text, &decimal) &&
               plain_decimal_to_double(decimal, (double *)values + row);
    case WEIR_DECIMAL:
        return read_decimal(text, target, (WeirInt128 *)values + row);
    case WEIR_DATE:
        read = text.size == 10 && plain_date(text.data, &integer);
        ((int32_t *)values)[row] = (int32_t)integer;
        return read;
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        return plain_timestamp(text, target.unit, type == WEIR_TIMESTAMPTZ,
                               (int64_t *)values + row);
    default:
        return false;
    }
}

static void leave_rows(const WeirColumn *cells, size_t first, uint64_t failed, WeirColumn *column,
                       WeirBuffer *rest)
{
    size_t width = weir_type_width(column->type);
    store_word((char *)weir_column_validity(column) + first / 8, ~failed);
    for (; failed; failed &= failed - 1) {
        uint32_t row = (uint32_t)first + (uint32_t)__builtin_ctzll(failed);
        if (width == sizeof(uint64_t))
            ((uint64_t *)column->values)[row] = 0;
        else
            memset((char *)column->values + row * width, 0, width);
        if (!cell_is_null(((const WeirCell *)cells->values)[row]))
            weir_buffer_append(rest, &row, sizeof row);
    }
}

ALWAYS_INLINE void read_rows(WeirType type, Target target, const WeirColumn *cells,
                             WeirColumn *column, WeirBuffer *rest)
{
    const WeirCell *from = cells->values;
    const char *data = cells->data.data;
    void *values = column->values;
    for (size_t first = 0; first < cells->length; first += 64) {
        size_t end = MIN(first + 64, cells->length);
        uint64_t failed = 0;
        for (size_t row = first; row < end; row++) {
            WeirCell cell = from[row];
            WeirText text = {data + cell.offset, cell.tag >> 4};
            uint64_t read = read_plain(type, target, text, values, row);
            failed |= (~(read & target.kinds >> weir_cell_kind(cell)) & 1) << (row & 63);
        }
        if (failed)
            leave_rows(cells, first, failed, column, rest);
    }
}

ALWAYS_INLINE void read_column(Target target, const WeirColumn *cells, WeirColumn *column,
                               WeirBuffer *rest)
{
#define LOOP_FOR(type)                                                                             \
    case type:                                                                                     \
        read_rows(type, target, cells, column, rest);                                              \
        break
    switch (column->type) {
        EACH_COMMON_TYPE(LOOP_FOR);
    default:
        read_rows(WEIR_CELLS, target, cells, column, rest);
    }
#undef LOOP_FOR
}

#ifdef __x86_64__
/* The same code, with the quicker shifts and bit counts of newer processors. */
WEIR_AVX2 static void read_column_avx2(Target target, const WeirColumn *cells, WeirColumn *column,
                                       WeirBuffer *rest)
{
    read_column(target, cells, column, rest);
}
#endif

static unsigned plain_kinds(const Decoding *decoding)
{
    WeirType type = decoding->verdict->field.type;
    const char *format = decoding->rules->date_format;
    if (type == WEIR_BOOL)
        return UNTYPED_KINDS | KIND_BIT(WEIR_CELL_BOOL);
    if (type_is_number(type))
        return KIND_BIT(WEIR_CELL_NUMBER) |
               (decoding->verdict->spelling == DECIMAL_POINT || weir_type_is_integer(type)
                    ? UNTYPED_KINDS
                    : 0);
    /* The user's format may read 2024-01-02 as the first of February. */
    if (format && strchr(format, '%'))
        return KIND_BIT(WEIR_CELL_MOMENT);
    return UNTYPED_KINDS | KIND_BIT(WEIR_CELL_STRING) | KIND_BIT(WEIR_CELL_MOMENT);
}

WeirColumn *decode_plain_cells(const Decoding *decoding, unsigned kinds, WeirBuffer *rest)
{
    const WeirField *field = &decoding->verdict->field;
    const WeirColumn *cells = decoding->cells;
    WeirColumn *column = weir_column_new(field->type, cells->length);
    Target target = {kinds & plain_kinds(decoding), field->unit, (size_t)field->scale,
                     (size_t)(field->precision - field->scale)};
#ifdef __x86_64__
    if (weir_has_avx2())
        read_column_avx2(target, cells, column, rest);
    else
#endif
        read_column(target, cells, column, rest);
    column->length = cells->length;
    return column;
}

static bool append_number(const Decoding *decoding, WeirCellKind kind, WeirText text,
                          WeirColumn *out)
{
    const WeirField *field = &decoding->verdict->field;
    SpeltNumber spelt;
    bool truth;
    double special;
    if (kind == WEIR_CELL_NUMBER || number_scan_special(text, &special))
        return text_parse_into(out, field, text, NULL);
    if (spelling_read_number(text, decoding->verdict->spelling, &spelt))
        return text_parse_into(out, field, spelt.number.text, NULL);
    /* Some databases keep their booleans in integer columns. */
    if (!weir_type_is_integer(field->type) || !plain_bool(text, &truth))
        return false;
    weir_column_append_integer(out, truth);
    return true;
}

static bool append_moment(const Decoding *decoding, WeirCellKind kind, WeirText text,
                          GTimeZone *zone, WeirColumn *out)
{
    const char *format = kind == WEIR_CELL_MOMENT ? NULL : decoding->rules->date_format;
    Moment moment;
    int64_t value;
    if (!spelling_read_moment(text, decoding->verdict->order, format, &moment) ||
        !moment_to_value(moment, &decoding->verdict->field, zone, &value))
        return false;
    weir_column_append_integer(out, value);
    return true;
}

static bool append_fixed(const Decoding *decoding, WeirCellKind kind, WeirText text,
                         GTimeZone *zone, WeirColumn *out)
{
    if (kind == WEIR_CELL_BINARY) {
        if (out->type == WEIR_UUID && text.size == 16)
            weir_column_append(out, text.data, text.size);
        return out->length > 0;
    }
    if (type_is_number(out->type))
        return append_number(decoding, kind, text, out);
    if (type_is_moment(out->type))
        return append_moment(decoding, kind, text, zone, out);
    return text_parse_into(out, &decoding->verdict->field, text, NULL);
}

void decode_other_cells(const Decoding *decoding, const uint32_t *rows, size_t count,
                        WeirColumn *column)
{
    const WeirCell *cells = decoding->cells->values;
    size_t width = weir_type_width(column->type);
    g_autoptr(GTimeZone) zone =
        type_is_moment(column->type) ? moment_zone_new(decoding->rules->timezone) : NULL;
    g_autoptr(WeirColumn) one = weir_column_new(column->type, 1);
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        WeirCellKind kind = weir_cell_kind(cells[row]);
        WeirText text = spelling_trim(weir_cell_text(decoding->cells, cells[row]));
        if (!text.size && KIND_BIT(kind) & UNTYPED_KINDS)
            continue;
        one->length = 0;
        if (append_fixed(decoding, kind, text, zone, one)) {
            memcpy((char *)column->values + row * width, one->values, width);
            column->validity[row >> 3] |= (uint8_t)(1u << (row & 7));
        } else {
            text_report(row, &decoding->verdict->field, text, decoding->misfit, decoding->data);
        }
    }
    if (!weir_column_null_count(column))
        g_clear_pointer(&column->validity, g_free);
}

/* Every cell's own bytes. Sets `kinds` to those that it met. */
static WeirColumn *copy_cells(const WeirColumn *cells, WeirType type, unsigned *kinds)
{
    const WeirCell *from = cells->values;
    size_t length = cells->length, size = 0;
    for (size_t row = 0; row < length; row++)
        size += from[row].tag >> 4;
    WeirColumn *column = weir_column_new(type, length);
    char *start = weir_buffer_reserve(&column->data, size), *out = start;
    const char *data = cells->data.data;
    int32_t *offsets = column->values;
    unsigned met = 0;
    for (size_t first = 0; first < length; first += 64) {
        uint64_t nulls = 0;
        for (size_t row = first, end = MIN(first + 64, length); row < end; row++) {
            WeirCell cell = from[row];
            /* A NULL may still have the size of the text that stood for it. */
            cell.tag = weir_cell_kind(cell) == WEIR_CELL_NULL ? 0 : cell.tag;
            out = copy_wide(out, data + cell.offset, cell.tag >> 4);
            offsets[row + 1] = (int32_t)(out - start);
            nulls |= (uint64_t)(cell.tag <= WEIR_CELL_BARE) << (row & 63);
            met |= KIND_BIT(weir_cell_kind(cell));
        }
        if (nulls)
            store_word((char *)weir_column_validity(column) + first / 8, ~nulls);
    }
    column_set_data_size(column, (size_t)(out - start));
    column->length = length;
    *kinds = met;
    return column;
}

static WeirColumn *parse_cells(const Decoding *decoding, unsigned spelt_kinds)
{
    const WeirField *field = &decoding->verdict->field;
    const WeirColumn *cells = decoding->cells;
    WeirColumn *column = weir_column_new(field->type, cells->length);
    for (size_t row = 0; row < cells->length; row++) {
        WeirCell cell = ((const WeirCell *)cells->values)[row];
        WeirText text = weir_cell_text(cells, cell);
        if (cell_is_null(cell) || (cell.tag == WEIR_CELL_QUOTED && field->type == WEIR_JSON)) {
            weir_column_append_null(column);
        } else if (KIND_BIT(weir_cell_kind(cell)) & spelt_kinds) {
            if (!text_parse_into(column, field, text, NULL))
                text_refuse(column, field, text, decoding->misfit, decoding->data);
        } else if (field->type == WEIR_JSON) {
            weir_json_append_value(&column->data, field, cells, row);
            weir_column_end_value(column);
        } else {
            weir_column_append(column, text.data, text.size);
        }
    }
    return column;
}

WeirColumn *decode_long_cells(const Decoding *decoding, bool wanted)
{
    const WeirField *field = &decoding->verdict->field;
    if (wanted && field->type != WEIR_TEXT)
        return parse_cells(decoding, field->type == WEIR_JSON
                                         ? UNTYPED_KINDS | KIND_BIT(WEIR_CELL_TEXT)
                                         : ~KIND_BIT(WEIR_CELL_BINARY));
    unsigned kinds;
    g_autoptr(WeirColumn) copy = copy_cells(decoding->cells, field->type, &kinds);
    if (field->type == WEIR_TEXT && kinds & KIND_BIT(WEIR_CELL_BINARY))
        return weir_column_to_text(field, decoding->cells);
    if (field->type == WEIR_JSON &&
        kinds & ~(KIND_BIT(WEIR_CELL_NULL) | KIND_BIT(WEIR_CELL_NESTED)))
        return weir_column_to_json(field, decoding->cells);
    return g_steal_pointer(&copy);
}
