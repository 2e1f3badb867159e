/* Avro's binary encoding straight into columns, and nested values straight into JSON. */
#include "types.h"

#include <string.h>
#include <weir/foreign.h>

#define FULL_COLUMN ((size_t)1 << 20)
/* An array of nulls takes no room in the file, whatever its length. */
#define MOST_JSON ((size_t)512 << 20)
#define SHORT_COPY 32
#define NANOS_IN_MILLI INT64_C(1000000)
#define HIGH_BITS UINT64_C(0x8080808080808080)

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static const char cut_short[] = "a value runs past the end of its block";

static const AvroType no_value = {AVRO_NULL};

static G_GNUC_NO_INLINE void fault(AvroDecoder *decoder, const char *text)
{
    if (!decoder->fault)
        decoder->fault = text;
    decoder->bytes.at = decoder->bytes.end;
}

static G_GNUC_NO_INLINE int64_t read_long_slowly(AvroDecoder *decoder)
{
    int64_t value;
    if (varint_read_signed(&decoder->bytes, &value))
        return value;
    fault(decoder, decoder->bytes.at == decoder->bytes.end ? cut_short : "a number is too long");
    return 0;
}

/* Numbers of up to eight bytes are squeezed together without a branch on their length, which
 * varies too much to be predicted. */
ALWAYS_INLINE int64_t read_long(AvroDecoder *decoder)
{
    uint64_t word;
    memcpy(&word, decoder->bytes.at, sizeof word);
    uint64_t ends = ~word & HIGH_BITS;
    size_t size = ends ? (size_t)__builtin_ctzll(ends) / 8 + 1 : SIZE_MAX;
    if (G_UNLIKELY(size > cursor_left(&decoder->bytes)))
        return read_long_slowly(decoder);
    decoder->bytes.at += size;
    word &= (ends ^ (ends - 1)) & ~HIGH_BITS;
    word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
    word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
    return zigzag_decode((word & 0x0FFFFFFF) | (word >> 32) << 28);
}

/* For lengths and branches, which nearly always take one byte. */
ALWAYS_INLINE int64_t read_small(AvroDecoder *decoder)
{
    ByteCursor *bytes = &decoder->bytes;
    if (G_LIKELY(bytes->at < bytes->end && !(*bytes->at & 0x81)))
        return *bytes->at++ >> 1;
    return read_long_slowly(decoder);
}

/* After a fault the bytes are empty, but padded still. */
ALWAYS_INLINE WeirText read_bytes(AvroDecoder *decoder, int64_t size)
{
    if (size == AVRO_NOT_FIXED)
        size = read_small(decoder);
    const char *data = (const char *)decoder->bytes.at;
    if (G_LIKELY(cursor_take(&decoder->bytes, (uint64_t)size)))
        return (WeirText){data, (size_t)size};
    fault(decoder, size < 0 ? "a length is negative" : cut_short);
    return (WeirText){data, 0};
}

ALWAYS_INLINE const AvroType *read_branch(AvroDecoder *decoder, const AvroType *type)
{
    if (type->kind != AVRO_UNION)
        return type;
    uint64_t branch = (uint64_t)read_small(decoder);
    if (G_LIKELY(branch < type->child_count))
        return type->children[branch];
    fault(decoder, "a union has no such branch");
    return &no_value;
}

/* The text must be padded. */
ALWAYS_INLINE void append_padded(WeirBuffer *out, WeirText text)
{
    if (G_UNLIKELY(out->capacity - out->size <= text.size))
        weir_buffer_reserve(out, text.size + 1);
    if (text.size <= SHORT_COPY)
        memcpy(out->data + out->size, text.data, SHORT_COPY);
    else
        memcpy(out->data + out->size, text.data, text.size);
    out->size += text.size;
}

ALWAYS_INLINE void append_byte(WeirBuffer *out, char byte)
{
    if (G_UNLIKELY(out->capacity == out->size))
        weir_buffer_reserve(out, 1);
    out->data[out->size++] = byte;
}

ALWAYS_INLINE void end_value(AvroDecoder *decoder, WeirColumn *column, size_t row)
{
    ((int32_t *)column->values)[row + 1] = (int32_t)column->data.size;
    decoder->full |= column->data.size > FULL_COLUMN;
}

static bool append_big_decimal(WeirBuffer *out, WeirText stored)
{
    AvroDecoder inner = {cursor_over(stored.data, stored.size)};
    WeirText digits = read_bytes(&inner, AVRO_NOT_FIXED);
    int64_t scale = read_long(&inner);
    return !inner.fault && scale == (int)scale && weir_append_wide_decimal(out, digits, (int)scale);
}

