#include "wide.h"

ALWAYS_INLINE void gather(char *to, const char *from, size_t width, const uint32_t *rows,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, from + rows[i] * width, width);
}

static void take_fixed(WeirColumn *taken, const WeirColumn *column, const uint32_t *rows,
                       size_t count)
{
    switch (weir_type_width(column->type)) {
    case 1:
        gather(taken->values, column->values, 1, rows, count);
        break;
    case 2:
        gather(taken->values, column->values, 2, rows, count);
        break;
    case 4:
        gather(taken->values, column->values, 4, rows, count);
        break;
    case 8:
        gather(taken->values, column->values, 8, rows, count);
        break;
    default:
        gather(taken->values, column->values, 16, rows, count);
    }
}

static void take_texts(WeirColumn *taken, const WeirColumn *column, const uint32_t *rows,
                       size_t count)
{
    const int32_t *from = column->values;
    int32_t *offsets = taken->values;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += (size_t)(from[rows[i] + 1] - from[rows[i]]);
        offsets[i + 1] = (int32_t)size;
    }
    char *out = weir_buffer_reserve(&taken->data, size);
    column_set_data_size(taken, size);
    const char *data = column->data.data;
    for (size_t i = 0; i < count; i++)
        out = copy_wide(out, data + from[rows[i]], (size_t)(offsets[i + 1] - offsets[i]));
}

static void take_validity(WeirColumn *taken, const WeirColumn *column, const uint32_t *rows,
                          size_t count)
{
    const uint8_t *from = column->validity;
    uint8_t *validity = weir_column_validity(taken);
    for (size_t first = 0; first < count; first += 8) {
        unsigned nulls = 0;
        for (size_t i = first; i < MIN(first + 8, count); i++)
            nulls |= (~from[rows[i] >> 3] >> (rows[i] & 7) & 1u) << (i - first);
        validity[first / 8] = (uint8_t)~nulls;
    }
}

static void release_column(void *column)
{
    weir_column_unref(column);
}

WeirColumn *weir_column_take(const WeirColumn *column, const uint32_t *rows, size_t count)
{
    WeirColumn *taken =
        column->type == WEIR_CELLS
            ? weir_column_new_cells_over((WeirText){column->data.data, column->data.size}, count,
                                         release_column, weir_column_ref(column))
            : weir_column_new(column->type, count);
    if (weir_type_has_offsets(column->type))
        take_texts(taken, column, rows, count);
    else
        take_fixed(taken, column, rows, count);
    if (column->validity)
        take_validity(taken, column, rows, count);
    taken->length = count;
    return taken;
}
