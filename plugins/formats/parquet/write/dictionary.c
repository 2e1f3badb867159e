#include "dictionary.h"

#include <math.h>

#include "../encoding/bits.h"

#define GOLDEN 0x9E3779B97F4A7C15U
#define STIRRER 0xD6E8FEB86659FD93U
/* In a sample of this many times the root of the count, about 18 values are drawn twice. */
#define SAMPLE_FACTOR 6
#define FEWEST_TO_SAMPLE 512
/* Values built to collide would take quadratic time; such a chunk gets no dictionary. */
#define MOST_PROBES_PER_VALUE 8

/* A value of up to 16 bytes is its key. A longer one has its start and a hash of it all. */
typedef struct {
    uint64_t head;
    uint64_t tail;
    uint32_t size;
    uint32_t first; /* the index of the value that made the entry */
} Key;

typedef struct {
    uint32_t *slots; /* an entry's number plus one; 0 is free */
    Key *keys;
    unsigned shift;
    size_t mask;
    uint32_t count;
    int64_t probes_left;
} Table;

static inline uint64_t mix(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)(a ^ STIRRER) * (b ^ GOLDEN);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

G_ALWAYS_INLINE static inline Key make_key(const Values *values, size_t width, size_t index)
{
    static const uint8_t ones[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                     255, 255, 255, 255, 255, 255, 255, 255};
    if (width) {
        const char *value = values->bytes + index * width;
        return (Key){width == 4 ? load32(value) : load64(value),
                     width == 16 ? load64(value + 8) : 0};
    }
    const char *value = values->bytes + values->offsets[index];
    uint32_t size = values->offsets[index + 1] - values->offsets[index];
    if (size <= 16)
        return (Key){load64(value) & load64(ones + 16 - size),
                     load64(value + 8) & load64(ones + 24 - size), size};
    uint64_t hash = 0;
    for (size_t at = 0; at + 16 < size; at += 16)
        hash = mix(load64(value + at), load64(value + at + 8) ^ hash);
    return (Key){load64(value), mix(load64(value + size - 16), load64(value + size - 8) ^ hash),
                 size};
}

G_ALWAYS_INLINE static inline bool same_key(const Values *values, size_t width, const Key *known,
                                            const Key *key)
{
    if (width)
        return known->head == key->head && (width < 16 || known->tail == key->tail);
    return !((known->head ^ key->head) | (known->tail ^ key->tail) | (known->size ^ key->size)) &&
           (key->size <= 16 || memcmp(values->bytes + values->offsets[known->first],
                                      values->bytes + values->offsets[key->first], key->size) == 0);
}

/* The golden ratio alone spreads neighbouring integers with no collisions at all. */
static inline size_t home_slot(const Table *table, size_t width, const Key *key)
{
    uint64_t folded = width == 4 || width == 8 ? key->head ^ key->head >> 32
                                               : mix(key->head, key->tail + key->size);
    return folded * GOLDEN >> table->shift;
}

/* The entry of the value, which is added if it is new. */
G_ALWAYS_INLINE static inline uint32_t look_up(Table *table, const Values *values, size_t width,
                                               size_t index)
{
    Key key = make_key(values, width, index);
    key.first = (uint32_t)index;
    for (size_t slot = home_slot(table, width, &key);; slot = (slot + 1) & table->mask) {
        uint32_t number = table->slots[slot];
        if (G_UNLIKELY(!number)) {
            table->keys[table->count] = key;
            table->slots[slot] = ++table->count;
            return table->count - 1;
        }
        if (G_LIKELY(same_key(values, width, &table->keys[number - 1], &key)))
            return number - 1;
        table->probes_left--;
    }
}

/* Sparse slots make collisions, and the mispredicted branches that they cost, rare. */
static void make_room(Dictionary *dictionary, Table *table, size_t width, size_t entries)
{
    unsigned bits = bits_needed(entries) + (entries < 256 ? 4 : 2);
    size_t size = sizeof *table->slots << bits;
    table->slots = memset(weir_buffer_reserve(&dictionary->slots, size), 0, size);
    table->keys = (Key *)weir_buffer_reserve(&dictionary->keys, entries * sizeof(Key));
    table->shift = 64 - bits;
    table->mask = ((size_t)1 << bits) - 1;
    for (uint32_t i = 0; i < table->count; i++) {
        size_t slot = home_slot(table, width, &table->keys[i]);
        while (table->slots[slot])
            slot = (slot + 1) & table->mask;
        table->slots[slot] = i + 1;
    }
}

