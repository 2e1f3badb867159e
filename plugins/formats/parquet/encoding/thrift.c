#include "thrift.h"

#define MAX_DEPTH 32
#define LONG_LIST 15

static bool read_struct(ByteCursor *bytes, const ThriftMember *layout, char *into, int depth,
                        int64_t *last_id);
static bool skip_value(ByteCursor *bytes, ThriftType type, int depth);

static bool read_binary(ByteCursor *bytes, WeirText *text)
{
    uint64_t size;
    if (!varint_read(bytes, &size))
        return false;
    *text = (WeirText){(const char *)cursor_take(bytes, size), size};
    return text->data != NULL;
}

/* A boolean is part of a field's header, but takes a byte as an item. */
static bool skip_item(ByteCursor *bytes, ThriftType type, int depth)
{
    return skip_value(bytes, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_I8 : type, depth);
}

static bool read_list(ByteCursor *bytes, ThriftList *list, int depth)
{
    const uint8_t *header = cursor_take(bytes, 1);
    uint64_t count = header ? *header >> 4 : 0;
    if (!header || (count == LONG_LIST && !varint_read(bytes, &count)))
        return false;
    *list = (ThriftList){*bytes, count};
    for (uint64_t i = 0; i < count; i++)
        if (!skip_item(bytes, *header & 15, depth + 1))
            return false;
    return true;
}

static bool skip_map(ByteCursor *bytes, int depth)
{
    uint64_t count;
    if (!varint_read(bytes, &count))
        return false;
    const uint8_t *types = count ? cursor_take(bytes, 1) : NULL;
    for (uint64_t i = 0; i < count; i++)
        if (!types || !skip_item(bytes, *types >> 4, depth + 1) ||
            !skip_item(bytes, *types & 15, depth + 1))
            return false;
    return true;
}

static bool skip_value(ByteCursor *bytes, ThriftType type, int depth)
{
    if (depth > MAX_DEPTH)
        return false;
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        return true;
    case THRIFT_I8:
        return cursor_take(bytes, 1);
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        return varint_read(bytes, &(uint64_t){0});
    case THRIFT_DOUBLE:
        return cursor_take(bytes, 8);
    case THRIFT_UUID:
        return cursor_take(bytes, 16);
    case THRIFT_BINARY:
        return read_binary(bytes, &(WeirText){0});
    case THRIFT_LIST:
    case THRIFT_SET:
        return read_list(bytes, &(ThriftList){0}, depth);
    case THRIFT_MAP:
        return skip_map(bytes, depth);
    case THRIFT_STRUCT:
        return read_struct(bytes, NULL, NULL, depth + 1, &(int64_t){0});
    default:
        return false;
    }
}

static bool read_integer(ByteCursor *bytes, ThriftType type, int64_t *value)
{
    if (type > THRIFT_I8)
        return varint_read_signed(bytes, value);
    if (type < THRIFT_I8) {
        *value = type == THRIFT_TRUE;
        return true;
    }
    const uint8_t *byte = cursor_take(bytes, 1);
    *value = byte ? *byte : 0;
    return byte != NULL;
}

static bool read_member(ByteCursor *bytes, ThriftType type, const ThriftMember *member, char *into,
                        int depth)
{
    void *target = into + member->offset;
    if (member->kind == MEMBER_INTEGER && type >= THRIFT_TRUE && type <= THRIFT_I64)
        return read_integer(bytes, type, target);
    if (member->kind == MEMBER_BYTES && type == THRIFT_BINARY)
        return read_binary(bytes, target);
    if (member->kind == MEMBER_LIST && type == THRIFT_LIST)
        return read_list(bytes, target, depth);
    if (member->kind == MEMBER_STRUCT && type == THRIFT_STRUCT)
        return read_struct(bytes, member->members, into, depth + 1, &(int64_t){0});
    if (member->kind == MEMBER_UNION && type == THRIFT_STRUCT)
        return read_struct(bytes, member->members, into, depth + 1, target);
    return skip_value(bytes, type, depth);
}

static bool read_struct(ByteCursor *bytes, const ThriftMember *layout, char *into, int depth,
                        int64_t *last_id)
{
    int64_t id = 0;
    for (const uint8_t *header; (header = cursor_take(bytes, 1));) {
        if (*header == THRIFT_STOP) {
            *last_id = id;
            return true;
        }
        id += *header >> 4;
        if (*header >> 4 == 0 && (!varint_read_signed(bytes, &id) || id != (int16_t)id))
            return false;
        bool read = layout && (uint64_t)id < THRIFT_IDS
                        ? read_member(bytes, *header & 15, &layout[id], into, depth)
                        : skip_value(bytes, *header & 15, depth);
        if (!read)
            return false;
    }
    return false;
}

bool thrift_read(ByteCursor *bytes, const ThriftLayout layout, void *into)
{
    return read_struct(bytes, layout, into, 0, &(int64_t){0});
}

int64_t thrift_read_choice(ByteCursor *bytes)
{
    int64_t id = 0;
    return read_struct(bytes, NULL, NULL, 0, &id) ? id : 0;
}

static void put_byte(ThriftWriter *writer, unsigned byte)
{
    weir_buffer_append(writer->out, &(uint8_t){(uint8_t)byte}, 1);
}

/* No two ids that weir writes are more than 15 apart, so the short form always serves. */
static void put_header(ThriftWriter *writer, int id, ThriftType type)
{
    put_byte(writer, (unsigned)(id - writer->last_id) << 4 | type);
    writer->last_id = id;
}

void thrift_put_bool(ThriftWriter *writer, int id, bool value)
{
    put_header(writer, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_i8(ThriftWriter *writer, int id, int8_t value)
{
    put_header(writer, id, THRIFT_I8);
    put_byte(writer, (uint8_t)value);
}

void thrift_put_i32(ThriftWriter *writer, int id, int64_t value)
{
    put_header(writer, id, THRIFT_I32);
    varint_append_signed(writer->out, value);
}

void thrift_put_i64(ThriftWriter *writer, int id, int64_t value)
{
    put_header(writer, id, THRIFT_I64);
    varint_append_signed(writer->out, value);
}

void thrift_put_bytes(ThriftWriter *writer, int id, const void *data, size_t size)
{
    put_header(writer, id, THRIFT_BINARY);
    varint_append(writer->out, size);
    weir_buffer_append(writer->out, data, size);
}

void thrift_put_list(ThriftWriter *writer, int id, ThriftType type, size_t count)
{
    put_header(writer, id, THRIFT_LIST);
    put_byte(writer, (unsigned)MIN(count, LONG_LIST) << 4 | type);
    if (count >= LONG_LIST)
        varint_append(writer->out, count);
}

ThriftWriter thrift_put_struct(ThriftWriter *writer, int id)
{
    put_header(writer, id, THRIFT_STRUCT);
    return (ThriftWriter){writer->out};
}

void thrift_put_empty_struct(ThriftWriter *writer, int id)
{
    put_header(writer, id, THRIFT_STRUCT);
    put_byte(writer, THRIFT_STOP);
}

void thrift_end(ThriftWriter *writer)
{
    put_byte(writer, THRIFT_STOP);
}