/* Returns the fault, if any. */
static const char *convert_bytes(const AvroType *type, WeirText bytes, WeirColumn *column,
                                 size_t row)
{
    WeirInt128 *wide = column->values;
    uint32_t parts[3];
    switch (type->kind) {
    case AVRO_DECIMAL:
        return weir_int128_from_big_endian(bytes, &wide[row]) && wide[row] < type->limit &&
                       wide[row] > -type->limit
                   ? NULL
                   : "a decimal has more digits than its type allows";
    case AVRO_UUID:
        if (type->size == AVRO_NOT_FIXED)
            return weir_parse_uuid(bytes, (uint8_t *)&wide[row]) ? NULL : "a uuid is malformed";
        memcpy(&wide[row], bytes.data, sizeof *wide);
        return NULL;
    case AVRO_DURATION:
        memcpy(parts, bytes.data, sizeof parts);
        weir_append_interval(&column->data, parts[0], parts[1], parts[2] * NANOS_IN_MILLI);
        return NULL;
    case AVRO_JSON:
        return weir_json_append_compact(&column->data, bytes) ? NULL : "a JSON string is malformed";
    default:
        return (type->kind == AVRO_BIG_DECIMAL
                    ? append_big_decimal(&column->data, bytes)
                    : weir_append_wide_decimal(&column->data, bytes, type->scale))
                   ? NULL
                   : "a decimal is malformed or too long";
    }
}

static void read_converted(AvroDecoder *decoder, const AvroType *type, WeirColumn *column,
                           size_t row)
{
    const char *problem = convert_bytes(type, read_bytes(decoder, type->size), column, row);
    if (problem)
        fault(decoder, problem);
    if (weir_type_has_offsets(column->type))
        end_value(decoder, column, row);
}

ALWAYS_INLINE void read_scalar(AvroDecoder *decoder, const AvroType *type, WeirColumn *column,
                               size_t row)
{
    void *values = column->values;
    int64_t number;
    switch (type->kind) {
    case AVRO_BOOLEAN:
        ((uint8_t *)values)[row] = *read_bytes(decoder, 1).data != 0;
        return;
    case AVRO_INT:
        number = read_long(decoder);
        ((int32_t *)values)[row] = (int32_t)number;
        if (number != (int32_t)number)
            fault(decoder, "an int has more than 32 bits");
        return;
    case AVRO_LONG:
        ((int64_t *)values)[row] = read_long(decoder);
        return;
    case AVRO_TIME:
        number = ((int64_t *)values)[row] = read_long(decoder);
        if (number < 0 || number >= type->limit)
            fault(decoder, "a time lies outside the day");
        return;
    case AVRO_FLOAT:
        memcpy((float *)values + row, read_bytes(decoder, sizeof(float)).data, sizeof(float));
        return;
    case AVRO_DOUBLE:
        memcpy((double *)values + row, read_bytes(decoder, sizeof(double)).data, sizeof(double));
        return;
    case AVRO_ENUM:
        number = read_small(decoder);
        if ((uint64_t)number < type->labels->length)
            append_padded(&column->data, weir_column_text(type->labels, (size_t)number));
        else
            fault(decoder, "an enum has no such symbol");
        end_value(decoder, column, row);
        return;
    case AVRO_BYTES:
        append_padded(&column->data, read_bytes(decoder, type->size));
        end_value(decoder, column, row);
        return;
    default:
        read_converted(decoder, type, column, row);
    }
}

static void read_scalar_as_json(AvroDecoder *decoder, const AvroType *type, WeirBuffer *out)
{
    if (type->kind == AVRO_BYTES && type->field.type == WEIR_TEXT) {
        WeirText text = read_bytes(decoder, AVRO_NOT_FIXED);
        weir_json_append_string(out, text.data, text.size);
        return;
    }
    WeirColumn **scratch = &decoder->scratch[type->field.type];
    if (!*scratch)
        *scratch = weir_column_new(type->field.type, 1);
    (*scratch)->length = 1;
    (*scratch)->data.size = 0;
    read_scalar(decoder, type, *scratch, 0);
    if (!decoder->fault)
        weir_json_append_value(out, &type->field, *scratch, 0);
}

static void read_json(AvroDecoder *decoder, const AvroType *type, WeirBuffer *out, int depth);

