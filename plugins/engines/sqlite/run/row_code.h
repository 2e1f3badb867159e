/* Values as bytes that memcmp() orders as the values are ordered. They serve as the keys of sorts
 * and hash tables, and to carry rows through temporary files. No code is the start of another. */
#pragma once

#include "values/value.h"

enum {
    CODE_KEY = 1 << 0, /* minus zero is zero */
    /* What has these cannot be decoded. */
    CODE_DESCENDING = 1 << 1,
    CODE_NULLS_LAST = 1 << 2,
};

void encode_row(WeirBuffer *out, WeirColumn *const *columns, size_t count, size_t row,
                unsigned flags);
/* Appends a value to each column, and returns where the row's code ends. */
const char *decode_row(const char *code, WeirColumn *const *columns, size_t count);
/* Eight bytes that order it. */
void encode_number(WeirBuffer *out, uint64_t number);

static inline uint64_t decode_number(const char *code)
{
    uint64_t number;
    memcpy(&number, code, sizeof number);
    return GUINT64_FROM_BE(number);
}

/* weir_buffer_reserve(), without the call where there is room. */
static inline char *buffer_room(WeirBuffer *buffer, size_t size)
{
    return buffer->capacity - buffer->size > size ? buffer->data + buffer->size
                                                  : weir_buffer_reserve(buffer, size + 1);
}
