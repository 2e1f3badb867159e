#include "shredding.h"

#define LEVEL sizeof(uint32_t)

void shreds_reset(Shreds *shreds)
{
    shreds->entry_count = shreds->value_count = 0;
    shreds->definitions.size = shreds->repetitions.size = 0;
    shreds->bytes.size = shreds->offsets.size = 0;
    weir_buffer_append(&shreds->offsets, &(uint32_t){0}, sizeof(uint32_t));
}

Values shreds_values(const Shreds *shreds, const StoredLeaf *leaf)
{
    return (Values){shreds->value_count, leaf->width, shreds->bytes.data,
                    (const uint32_t *)shreds->offsets.data};
}

void shreds_clear(Shreds *shreds)
{
    weir_buffer_clear(&shreds->definitions);
    weir_buffer_clear(&shreds->repetitions);
    weir_buffer_clear(&shreds->bytes);
    weir_buffer_clear(&shreds->offsets);
    weir_buffer_clear(&shreds->scratch);
}

static uint32_t *add_levels(WeirBuffer *levels, size_t count)
{
    uint32_t *added = (uint32_t *)weir_buffer_reserve(levels, count * LEVEL);
    levels->size += count * LEVEL;
    return added;
}

static void add_equal_levels(WeirBuffer *levels, size_t count, uint32_t level)
{
    uint32_t *added = add_levels(levels, count);
    for (size_t i = 0; i < count; i++)
        added[i] = level;
}

/* Levels are spelt out only from the first batch with NULLs on, and then for earlier rows too. */
static void add_flat_levels(Shreds *shreds, const WeirColumn *column)
{
    static const uint32_t nibbles[16][4] = {
        {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 1, 0},
        {0, 1, 1, 0}, {1, 1, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1},
        {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1},
    };
    WeirBuffer *definitions = &shreds->definitions;
    const uint8_t *validity = column->validity;
    if (validity) {
        add_equal_levels(definitions, shreds->entry_count - definitions->size / LEVEL, 1);
        uint32_t *levels = add_levels(definitions, column->length);
        for (size_t i = 0; i * 8 < column->length; i++) {
            memcpy(levels + i * 8, nibbles[validity[i] & 15], sizeof *nibbles);
            memcpy(levels + i * 8 + 4, nibbles[validity[i] >> 4], sizeof *nibbles);
        }
    } else if (definitions->size) {
        add_equal_levels(definitions, column->length, 1);
    }
    shreds->entry_count += column->length;
}

/* A batch's entries, on their way down to a leaf. They are the last ones of the shreds. */
typedef struct {
    Shreds *shreds;
    size_t count;
    uint32_t definition; /* of an entry that is present so far */
    uint32_t repetition;
    uint32_t floor; /* entries with at least this definition have a row in the current column */
} Descent;

static void descend_optional(Descent *descent, const WeirColumn *column)
{
    uint32_t *levels = (uint32_t *)descent->shreds->definitions.data + descent->shreds->entry_count;
    uint32_t present = descent->definition++;
    uint32_t floor = descent->floor;
    for (size_t i = 0, row = 0, count = descent->count; i < count; i++) {
        bool has_row = levels[i] >= floor;
        levels[i] += levels[i] == present && !weir_column_is_null(column, row);
        row += has_row;
    }
}

/* Replaces each entry of a list or map that is not empty with one for each item. */
static void descend_items(Descent *descent, const WeirColumn *column)
{
    Shreds *shreds = descent->shreds;
    size_t count = descent->count;
    size_t kept = shreds->entry_count * LEVEL;
    uint32_t *old = (uint32_t *)weir_buffer_reserve(&shreds->scratch, 2 * count * LEVEL);
    memcpy(old, shreds->definitions.data + kept, count * LEVEL);
    memcpy(old + count, shreds->repetitions.data + kept, count * LEVEL);

    const int32_t *offsets = column->values;
    size_t most = count + (size_t)offsets[column->length];
    shreds->definitions.size = shreds->repetitions.size = kept;
    uint32_t *definitions = add_levels(&shreds->definitions, most);
    uint32_t *repetitions = add_levels(&shreds->repetitions, most);
    uint32_t item_definition = ++descent->definition;
    uint32_t item_repetition = ++descent->repetition;
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t items = old[i] >= descent->floor ? offsets[1] - offsets[0] : 0;
        offsets += old[i] >= descent->floor;
        definitions[at] = items ? item_definition : old[i];
        repetitions[at++] = old[count + i];
        for (; items > 1; items--) {
            definitions[at] = item_definition;
            repetitions[at++] = item_repetition;
        }
    }
    descent->floor = item_definition;
    descent->count = at;
    shreds->definitions.size = shreds->repetitions.size = kept + at * LEVEL;
}

