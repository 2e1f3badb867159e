/* Sorts records by key, within a memory budget. ORDER BY, grouping and large joins all spill
 * through it. Each thread fills a lane, which is sorted and written out whenever it is full; the
 * runs are merged as they are read. */
#pragma once

#include "run/records.h"
#include "run/relation.h"

typedef struct Sorter Sorter;

/* `budget` is for each lane. Only the first `kept` records are wanted, unless that is negative. No
 * key may be the start of another. */
Sorter *sorter_new(Session *session, size_t budget, int64_t kept);
void sorter_free(Sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sorter, sorter_free)

/* To add a record: append its key to the buffer that this returns, */
WeirBuffer *sorter_begin(Sorter *sorter, size_t lane);
/* then, if this says that it is wanted, its payload, */
bool sorter_end_key(Sorter *sorter, size_t lane);
/* and end it. */
bool sorter_end(Sorter *sorter, size_t lane, GError **error);

bool sorter_finish(Sorter *sorter, GError **error);
/* Of all its records. */
size_t sorter_bytes(const Sorter *sorter);
/* Sets a record that is valid until the next call, or NULL at the end. */
bool sorter_next(Sorter *sorter, const Record **record, GError **error);

/* Makes a batch of records that lie end to end. Those with one key are never parted. */
typedef WeirBatch *(*DecodeRecords)(const Relation *relation, WeirText records, GError **error);
/* Finishes the sorter, and takes it over. */
Stream *sorted_stream_new(Sorter *sorter, const Relation *relation, DecodeRecords decode,
                          GError **error);

/* radix_sort.c */
typedef struct {
    uint64_t prefix; /* for the sort's own use */
    size_t offset;   /* of the record */
} SortEntry;

/* The records must have WEIR_PADDING after them. */
void sort_entries(const char *records, SortEntry *entries, size_t count);
int record_compare(const Record *a, const Record *b);
