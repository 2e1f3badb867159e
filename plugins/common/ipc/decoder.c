/* The decoder's life, and its dictionaries, which are imported once and kept as columns. */
#include "decoder.h"

/* Shared among the threads, each of which may hold a batch. */
#define BATCHES_IN_MEMORY ((int64_t)48 << 20)
#define LEAST_IN_MEMORY ((int64_t)4 << 20)
#define ALWAYS_ALLOWED ((size_t)64 << 20)
#define MOST_EXPANSION 1024
#define MOST_MERGED ((size_t)64 << 20)

Dictionary *dictionary_new(void)
{
    Dictionary *dictionary = g_atomic_rc_box_new0(Dictionary);
    dictionary->pieces = g_ptr_array_new_with_free_func((GDestroyNotify)weir_column_unref);
    return dictionary;
}

static void clear_dictionary(void *self)
{
    Dictionary *dictionary = self;
    g_ptr_array_unref(dictionary->pieces);
}

void dictionary_unref(void *dictionary)
{
    g_atomic_rc_box_release_full(dictionary, clear_dictionary);
}

static WeirColumn *const *dictionary_pieces(const struct ArrowArray *array)
{
    return (WeirColumn *const *)((const Dictionary *)array)->pieces->pdata;
}

/* Neighbours of a like size are merged, so that a long run of deltas leaves few pieces to search
 * and copies each value only a few times. */
static void dictionary_add(Dictionary *dictionary, const WeirColumn *column)
{
    GPtrArray *pieces = dictionary->pieces;
    g_ptr_array_add(pieces, weir_column_ref(column));
    dictionary->array.length += (int64_t)column->length;
    while (pieces->len > 1) {
        WeirColumn *before = pieces->pdata[pieces->len - 2];
        WeirColumn *last = pieces->pdata[pieces->len - 1];
        if (before->length > 2 * last->length ||
            weir_column_bytes(before) + weir_column_bytes(last) > MOST_MERGED)
            return;
        WeirColumn *merged = weir_column_new(last->type, before->length + last->length);
        weir_column_append_rows(merged, before, 0, before->length);
        weir_column_append_rows(merged, last, 0, last->length);
        g_ptr_array_set_size(pieces, (int)pieces->len - 2);
        g_ptr_array_add(pieces, merged);
    }
}

bool decoder_take_dictionary(Decoder *decoder, FlatTable header, const Body *body,
                             WeirError **error)
{
    int64_t id = flat_integer(header, DICTIONARY_ID, 8, 0);
    DictionarySlot *slot = g_hash_table_lookup(decoder->slots, &id);
    if (!slot)
        return ipc_fail_metadata(error);
    g_autoptr(IpcBatch) batch =
        decoder_open_batch(decoder, &slot->table, flat_table(header, DICTIONARY_DATA), body,
                           weir_arrow_importer_schema(slot->table.importer), error);
    if (!batch)
        return false;
    size_t held = 0;

    Dictionary *before = slot->current;
    slot->current = dictionary_new();
    if (flat_integer(header, DICTIONARY_IS_DELTA, 1, 0)) {
        for (size_t i = 0; i < before->pieces->len; i++)
            dictionary_add(slot->current, before->pieces->pdata[i]);
    }
    dictionary_unref(before);
    for (int64_t row = 0; row < ipc_batch_length(batch);) {
        size_t count = MIN(ipc_batch_step(batch), (size_t)(ipc_batch_length(batch) - row));
        g_autoptr(WeirBatch) values = ipc_batch_read(batch, row, count, error);
        if (!values || !weir_keep_going(decoder->context, error))
            return false;
        /* Nulls and runs take no room in the file, but do here. */
        held += weir_batch_bytes(values);
        if (held > ALWAYS_ALLOWED && held / MOST_EXPANSION > (size_t)body->extent.size)
            return weir_fail(error, "an Arrow dictionary claims far more values than it stores");
        dictionary_add(slot->current, values->columns[0]);
        row += (int64_t)values->length;
    }
    return true;
}

static void clear_slot(void *self)
{
    DictionarySlot *slot = self;
    weir_arrow_importer_free(slot->table.importer);
    dictionary_unref(slot->current);
}

void decoder_init(Decoder *decoder, WeirContext *context)
{
    *decoder = (Decoder){
        .context = context,
        .slots = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, clear_slot),
        .memory = g_ptr_array_new_with_free_func(g_free),
        .access = {ipc_buffer_size, ipc_buffer_read, dictionary_pieces},
        .memory_limit = MAX(BATCHES_IN_MEMORY / (weir_thread_count(context) + 1), LEAST_IN_MEMORY),
    };
}

void decoder_clear(Decoder *decoder)
{
    weir_arrow_importer_free(decoder->table.importer);
    g_hash_table_unref(decoder->slots);
    g_ptr_array_unref(decoder->memory);
}
