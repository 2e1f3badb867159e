/* Reads a store. */
#include "run/store.h"

#include "run/row_code.h"
#include "run/search.h"

static void store_clear(void *data)
{
    Store *store = data;
    weir_batch_unref(store->batch);
    g_free(store->slots);
    g_free(store->next);
    g_clear_pointer(&store->index, range_index_free);
    record_file_clear(&store->file);
    g_array_unref(store->pages);
}

Store *store_new(Relation *input, bool keyed)
{
    Store *store = NEW(input->session, Store);
    *store = (Store){input, keyed, .pages = g_array_new(false, false, sizeof(StorePage))};
    record_file_init(&store->file, input->session);
    return session_keep(input->session, store, store_clear);
}

StoreCursor store_cursor(const Store *store)
{
    enum { READ_SIZE = 64 << 10 };
    return (StoreCursor){store, store->batch ? store->batch : store_new_batch(store, 0),
                         .reader = {&store->file, READ_SIZE}};
}

void store_cursor_clear(StoreCursor *cursor)
{
    if (cursor->store && !cursor->store->batch)
        weir_batch_unref(cursor->batch);
    weir_buffer_clear(&cursor->reader.buffer);
}

void store_cursor_renew(StoreCursor *cursor, size_t most)
{
    size_t length = cursor->batch->length;
    if (cursor->store->batch || length <= most + 1)
        return;
    weir_batch_unref(cursor->batch);
    cursor->batch = store_new_batch(cursor->store, length);
}

void store_rewind(StoreCursor *cursor)
{
    cursor->any_key = true;
    cursor->next = cursor->batch->length > 1;
    record_reader_seek(&cursor->reader, 0, cursor->store->file.size);
}

void store_find_each(const Store *store, const uint64_t *keys, size_t count, uint32_t *rows)
{
    enum { LOOK_AHEAD = 16 };
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(
            &store->slots[keys[MIN(i + LOOK_AHEAD, count - 1)] >> (64 - store->slot_bits)]);
        rows[i] = keys[i] ? store_slot(store, keys[i])->row : 0;
    }
}

void store_seek_in_file(StoreCursor *cursor)
{
    const GArray *array = cursor->store->pages;
    const StorePage *pages = (const StorePage *)array->data;
    size_t first = 0;
    /* The key's rows start in the last page that starts before it. */
    for (size_t count = array->len; count > 1; count -= count / 2)
        first += pages[first + count / 2].key < cursor->key ? count / 2 : 0;
    size_t end = first + 1;
    while (end < array->len && pages[end].key <= cursor->key && end - first < 8)
        end++;
    bool bounded = end < array->len && pages[end].key > cursor->key;
    record_reader_seek(&cursor->reader, pages[first].position,
                       bounded ? pages[end].position : cursor->store->file.size);
}

bool store_next_in_file(StoreCursor *cursor, uint32_t *row, GError **error)
{
    const Record *record;
    *row = 0;
    do {
        cursor->row_id = cursor->reader.position;
        if (!record_read(&cursor->reader, &record, error))
            return false;
    } while (record && !cursor->any_key && decode_number(record->key) < cursor->key);
    if (record && (cursor->any_key || decode_number(record->key) == cursor->key)) {
        decode_row(record_payload(record), cursor->batch->columns, cursor->batch->schema->count);
        *row = (uint32_t)cursor->batch->length++;
    }
    return true;
}

typedef struct {
    Relation relation;
    Store *store;
} StoreRows;

typedef struct {
    Stream stream;
    StoreCursor cursor;
} StoreStream;

static WeirStep next_split(Stream *stream, void **split, GError **error)
{
    StoreCursor *cursor = &((StoreStream *)stream)->cursor;
    uint32_t row = 1, last = 0, count = 0;
    store_cursor_renew(cursor, 0);
    while (row && count < BATCH_ROWS) {
        if (!store_next(cursor, &row, error))
            return WEIR_FAILED;
        last = MAX(last, row);
        count += row != 0;
    }
    if (count)
        *split = weir_batch_slice(cursor->batch, last + 1 - count, count);
    return count ? WEIR_MORE : WEIR_DONE;
}

static void close_stream(Stream *stream)
{
    store_cursor_clear(&((StoreStream *)stream)->cursor);
    g_free(stream);
}

static Stream *open_stream(Relation *relation, G_GNUC_UNUSED int64_t limit, GError **error)
{
    static const StreamClass class = {next_split, read_batch_split, free_batch_split, close_stream};
    Store *store = ((StoreRows *)relation)->store;
    if (!store_fill(store, error))
        return NULL;
    StoreStream stream = {{&class}, store_cursor(store)};
    store_rewind(&stream.cursor);
    return g_memdup2(&stream, sizeof stream);
}

Relation *store_rows_new(Store *store)
{
    StoreRows *rows =
        relation_new(store->input->session, sizeof(StoreRows), open_stream, store->input->types);
    rows->store = store;
    return &rows->relation;
}
