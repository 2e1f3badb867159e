/* Base-128 integers, low bits first, and the zigzag order that keeps small negative ones short. */
#ifndef WEIR_VARINT_H
#define WEIR_VARINT_H

#include <weir/base.h>

#define VARINT_MAX_SIZE 10

/* Bytes still to be read. */
typedef struct {
    const uint8_t *at;
    const uint8_t *end;
} ByteCursor;

static inline ByteCursor cursor_over(const void *data, size_t size)
{
    const uint8_t *start = data ? data : (const void *)"";
    return (ByteCursor){start, start + size};
}

static inline size_t cursor_left(const ByteCursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Steps over `size` bytes and returns them, or returns NULL if there are fewer. */
static inline const uint8_t *cursor_take(ByteCursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor))
        return NULL;
    cursor->at += size;
    return cursor->at - size;
}

static inline uint64_t zigzag_encode(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t zigzag_decode(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

/* False if the bytes end first, or the number has more than 64 bits. */
static inline bool varint_read(ByteCursor *cursor, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return shift < 63 || byte < 2;
    }
    return false;
}

static inline bool varint_read_signed(ByteCursor *cursor, int64_t *value)
{
    uint64_t bits;
    bool found = varint_read(cursor, &bits);
    *value = zigzag_decode(bits);
    return found;
}

/* Needs VARINT_MAX_SIZE bytes. Returns the end of what it wrote. */
static inline uint8_t *varint_write(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline void varint_append(WeirBuffer *out, uint64_t value)
{
    uint8_t *start = (uint8_t *)weir_buffer_reserve(out, VARINT_MAX_SIZE);
    out->size += (size_t)(varint_write(start, value) - start);
}

static inline void varint_append_signed(WeirBuffer *out, int64_t value)
{
    varint_append(out, zigzag_encode(value));
}

#endif
