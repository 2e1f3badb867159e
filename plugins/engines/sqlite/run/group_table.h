/* One thread's hash table of groups. */
#pragma once

#include "values/value.h"

/* Then `state_size` bytes that start as zeros, then the key, padded to a multiple of 8. */
typedef struct {
    uint64_t key_size;
} Group;

typedef struct {
    uint32_t hash;
    uint32_t group; /* its offset in `groups`, divided by 8, plus 1; 0 is free */
} GroupSlot;

/* All zeros but for `state_size` is an empty table. */
typedef struct {
    _Alignas(64) size_t state_size;
    WeirBuffer groups;
    GroupSlot *slots;
    size_t slot_count;
    size_t count;
    size_t other_bytes; /* that the states hold, as the caller reckons */
    WeirBuffer keys;    /* scratch */
} GroupTable;

/* Finds or adds each row's group. Its states are at `groups.data + 8 * found[row]`. */
void group_table_find(GroupTable *table, WeirColumn *const *keys, size_t key_count, size_t length,
                      uint32_t *found);
size_t group_table_bytes(const GroupTable *table);
/* Frees the groups, but not what their states hold. */
void group_table_clear(GroupTable *table);

static inline char *group_states(Group *group)
{
    return (char *)(group + 1);
}

static inline char *group_key(const GroupTable *table, Group *group)
{
    return group_states(group) + table->state_size;
}

/* The first for NULL, and NULL after the last. */
Group *group_after(const GroupTable *table, Group *group);