/* The sample is drawn from the whole chunk, since values that repeat in a long cycle all differ at
 * its start. Drawing m times from n equally common values finds n(1 - e^(-m/n)) of them, and fewer
 * where some are more common, so a column is rarely given up wrongly. */
static bool sample_has_few(Dictionary *dictionary, const Values *values, size_t most, size_t *found)
{
    size_t draws = (size_t)(SAMPLE_FACTOR * sqrt((double)values->count));
    Table table = {0};
    make_room(dictionary, &table, values->width, draws);
    for (size_t i = 0; i < draws; i++) {
        size_t index = (mix(i, i * GOLDEN) * GOLDEN >> 32) * values->count >> 32;
        look_up(&table, values, values->width, index);
    }
    *found = table.count;
    /* Drawing one row twice makes the values seem fewer than they are. */
    double seeming = 1 / (1 / (double)most + 1 / (double)values->count);
    return table.count <= seeming * -expm1(-(double)draws / seeming);
}

/* Goes on from `index` until the values end or the table has `room` entries. */
G_ALWAYS_INLINE static inline size_t assign_by(size_t width, Table *shared, Values values,
                                               uint32_t *indices, size_t index, size_t room)
{
    Table table = *shared;
    for (; index < values.count && table.count < room && table.probes_left > 0; index++)
        indices[index] = look_up(&table, &values, width, index);
    *shared = table;
    return index;
}

static size_t assign(Table *table, const Values *values, uint32_t *indices, size_t index,
                     size_t room)
{
    return values->width == 0   ? assign_by(0, table, *values, indices, index, room)
           : values->width == 4 ? assign_by(4, table, *values, indices, index, room)
           : values->width == 8 ? assign_by(8, table, *values, indices, index, room)
                                : assign_by(16, table, *values, indices, index, room);
}

static void collect_entries(Dictionary *dictionary, const Table *table, const Values *values)
{
    WeirBuffer *bytes = &dictionary->bytes;
    uint32_t *offsets =
        (uint32_t *)weir_buffer_reserve(&dictionary->offsets, (table->count + 1) * sizeof *offsets);
    bytes->size = offsets[0] = 0;
    for (size_t i = 0; i < table->count; i++) {
        WeirText value = values_at(values, table->keys[i].first);
        copy_padded(weir_buffer_reserve(bytes, value.size), value.data, value.size);
        bytes->size += value.size;
        offsets[i + 1] = (uint32_t)bytes->size;
    }
    dictionary->entries = (Values){table->count, values->width, bytes->data, offsets};
}

bool dictionary_build(Dictionary *dictionary, const Values *values, size_t most)
{
    size_t found = 16;
    if (!most ||
        (values->count >= FEWEST_TO_SAMPLE && !sample_has_few(dictionary, values, most, &found)))
        return false;
    uint32_t *indices =
        (uint32_t *)weir_buffer_reserve(&dictionary->index_buffer, values->count * sizeof *indices);
    Table table = {.probes_left = (int64_t)values->count * MOST_PROBES_PER_VALUE};
    for (size_t index = 0, room = found * 2; index < values->count; room *= 4) {
        room = MIN(room, most + 1);
        make_room(dictionary, &table, values->width, room);
        index = assign(&table, values, indices, index, room);
        if (table.count > most || table.probes_left <= 0)
            return false;
    }
    collect_entries(dictionary, &table, values);
    dictionary->indices = indices;
    return true;
}

void dictionary_clear(Dictionary *dictionary)
{
    weir_buffer_clear(&dictionary->index_buffer);
    weir_buffer_clear(&dictionary->slots);
    weir_buffer_clear(&dictionary->keys);
    weir_buffer_clear(&dictionary->bytes);
    weir_buffer_clear(&dictionary->offsets);
}