/* Items come in blocks. A negative count is followed by the block's size in bytes. */
static void read_items(AvroDecoder *decoder, const AvroType *type, WeirBuffer *out, int depth)
{
    for (int64_t count; (count = read_small(decoder));) {
        if (count < 0)
            read_long(decoder);
        for (uint64_t left = count < 0 ? -(uint64_t)count : (uint64_t)count;
             left && !decoder->fault; left--) {
            if (type->kind == AVRO_MAP) {
                WeirText key = read_bytes(decoder, AVRO_NOT_FIXED);
                weir_json_append_string(out, key.data, key.size);
                append_byte(out, ':');
            }
            read_json(decoder, type->children[0], out, depth);
            append_byte(out, ',');
        }
    }
}

static void read_members(AvroDecoder *decoder, const AvroType *type, WeirBuffer *out, int depth)
{
    for (size_t i = 0; i < type->child_count && !decoder->fault; i++) {
        append_padded(out, weir_column_text(type->labels, i));
        read_json(decoder, type->children[i], out, depth);
        append_byte(out, ',');
    }
}

static void read_json(AvroDecoder *decoder, const AvroType *type, WeirBuffer *out, int depth)
{
    type = read_branch(decoder, type);
    if (out->size > MOST_JSON) {
        fault(decoder, "a nested value takes more than 512 MiB as JSON");
    } else if (type->kind == AVRO_NULL) {
        weir_buffer_append(out, "null", strlen("null"));
    } else if (type->kind < AVRO_ARRAY) {
        read_scalar_as_json(decoder, type, out);
    } else if (depth == WEIR_MAX_NESTING) {
        fault(decoder, "a value is nested more than " G_STRINGIFY(WEIR_MAX_NESTING) " deep");
    } else {
        append_byte(out, type->kind == AVRO_ARRAY ? '[' : '{');
        (type->kind == AVRO_RECORD ? read_members : read_items)(decoder, type, out, depth + 1);
        out->size -= out->data[out->size - 1] == ',';
        append_byte(out, type->kind == AVRO_ARRAY ? ']' : '}');
    }
}

ALWAYS_INLINE void skip(AvroDecoder *decoder, const AvroType *type)
{
    if (type->kind >= AVRO_ARRAY) {
        decoder->unwanted.size = 0;
        read_json(decoder, type, &decoder->unwanted, 0);
    } else if (type->kind >= AVRO_BYTES) {
        read_bytes(decoder, type->size);
    } else if (type->kind >= AVRO_FLOAT) {
        read_bytes(decoder, type->kind == AVRO_FLOAT ? sizeof(float) : sizeof(double));
    } else if (type->kind != AVRO_NULL) {
        read_long(decoder);
    }
}

static void put_null(AvroDecoder *decoder, WeirColumn *column, size_t row)
{
    weir_column_set_null(column, row);
    if (weir_type_has_offsets(column->type)) {
        end_value(decoder, column, row);
    } else {
        size_t width = weir_type_width(column->type);
        memset((char *)column->values + row * width, 0, width);
    }
}

size_t avro_decode_rows(AvroDecoder *decoder, const AvroSchema *schema, WeirColumn **columns,
                        size_t first, size_t count)
{
    size_t width = schema->schema->count;
    size_t row = first;
    for (; row < first + count && !decoder->full; row++) {
        for (size_t i = 0; i < width; i++) {
            const AvroType *type = read_branch(decoder, schema->columns[i]);
            WeirColumn *column = columns[i];
            if (!column) {
                skip(decoder, type);
            } else if (type->kind == AVRO_NULL) {
                put_null(decoder, column, row);
            } else if (column->type == WEIR_JSON) {
                read_json(decoder, type, &column->data, 0);
                end_value(decoder, column, row);
            } else {
                read_scalar(decoder, type, column, row);
            }
            if (G_UNLIKELY(decoder->fault)) {
                decoder->fault_column = i;
                return row - first;
            }
        }
    }
    return row - first;
}

const char *avro_measure_rows(const AvroSchema *schema, WeirText bytes, int64_t *rows, size_t *size)
{
    AvroDecoder decoder = {cursor_over(bytes.data, bytes.size)};
    int64_t whole = 0;
    for (*size = 0; whole < *rows; whole++) {
        for (size_t i = 0; i < schema->schema->count; i++)
            skip(&decoder, read_branch(&decoder, schema->columns[i]));
        size_t end = bytes.size - cursor_left(&decoder.bytes);
        if (end == *size)
            fault(&decoder, "a block is longer than its rows");
        if (decoder.fault)
            break;
        *size = end;
    }
    *rows = whole;
    avro_decoder_clear(&decoder);
    return decoder.fault == cut_short ? NULL : decoder.fault;
}

void avro_decoder_clear(AvroDecoder *decoder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(decoder->scratch); i++)
        weir_column_unref(decoder->scratch[i]);
    weir_buffer_clear(&decoder->unwanted);
}
