/* A relation's rows, kept to be read again or looked up by key: in memory as one batch with a hash
 * index, or in a temporary file sorted by key. Rows with one key stay in their order. */
#pragma once

#include "run/records.h"
#include "run/relation.h"

/* A key's high bits choose its slot, and its low bits tell it from others there. Keys that are
 * taken for one another do no harm, since matches are checked. */
typedef struct {
    uint32_t tag;
    uint32_t row; /* the first with the key; 0 in a free slot */
} StoreSlot;

typedef struct {
    uint64_t key; /* of the first record */
    int64_t position;
} StorePage;

typedef struct RangeIndex RangeIndex;

struct Store {
    Relation *input;
    bool keyed; /* by the last column, a hash that is 0 where NULL; otherwise every key is 0 */
    bool filled;

    WeirBatch *batch; /* row 0 is all NULLs; NULL if the rows are in the file */
    StoreSlot *slots;
    int slot_bits;
    uint32_t *next; /* for each row, the next with its key, or 0 */
    bool unique;    /* no key has two rows */

    bool index_tried; /* by search_open() */
    RangeIndex *index;

    RecordFile file;
    GArray *pages;
};

Store *store_new(Relation *input, bool keyed);
/* Reads the relation, the first time. Afterwards any thread may use the store. */
bool store_fill(Store *store, GError **error);
/* A relation of the rows of a store that has no keys. */
Relation *store_rows_new(Store *store);

typedef struct {
    const Store *store;
    WeirBatch *batch; /* holds the rows found, and NULLs in row 0 */
    uint64_t key;
    bool any_key;
    uint32_t next;
    int64_t row_id; /* of the last row found: the same whenever it is found */
    RecordReader reader;
} StoreCursor;

StoreCursor store_cursor(const Store *store);
void store_cursor_clear(StoreCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreCursor, store_cursor_clear)
/* Rows read from the file pile up in `batch`. This starts a new one if it has more than `most`. */
void store_cursor_renew(StoreCursor *cursor, size_t most);
void store_rewind(StoreCursor *cursor);

/* A batch with only the row of NULLs. */
WeirBatch *store_new_batch(const Store *store, size_t capacity);
void store_seek_in_file(StoreCursor *cursor);
bool store_next_in_file(StoreCursor *cursor, uint32_t *row, GError **error);

static inline StoreSlot *store_slot(const Store *store, uint64_t key)
{
    size_t at = key >> (64 - store->slot_bits);
    while (store->slots[at].tag != (uint32_t)key && store->slots[at].row)
        at = (at + 1) & (((size_t)1 << store->slot_bits) - 1);
    return &store->slots[at];
}

static inline void store_seek(StoreCursor *cursor, uint64_t key)
{
    const Store *store = cursor->store;
    cursor->key = key;
    cursor->any_key = false;
    if (store->batch)
        cursor->next = store_slot(store, key)->row;
    else
        store_seek_in_file(cursor);
}

/* Sets the next row's place in the cursor's batch, or 0 after the last. */
static inline bool store_next(StoreCursor *cursor, uint32_t *row, GError **error)
{
    const Store *store = cursor->store;
    if (!store->batch)
        return store_next_in_file(cursor, row, error);
    uint32_t at = cursor->next;
    if (cursor->any_key)
        cursor->next = at && at + 1 < store->batch->length ? at + 1 : 0;
    else
        cursor->next = store->next[at];
    cursor->row_id = *row = at;
    return true;
}

/* For a store in memory: the first row with each key, or 0. The key 0 finds none. */
void store_find_each(const Store *store, const uint64_t *keys, size_t count, uint32_t *rows);
