#include "run/group_table.h"

#include "run/row_code.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A row's slot and then its group are fetched while the rows before it are dealt with. */
enum { STRIDE = 256, LOOK_AHEAD = 12, FIRST_SLOTS = 1024 };

static size_t group_size(const GroupTable *table, size_t key_size)
{
    return sizeof(Group) + table->state_size + (key_size + 7) / 8 * 8;
}

static Group *group_at(const GroupTable *table, uint32_t number)
{
    return (Group *)(table->groups.data + (size_t)number * 8) - 1;
}

Group *group_after(const GroupTable *table, Group *group)
{
    size_t offset =
        group ? (size_t)((char *)group - table->groups.data) + group_size(table, group->key_size)
              : 0;
    return offset < table->groups.size ? (Group *)(table->groups.data + offset) : NULL;
}

static void grow(GroupTable *table)
{
    g_autofree GroupSlot *old = table->slots;
    size_t old_count = table->slot_count;
    table->slot_count = MAX(old_count * 2, FIRST_SLOTS);
    table->slots = g_new0(GroupSlot, table->slot_count);
    for (size_t i = 0, mask = table->slot_count - 1; i < old_count; i++) {
        size_t at = old[i].hash & mask;
        while (old[i].group && table->slots[at].group)
            at = (at + 1) & mask;
        if (old[i].group)
            table->slots[at] = old[i];
    }
}

static uint32_t add_group(GroupTable *table, GroupSlot *slot, uint32_t hash, WeirText key)
{
    size_t size = group_size(table, key.size);
    Group *group = memset(weir_buffer_reserve(&table->groups, size), 0, size);
    *group = (Group){key.size};
    memcpy(group_key(table, group), key.data, key.size);
    *slot = (GroupSlot){hash, (uint32_t)(table->groups.size / 8 + 1)};
    table->groups.size += size;
    table->count++;
    return slot->group;
}

/* Both are padded with zeros to whole words. */
static inline bool words_equal(const char *a, const char *b, size_t size)
{
    uint64_t difference = 0;
    for (size_t i = 0; i < size; i += 8)
        difference |= *(const uint64_t *)(a + i) ^ *(const uint64_t *)(b + i);
    return !difference;
}

static inline uint32_t find_group(GroupTable *table, uint32_t hash, WeirText key)
{
    for (size_t mask = table->slot_count - 1, at = hash & mask;; at = (at + 1) & mask) {
        GroupSlot *slot = &table->slots[at];
        if (!slot->group)
            return add_group(table, slot, hash, key);
        Group *group = group_at(table, slot->group);
        if (slot->hash == hash && group->key_size == key.size &&
            words_equal(group_key(table, group), key.data, key.size))
            return slot->group;
    }
}

/* GCC drops calls to a function that only prefetches, unless it is inlined first. */
__attribute__((always_inline)) static inline void prefetch_group(const GroupTable *table,
                                                                 uint32_t hash, size_t key_size)
{
    size_t mask = table->slot_count - 1, at = hash & mask;
    at = (at + (table->slots[at].hash != hash)) & mask;
    Group *group = group_at(table, MAX(table->slots[at].group, 1));
    __builtin_prefetch(group);
    __builtin_prefetch(group_key(table, group) + key_size);
}

static void find_stride(GroupTable *table, WeirColumn *const *columns, size_t count, size_t first,
                        size_t length, uint32_t *found)
{
    size_t starts[STRIDE], sizes[STRIDE], mask = table->slot_count - 1;
    uint32_t hashes[STRIDE];
    WeirBuffer *keys = &table->keys;
    keys->size = 0;
    for (size_t i = 0; i < length; i++) {
        starts[i] = keys->size;
        encode_row(keys, columns, count, first + i, CODE_KEY);
        sizes[i] = keys->size - starts[i];
        memset(buffer_room(keys, 8), 0, 8);
        keys->size = (keys->size + 7) / 8 * 8;
    }
    for (size_t i = 0; i < length + 2 * LOOK_AHEAD; i++) {
        size_t fetched = i - LOOK_AHEAD, sought = fetched - LOOK_AHEAD; /* these wrap at first */
        if (i < length) {
            hashes[i] = (uint32_t)XXH3_64bits(keys->data + starts[i], sizes[i]);
            __builtin_prefetch(&table->slots[hashes[i] & mask]);
        }
        if (fetched < length && table->slot_count > 4 * FIRST_SLOTS)
            prefetch_group(table, hashes[fetched], sizes[fetched]);
        if (sought < length)
            found[first + sought] = find_group(
                table, hashes[sought], (WeirText){keys->data + starts[sought], sizes[sought]});
    }
}

void group_table_find(GroupTable *table, WeirColumn *const *keys, size_t key_count, size_t length,
                      uint32_t *found)
{
    for (size_t first = 0; first < length; first += STRIDE) {
        size_t stride = MIN(STRIDE, length - first);
        if (2 * (table->count + STRIDE) > table->slot_count)
            grow(table);
        if (key_count) {
            find_stride(table, keys, key_count, first, stride, found);
            continue;
        }
        uint32_t only = find_group(table, 0, (WeirText){"", 0});
        for (size_t i = 0; i < stride; i++)
            found[first + i] = only;
    }
}

size_t group_table_bytes(const GroupTable *table)
{
    return table->groups.size + table->slot_count * sizeof(GroupSlot) + table->other_bytes;
}

void group_table_clear(GroupTable *table)
{
    weir_buffer_clear(&table->groups);
    weir_buffer_clear(&table->keys);
    g_free(table->slots);
    *table = (GroupTable){table->state_size};
}
