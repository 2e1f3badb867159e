/* Fills a store: in memory while the session allows it, and otherwise through a sorter. */
#include "run/row_code.h"
#include "run/sorter.h"
#include "run/store.h"

/* A column holds less than 2 GiB. */
#define MOST_HELD ((size_t)2 << 30)

typedef struct {
    int64_t sequence;
    WeirBatch *batch;
} Piece;

typedef struct {
    Store *store;
    Session *session;
    GMutex lock;
    GArray *pieces;
    size_t reserved;
    bool spilled;
    Sorter *sorter;
} Filling;

static uint64_t key_of(const Store *store, const WeirBatch *batch, size_t row)
{
    return store->keyed
               ? ((const uint64_t *)batch->columns[store->input->types->len - 1]->values)[row]
               : 0;
}

static bool spill_piece(Filling *filling, size_t lane, const Piece *piece, GError **error)
{
    for (size_t row = 0; row < piece->batch->length; row++) {
        WeirBuffer *out = sorter_begin(filling->sorter, lane);
        encode_number(out, key_of(filling->store, piece->batch, row));
        encode_number(out, (uint64_t)piece->sequence + row);
        sorter_end_key(filling->sorter, lane);
        encode_row(out, piece->batch->columns, filling->store->input->types->len, row, 0);
        if (!sorter_end(filling->sorter, lane, error))
            return false;
    }
    return true;
}

static void clear_piece(void *piece)
{
    g_clear_pointer(&((Piece *)piece)->batch, weir_batch_unref);
}

static size_t index_bytes(size_t rows)
{
    return rows * (3 * sizeof(StoreSlot) + sizeof(uint32_t));
}

static bool add_batch(void *data, size_t lane, const WeirBatch *batch, int64_t sequence,
                      GError **error)
{
    Filling *filling = data;
    /* The pieces and the batch that is made of them are both held for a while. */
    size_t bytes = 2 * weir_batch_bytes(batch) + index_bytes(batch->length);
    Piece piece = {sequence, (WeirBatch *)batch};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&filling->lock);
    if (!filling->spilled && filling->reserved + bytes < MOST_HELD &&
        session_reserve(filling->session, bytes)) {
        filling->reserved += bytes;
        piece.batch = weir_batch_ref(batch);
        g_array_append_val(filling->pieces, piece);
        return true;
    }
    filling->spilled = true;
    for (guint left; (left = filling->pieces->len); g_array_set_size(filling->pieces, left - 1)) {
        if (!spill_piece(filling, lane, &g_array_index(filling->pieces, Piece, left - 1), error))
            return false;
    }
    session_release(filling->session, filling->reserved);
    filling->reserved = 0;
    g_clear_pointer(&locker, g_mutex_locker_free);
    return spill_piece(filling, lane, &piece, error);
}

static int compare_pieces(const void *first, const void *second)
{
    const Piece *a = first, *b = second;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

WeirBatch *store_new_batch(const Store *store, size_t capacity)
{
    WeirBatch *batch = weir_batch_new_empty(store->input->schema, capacity + 1);
    for (size_t i = 0; i < batch->schema->count; i++)
        weir_column_append_null(batch->columns[i]);
    batch->length = 1;
    return batch;
}

static void index_rows(Store *store, size_t rows)
{
    store->slot_bits = store->keyed ? (int)g_bit_storage(rows + rows / 2) : 1;
    store->slots = g_new0(StoreSlot, (size_t)1 << store->slot_bits);
    store->next = g_new0(uint32_t, rows + 1);
    store->unique = true;
    for (uint32_t row = (uint32_t)rows; row > 0; row--) {
        uint64_t key = key_of(store, store->batch, row);
        StoreSlot *slot = store_slot(store, key);
        store->next[row] = slot->row;
        store->unique &= !slot->row || !key;
        *slot = (StoreSlot){(uint32_t)key, row};
    }
}

static void keep_in_memory(Store *store, GArray *pieces)
{
    size_t rows = 0;
    g_array_sort(pieces, compare_pieces);
    for (size_t i = 0; i < pieces->len; i++)
        rows += g_array_index(pieces, Piece, i).batch->length;
    WeirBatch *batch = store->batch = store_new_batch(store, rows);
    batch->length += rows;
    for (size_t i = 0; i < pieces->len; i++) {
        Piece *piece = &g_array_index(pieces, Piece, i);
        for (size_t column = 0; column < batch->schema->count; column++)
            weir_column_append_rows(batch->columns[column], piece->batch->columns[column], 0,
                                    piece->batch->length);
        clear_piece(piece);
    }
    index_rows(store, rows);
}

static bool keep_in_file(Store *store, Sorter *sorter, GError **error)
{
    enum { SMALLEST_PAGE = 256 };
    if (!sorter_finish(sorter, error) ||
        record_file_claim(&store->file, sorter_bytes(sorter), error) < 0)
        return false;
    size_t most_pages = weir_memory_limit(store->input->session->context) / 16 / sizeof(StorePage);
    int64_t page_size = (int64_t)MAX(sorter_bytes(sorter) / MAX(most_pages, 1), SMALLEST_PAGE);
    g_auto(RecordWriter) writer = {&store->file};
    const Record *record;
    for (int64_t page_end = 0; sorter_next(sorter, &record, error);) {
        if (!record)
            return record_writer_flush(&writer, error);
        if (writer.position >= page_end) {
            StorePage page = {decode_number(record->key), writer.position};
            g_array_append_val(store->pages, page);
            page_end = writer.position + page_size;
        }
        if (!record_write(&writer, record, error))
            break;
    }
    return false;
}

bool store_fill(Store *store, GError **error)
{
    if (store->filled)
        return true;
    Session *session = store->input->session;
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(Piece));
    g_autoptr(Sorter) sorter = sorter_new(session, session_lane_budget(session), -1);
    Filling filling = {store, session, .pieces = pieces, .sorter = sorter};
    g_array_set_clear_func(pieces, clear_piece);
    g_mutex_init(&filling.lock);
    store->filled = stream_drain(session, store->input->open(store->input, -1, error), add_batch,
                                 &filling, error) &&
                    (!filling.spilled || keep_in_file(store, sorter, error));
    g_mutex_clear(&filling.lock);
    if (store->filled && !filling.spilled)
        keep_in_memory(store, pieces);
    return store->filled;
}
