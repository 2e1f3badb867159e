#include "gather.h"

char *column_extend(WeirColumn *column, const int32_t *ends, size_t count)
{
    weir_column_reserve(column, count);
    memcpy((int32_t *)column->values + column->length + 1, ends + 1, count * sizeof *ends);
    column->length += count;
    size_t size = (size_t)ends[count] - column->data.size;
    char *start = weir_buffer_reserve(&column->data, size);
    column->data.size += size;
    return start;
}

static bool gather_bytes(WeirColumn *column, const WeirColumn *dictionary, const uint32_t *indices,
                         size_t count)
{
    const int32_t *starts = dictionary->values;
    int32_t *ends = (int32_t *)column->values + column->length;
    size_t end = column->data.size;
    for (size_t i = 0; i < count; i++) {
        end += (size_t)(starts[indices[i] + 1] - starts[indices[i]]);
        ends[i + 1] = (int32_t)end;
    }
    if (end > INT32_MAX)
        return false;
    weir_buffer_reserve(&column->data, end - column->data.size);
    column->data.size = end;
    char *to = column->data.data;
    const char *from = dictionary->data.data;
    for (size_t i = 0; i < count; i++)
        copy_padded(to + ends[i], from + starts[indices[i]], (size_t)(ends[i + 1] - ends[i]));
    return true;
}

/* Calls the function with the width as a constant, so that each copy is one instruction. */
#define WITH_WIDTH(width, function, ...)                                                           \
    ((width) == 8    ? function(8, __VA_ARGS__)                                                    \
     : (width) == 4  ? function(4, __VA_ARGS__)                                                    \
     : (width) == 16 ? function(16, __VA_ARGS__)                                                   \
     : (width) == 2  ? function(2, __VA_ARGS__)                                                    \
                     : function(1, __VA_ARGS__))

G_ALWAYS_INLINE static inline void gather_fixed(size_t width, char *restrict to, const char *from,
                                                const uint32_t *indices, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, from + indices[i] * width, width);
}

bool column_gather(WeirColumn *column, const WeirColumn *dictionary, const uint32_t *indices,
                   size_t count)
{
    uint32_t entries = (uint32_t)dictionary->length;
    uint32_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside |= indices[i] >= entries;
    if (outside)
        return false;
    weir_column_reserve(column, count);
    if (weir_type_has_offsets(column->type)) {
        if (!gather_bytes(column, dictionary, indices, count))
            return false;
    } else {
        size_t width = weir_type_width(column->type);
        char *to = (char *)column->values + column->length * width;
        WITH_WIDTH(width, gather_fixed, to, dictionary->values, indices, count);
    }
    column->length += count;
    return true;
}

/* From the end, so that no value is overwritten before it has moved, and with no branch on a bit.
 * A NULL row gets a neighbour's value at first. */
G_ALWAYS_INLINE static inline void spread_fixed(size_t width, char *values, size_t count,
                                                const uint8_t *bitmap, size_t length)
{
    size_t row = length;
    for (; row % 8; row--) {
        count -= bitmap[(row - 1) / 8] >> (row - 1) % 8 & 1;
        memmove(values + (row - 1) * width, values + count * width, width);
    }
    for (; row > count; row -= 8) {
        unsigned bits = bitmap[row / 8 - 1];
        char *group = values + (row - 8) * width;
#pragma GCC unroll 8
        for (size_t i = 8; i > 0; i--) {
            count -= bits >> (i - 1) & 1;
            memmove(group + (i - 1) * width, values + count * width, width);
        }
    }
}

G_ALWAYS_INLINE static inline void zero_nulls(size_t width, char *values, const uint8_t *bitmap,
                                              size_t length)
{
    for (size_t first = 0; first < length; first += 64)
        for (uint64_t nulls = ~load64(bitmap + first / 8); nulls; nulls &= nulls - 1) {
            size_t row = first + (size_t)__builtin_ctzll(nulls);
            if (row >= length)
                return;
            memset(values + row * width, 0, width);
        }
}

void column_spread(WeirColumn *column, const uint8_t *bitmap, size_t length)
{
    size_t count = column->length;
    weir_column_reserve(column, length - count);
    if (weir_type_has_offsets(column->type)) {
        /* A NULL row starts where the next value does, which makes it empty. */
        int32_t *offsets = column->values;
        offsets[length] = offsets[count];
        spread_fixed(sizeof *offsets, column->values, count, bitmap, length);
    } else {
        size_t width = weir_type_width(column->type);
        WITH_WIDTH(width, spread_fixed, column->values, count, bitmap, length);
        WITH_WIDTH(width, zero_nulls, column->values, bitmap, length);
    }
    column->length = length;
    memcpy(weir_column_validity(column), bitmap, length / 8);
    for (size_t row = length / 8 * 8; row < length; row++)
        if (!(bitmap[row / 8] >> row % 8 & 1))
            weir_column_set_null(column, row);
}