/* Returns the leaf's column. */
static const WeirColumn *add_nested_levels(Shreds *shreds, const StoredLeaf *leaf,
                                           const WeirUnnested *node, WeirError **error)
{
    Descent descent = {shreds, node->column->length};
    add_equal_levels(&shreds->definitions, descent.count, 0);
    if (leaf->max_repetition)
        add_equal_levels(&shreds->repetitions, descent.count, 0);
    descend_optional(&descent, node->column);
    for (size_t step = 1; step < leaf->route_length; step++) {
        WeirShape shape = node->field->shape;
        if (shape != WEIR_SHAPE_STRUCT)
            descend_items(&descent, node->column);
        node = &node->children[leaf->route[step]];
        if (shape != WEIR_SHAPE_MAP || leaf->route[step] > 0) {
            descend_optional(&descent, node->column);
        } else if (weir_column_null_count(node->column)) {
            weir_fail(error, "a map has a NULL key, which Parquet cannot hold");
            return NULL;
        }
    }
    shreds->entry_count += descent.count;
    return node->column;
}

G_ALWAYS_INLINE static inline size_t compact_by(size_t width, char *to, const char *from,
                                                const WeirColumn *column)
{
    const uint8_t *validity = column->validity;
    size_t length = column->length;
    size_t count = 0;
    size_t row = 0;
    for (; row + 8 <= length; row += 8) {
        unsigned bits = validity[row / 8];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            memmove(to + count * width, from + (row + i) * width, width);
            count += bits >> i & 1;
        }
    }
    for (; row < length; row++) {
        memmove(to + count * width, from + row * width, width);
        count += !weir_column_is_null(column, row);
    }
    return count;
}

/* Copies an item for each row of the column that is not NULL, and returns their count. */
static size_t compact(char *to, const char *from, size_t width, const WeirColumn *column)
{
    if (!column->validity) {
        memmove(to, from, column->length * width);
        return column->length;
    }
    return width == 4   ? compact_by(4, to, from, column)
           : width == 8 ? compact_by(8, to, from, column)
                        : compact_by(16, to, from, column);
}

static bool add_byte_arrays(Shreds *shreds, const WeirColumn *column, WeirError **error)
{
    const uint32_t *offsets = column->values;
    size_t size = offsets[column->length] - offsets[0];
    if (shreds->bytes.size + size > BLOCK_MAX_SIZE)
        return weir_fail(error, "its values are too large for a Parquet page");
    uint32_t shift = (uint32_t)shreds->bytes.size - offsets[0];
    weir_buffer_append(&shreds->bytes, column->data.data + offsets[0], size);
    uint32_t *ends = (uint32_t *)weir_buffer_reserve(&shreds->offsets, column->length * 4);
    size_t count = compact((char *)ends, (const char *)(offsets + 1), 4, column);
    for (size_t i = 0; i < count; i++)
        ends[i] += shift;
    shreds->offsets.size += count * 4;
    shreds->value_count += count;
    return true;
}

static void store_decimals(char *out, const WeirInt128 *values, size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t low = (uint64_t)values[i];
        if (width == 16) {
            store64(out + i * 16, GUINT64_TO_BE((uint64_t)(values[i] >> 64)));
            store64(out + i * 16 + 8, GUINT64_TO_BE(low));
        } else {
            store64(out + i * width, low);
        }
    }
}

static bool store_millis(char *out, const int64_t *values, size_t count, const StoredLeaf *leaf)
{
    int64_t factor = leaf->field->unit == WEIR_SECONDS ? 1000 : 1;
    for (size_t i = 0; i < count; i++) {
        int64_t millis;
        if (__builtin_mul_overflow(values[i], factor, &millis) ||
            (leaf->width == 4 && millis != (int32_t)millis))
            return false;
        store64(out + i * leaf->width, (uint64_t)millis);
    }
    return true;
}

static void store_widened(int32_t *restrict out, const void *values, size_t count, WeirType type)
{
    for (size_t i = 0; i < count; i++)
        out[i] = type == WEIR_INT8     ? ((const int8_t *)values)[i]
                 : type == WEIR_INT16  ? ((const int16_t *)values)[i]
                 : type == WEIR_UINT16 ? ((const uint16_t *)values)[i]
                                       : ((const uint8_t *)values)[i];
}

static bool add_fixed(Shreds *shreds, const StoredLeaf *leaf, const WeirColumn *column,
                      WeirError **error)
{
    char *to = weir_buffer_reserve(&shreds->bytes, column->length * leaf->width);
    const char *from = to;
    if (column->type == WEIR_DECIMAL)
        store_decimals(to, column->values, column->length, leaf->width);
    else if (weir_type_width(column->type) < 4)
        store_widened((int32_t *)to, column->values, column->length, column->type);
    else if (leaf->annotation.unit != UNIT_MILLIS)
        from = column->values;
    else if (!store_millis(to, column->values, column->length, leaf))
        return weir_fail(error, "a time is too far away for Parquet's milliseconds");
    size_t count = compact(to, from, leaf->width, column);
    shreds->bytes.size += count * leaf->width;
    shreds->value_count += count;
    return true;
}

bool shreds_add(Shreds *shreds, const StoredLeaf *leaf, const WeirUnnested *column,
                WeirError **error)
{
    const WeirColumn *values = column->column;
    if (leaf->route_length == 1)
        add_flat_levels(shreds, values);
    else if (!(values = add_nested_levels(shreds, leaf, column, error)))
        return false;
    return leaf->width ? add_fixed(shreds, leaf, values, error)
                       : add_byte_arrays(shreds, values, error);
}
