#include "run/row_code.h"

enum { NULL_FIRST, PRESENT, NULL_LAST };
/* Text ends in a zero, so its own zeros and ones are written as a one and the byte plus one. */
enum { TEXT_END, TEXT_ESCAPE };

#define SIGN (UINT64_C(1) << 63)
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline char *put_number(char *at, uint64_t number)
{
    number = GUINT64_TO_BE(number);
    return (char *)memcpy(at, &number, sizeof number) + sizeof number;
}

void encode_number(WeirBuffer *out, uint64_t number)
{
    put_number(buffer_room(out, sizeof number), number);
    out->size += sizeof number;
}

/* Copies whole words, which the padding of both buffers allows. */
static inline char *put_text(char *at, WeirText text)
{
    uint64_t low_bytes = 0;
    for (size_t i = 0; i < text.size; i += 8) {
        uint64_t word;
        memcpy(&word, text.data + i, sizeof word);
        memcpy(at + i, &word, sizeof word);
        word = GUINT64_FROM_LE(word) | (text.size - i < 8 ? UINT64_MAX << 8 * (text.size - i) : 0);
        low_bytes |= (word - EACH_BYTE(TEXT_ESCAPE + 1)) & ~word & EACH_BYTE(0x80);
    }
    for (size_t i = 0; low_bytes && i < text.size; i++) {
        bool escaped = (uint8_t)text.data[i] <= TEXT_ESCAPE;
        if (escaped)
            *at++ = TEXT_ESCAPE;
        *at++ = (char)(text.data[i] + escaped);
    }
    at += low_bytes ? 0 : text.size;
    *at = TEXT_END;
    return at + 1;
}

static char *put_other(char *at, const WeirColumn *column, size_t row, unsigned flags)
{
    Type type = {.type = column->type};
    Value value = value_read(&type, column, row);
    if (value.kind == VALUE_INTEGER)
        return put_number(at, (uint64_t)value.integer ^ SIGN);
    if (value.kind == VALUE_REAL)
        return put_number(at,
                          real_to_ordered(flags & CODE_KEY && value.real == 0 ? 0 : value.real));
    if (value.kind == VALUE_WIDE)
        wide_to_ordered(value.wide, at);
    else
        memcpy(at, value.text.data, 16);
    return at + 16;
}

void encode_row(WeirBuffer *out, WeirColumn *const *columns, size_t count, size_t row,
                unsigned flags)
{
    for (size_t i = 0; i < count; i++) {
        const WeirColumn *column = columns[i];
        bool is_text = weir_type_has_offsets(column->type);
        WeirText text = is_text ? weir_column_text(column, row) : (WeirText){NULL, 8};
        char *start = buffer_room(out, 2 * text.size + 2), *end = start + 1;
        *start = PRESENT;
        if (weir_column_is_null(column, row))
            *start = flags & CODE_NULLS_LAST ? NULL_LAST : NULL_FIRST;
        else if (is_text)
            end = put_text(end, text);
        else if (column->type == WEIR_INT64)
            end = put_number(end, ((const uint64_t *)column->values)[row] ^ SIGN);
        else
            end = put_other(end, column, row, flags);
        for (char *at = start + 1; flags & CODE_DESCENDING && at < end; at++)
            *at = (char)~*at;
        out->size += (size_t)(end - start);
    }
}

static const char *decode_text(const char *code, WeirColumn *column)
{
    size_t size = strlen(code);
    char *start = buffer_room(&column->data, size), *at = start;
    bool escaped = memchr(code, TEXT_ESCAPE, size);
    for (size_t i = 0; escaped && i < size; i++)
        *at++ = code[i] == TEXT_ESCAPE ? (char)(code[++i] - 1) : code[i];
    if (!escaped)
        at = mempcpy(at, code, size);
    column->data.size += (size_t)(at - start);
    weir_column_end_value(column);
    return code + size + 1;
}

static const char *decode_other(const char *code, WeirColumn *column)
{
    Type type = {.type = column->type};
    bool is_long = type_is_wide(&type) || type.type == WEIR_UUID;
    Value value = type.type == WEIR_UUID ? blob_value(code, 16)
                  : is_long              ? wide_value(wide_from_ordered(code))
                  : type_is_float(&type) ? real_value(real_from_ordered(decode_number(code)))
                                         : integer_value((int64_t)(decode_number(code) ^ SIGN));
    value_append(&type, column, &value);
    return code + (is_long ? 16 : 8);
}

const char *decode_row(const char *code, WeirColumn *const *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (*code++ != PRESENT)
            weir_column_append_null(columns[i]);
        else
            code = (weir_type_has_offsets(columns[i]->type) ? decode_text
                                                            : decode_other)(code, columns[i]);
    }
    return code;
}
