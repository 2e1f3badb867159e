/* Sorts by eight bytes of each key at a time, held beside its place so that the records themselves
 * are seldom touched, and within those by the highest bits in which they differ. */
#include "run/row_code.h"
#include "run/sorter.h"

#include <stdlib.h>

enum { FEW = 32, BUCKETS = 256, DEEPEST = 64 };

typedef struct {
    const char *records;
    SortEntry *spare;
} Sort;

int record_compare(const Record *a, const Record *b)
{
    return memcmp(a->key, b->key, MIN(a->key_size, b->key_size));
}

static int compare_entries(const void *first, const void *second, void *records)
{
    const SortEntry *a = first, *b = second;
    if (a->prefix != b->prefix)
        return a->prefix < b->prefix ? -1 : 1;
    return record_compare((const Record *)((char *)records + a->offset),
                          (const Record *)((char *)records + b->offset));
}

static void insertion_sort(const Sort *sort, SortEntry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        SortEntry entry = entries[i];
        size_t at = i;
        for (; at > 0 && compare_entries(&entry, &entries[at - 1], (char *)sort->records) < 0; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* Returns false if no key is that long. */
static bool load_prefixes(const Sort *sort, SortEntry *entries, size_t count, size_t start)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (i + 8 < count)
            __builtin_prefetch(sort->records + entries[i + 8].offset + start);
        const Record *record = (const Record *)(sort->records + entries[i].offset);
        size_t left = record->key_size > start ? record->key_size - start : 0;
        uint64_t mask = left < 8 ? ~(UINT64_MAX >> 8 * left) : UINT64_MAX;
        entries[i].prefix = left ? decode_number(record->key + start) & mask : 0;
        any |= left > 0;
    }
    return any;
}

static uint64_t differing_bits(const SortEntry *entries, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= entries[i].prefix ^ entries[0].prefix;
    return bits;
}

/* The prefixes are of the bytes from `start` on, and the keys are the same before those. */
static void sort_range(const Sort *sort, SortEntry *entries, size_t count, size_t start, int depth)
{
    if (count <= FEW) {
        insertion_sort(sort, entries, count);
        return;
    }
    if (depth > DEEPEST) {
        qsort_r(entries, count, sizeof *entries, compare_entries, (char *)sort->records);
        return;
    }
    uint64_t bits;
    while (!(bits = differing_bits(entries, count))) {
        if (!load_prefixes(sort, entries, count, start += 8))
            return;
    }
    int shift = MAX(56 - __builtin_clzll(bits), 0);
    size_t ends[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(entries[i].prefix >> shift) % BUCKETS + 1]++;
    for (size_t i = 1; i <= BUCKETS; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++)
        sort->spare[ends[(entries[i].prefix >> shift) % BUCKETS]++] = entries[i];
    memcpy(entries, sort->spare, count * sizeof *entries);
    for (size_t i = 0, first = 0; i < BUCKETS; first = ends[i++]) {
        if (ends[i] - first > 1)
            sort_range(sort, entries + first, ends[i] - first, start, depth + 1);
    }
}

void sort_entries(const char *records, SortEntry *entries, size_t count)
{
    g_autofree SortEntry *spare = g_new(SortEntry, count);
    Sort sort = {records, spare};
    load_prefixes(&sort, entries, count, 0);
    sort_range(&sort, entries, count, 0, 0);
}
