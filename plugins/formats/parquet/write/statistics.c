#include "statistics.h"

/* Longer bounds are shortened, to keep the footer small. */
#define LONGEST_BOUND 64

typedef struct {
    char bytes[LONGEST_BOUND];
    size_t size;
    bool shortened;
} Bound;

static Bound bound_of(const void *value, size_t size)
{
    Bound bound = {.size = MIN(size, LONGEST_BOUND), .shortened = size > LONGEST_BOUND};
    memcpy(bound.bytes, value, bound.size);
    return bound;
}

/* The bits of a float, with those of a negative one flipped, order as signed integers do; flipping
 * the top bit does the same for an unsigned integer. Either is its own inverse. */
G_ALWAYS_INLINE static inline int64_t ordered(int64_t bits, int64_t flip, int64_t negative_flip)
{
    return bits ^ flip ^ (bits >> 63 & negative_flip);
}

G_ALWAYS_INLINE static inline void find_range(size_t width, const Values *values, int64_t flip,
                                              int64_t negative_flip, int64_t range[2])
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
#pragma GCC unroll 4
    for (size_t i = 0; i < values->count; i++) {
        const char *value = values->bytes + i * width;
        int64_t number = ordered(width == 4 ? (int32_t)load32(value) : (int64_t)load64(value), flip,
                                 negative_flip);
        least = MIN(least, number);
        most = MAX(most, number);
    }
    range[0] = ordered(least, flip, negative_flip);
    range[1] = ordered(most, flip, negative_flip);
}

static bool is_float(const StoredLeaf *leaf)
{
    return leaf->physical == PHYSICAL_FLOAT || leaf->physical == PHYSICAL_DOUBLE;
}

static bool is_nan(const char *value, size_t width)
{
    return width == 4 ? load32(value) << 1 > 0xFF000000U
                      : load64(value) << 1 > (uint64_t)0xFFE << 52;
}

/* False where there is a NaN, for readers disagree on what bounds then mean. */
static bool bound_numbers(const StoredLeaf *leaf, const Values *values, Bound bounds[2])
{
    int64_t magnitude = values->width == 4 ? INT32_MAX : INT64_MAX;
    bool is_unsigned = leaf->annotation.logical == LOGICAL_INTEGER && !leaf->annotation.is_signed;
    int64_t range[2];
    if (values->width == 4)
        find_range(4, values, is_unsigned ? ~magnitude : 0, is_float(leaf) ? magnitude : 0, range);
    else if (is_float(leaf))
        find_range(8, values, 0, INT64_MAX, range);
    else
        find_range(8, values, is_unsigned ? INT64_MIN : 0, 0, range);
    for (size_t i = 0; i < 2; i++) {
        if (is_float(leaf) && is_nan((const char *)&range[i], values->width))
            return false;
        /* A bound of zero must take in both zeros. */
        if (is_float(leaf) && !(range[i] & magnitude))
            range[i] = i ? 0 : ~magnitude;
        bounds[i] = bound_of(&range[i], leaf->physical == PHYSICAL_BOOLEAN ? 1 : values->width);
    }
    return true;
}

/* Up to eight bytes from `start` on, as a number that orders as they do. */
static inline uint64_t word_of(WeirText text, size_t start)
{
    size_t size = MIN(text.size - start, 8);
    return GUINT64_FROM_BE(load64(text.data + start)) & ~(UINT64_MAX >> size * 4 >> size * 4);
}

/* For values whose first words are equal. */
static inline bool is_less(WeirText a, WeirText b)
{
    for (size_t start = 8; start < MIN(a.size, b.size); start += 8)
        if (word_of(a, start) != word_of(b, start))
            return word_of(a, start) < word_of(b, start);
    return a.size < b.size;
}

/* Cuts the bounds where a character ends. The upper one then ends in a raised ASCII character. */
static bool shorten(Bound bounds[2], bool text)
{
    Bound *low = &bounds[0];
    Bound *high = &bounds[1];
    while (low->shortened && text && !weir_utf8_is_valid(low->bytes, low->size))
        low->size--;
    if (!high->shortened)
        return true;
    while (high->size && (uint8_t)high->bytes[high->size - 1] >= (text ? 0x7F : 0xFF))
        high->size--;
    if (high->size)
        high->bytes[high->size - 1]++;
    return high->size > 0;
}

static bool bound_bytes(const StoredLeaf *leaf, const Values *values, Bound bounds[2])
{
    uint64_t sign = leaf->annotation.logical == LOGICAL_DECIMAL ? (uint64_t)1 << 63 : 0;
    WeirText least = values_at(values, 0);
    WeirText most = least;
    uint64_t least_word = word_of(least, 0) ^ sign;
    uint64_t most_word = least_word;
    for (size_t i = 1; i < values->count; i++) {
        WeirText value = values_at(values, i);
        uint64_t word = word_of(value, 0) ^ sign;
        if (G_UNLIKELY(word <= least_word) && (word < least_word || is_less(value, least))) {
            least = value;
            least_word = word;
        }
        if (G_UNLIKELY(word >= most_word) && (word > most_word || is_less(most, value))) {
            most = value;
            most_word = word;
        }
    }
    bounds[0] = bound_of(least.data, least.size);
    bounds[1] = bound_of(most.data, most.size);
    return shorten(bounds, leaf->field->type == WEIR_TEXT);
}

static size_t count_nans(const Values *values)
{
    size_t count = 0;
    for (size_t i = 0; i < values->count; i++)
        count += is_nan(values->bytes + i * values->width, values->width);
    return count;
}

void statistics_append(WeirBuffer *out, const StoredLeaf *leaf, const Values *values,
                       const Values *distinct, size_t null_count)
{
    Bound bounds[2];
    bool bounded = distinct->count && leaf->field->type != WEIR_JSON &&
                   (leaf->physical >= PHYSICAL_BYTES ? bound_bytes(leaf, distinct, bounds)
                                                     : bound_numbers(leaf, distinct, bounds));
    ThriftWriter statistics = {out};
    thrift_put_i64(&statistics, 3, (int64_t)null_count);
    if (bounded) {
        thrift_put_bytes(&statistics, 5, bounds[1].bytes, bounds[1].size);
        thrift_put_bytes(&statistics, 6, bounds[0].bytes, bounds[0].size);
        thrift_put_bool(&statistics, 7, !bounds[1].shortened);
        thrift_put_bool(&statistics, 8, !bounds[0].shortened);
    }
    if (is_float(leaf))
        thrift_put_i64(&statistics, 9, bounded ? 0 : (int64_t)count_nans(values));
    thrift_end(&statistics);
}
