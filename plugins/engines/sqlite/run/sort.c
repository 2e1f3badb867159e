/* ORDER BY, and the stream of a sorter's records, which one thread merges and all decode. */
#include "run/row_code.h"
#include "run/sorter.h"

typedef struct {
    Stream stream;
    Sorter *sorter;
    const Relation *relation;
    DecodeRecords decode;
    const Record *next;
} SortedStream;

static void free_split(G_GNUC_UNUSED Stream *stream, void *split)
{
    weir_buffer_clear(split);
    g_free(split);
}

static WeirStep next_split(Stream *stream, void **split, GError **error)
{
    enum { SPLIT_BYTES = 256 << 10 };
    SortedStream *self = (SortedStream *)stream;
    if (!self->next)
        return WEIR_DONE;
    g_auto(WeirBuffer) records = {0};
    const Record *last;
    do {
        size_t start = records.size;
        weir_buffer_append(&records, self->next, record_size(self->next));
        last = (const Record *)(records.data + start);
        if (!sorter_next(self->sorter, &self->next, error))
            return WEIR_FAILED;
    } while (self->next && (records.size < SPLIT_BYTES || record_keys_equal(last, self->next)));
    *split = g_memdup2(&records, sizeof records);
    records = (WeirBuffer){0};
    return WEIR_MORE;
}

static WeirStep read_split(Stream *stream, void *split, WeirBatch **batch, GError **error)
{
    const SortedStream *self = (SortedStream *)stream;
    const WeirBuffer *records = split;
    *batch = self->decode(self->relation, (WeirText){records->data, records->size}, error);
    return *batch ? WEIR_DONE : WEIR_FAILED;
}

static void close_stream(Stream *stream)
{
    sorter_free(((SortedStream *)stream)->sorter);
    g_free(stream);
}

Stream *sorted_stream_new(Sorter *sorter, const Relation *relation, DecodeRecords decode,
                          GError **error)
{
    static const StreamClass class = {next_split, read_split, free_split, close_stream};
    SortedStream stream = {{&class}, sorter, relation, decode};
    if (sorter_finish(sorter, error) && sorter_next(sorter, &stream.next, error))
        return g_memdup2(&stream, sizeof stream);
    sorter_free(sorter);
    return NULL;
}

typedef struct {
    Relation relation;
    Relation *input;
    GPtrArray *orders;
} Sort;

typedef struct {
    const Sort *sort;
    Sorter *sorter;
} Sorting;

static bool add_batch(void *data, size_t lane, const WeirBatch *batch, int64_t sequence,
                      GError **error)
{
    const Sorting *sorting = data;
    for (size_t row = 0; row < batch->length; row++) {
        WeirBuffer *out = sorter_begin(sorting->sorter, lane);
        FOR_EACH (Order, order, sorting->sort->orders)
            encode_row(out, &batch->columns[order->output], 1, row,
                       CODE_KEY | (order->descending ? CODE_DESCENDING : 0) |
                           (order->nulls_first ? 0 : CODE_NULLS_LAST));
        encode_number(out, (uint64_t)sequence + row);
        if (!sorter_end_key(sorting->sorter, lane))
            continue;
        encode_row(out, batch->columns, sorting->sort->relation.types->len, row, 0);
        if (!sorter_end(sorting->sorter, lane, error))
            return false;
    }
    return true;
}

static WeirBatch *decode_rows(const Relation *relation, WeirText records,
                              G_GNUC_UNUSED GError **error)
{
    size_t estimate = records.size / record_size((const Record *)records.data);
    WeirBatch *batch = weir_batch_new_empty(relation->schema, estimate + estimate / 4);
    for (const char *at = records.data; at < records.data + records.size; batch->length++)
        at = decode_row(record_payload((const Record *)at), batch->columns, relation->types->len);
    return batch;
}

static Stream *open_sort(Relation *relation, int64_t limit, GError **error)
{
    Session *session = relation->session;
    const Sort *sort = (Sort *)relation;
    g_autoptr(Sorter) sorter = sorter_new(session, session_lane_budget(session), limit);
    if (!stream_drain(session, sort->input->open(sort->input, -1, error), add_batch,
                      &(Sorting){sort, sorter}, error))
        return NULL;
    return sorted_stream_new(g_steal_pointer(&sorter), relation, decode_rows, error);
}

Relation *sort_new(Relation *input, GPtrArray *orders, size_t width)
{
    GPtrArray *types = list_new(input->session);
    g_ptr_array_extend(types, input->types, NULL, NULL);
    g_ptr_array_set_size(types, (int)width);
    Sort *sort = relation_new(input->session, sizeof(Sort), open_sort, types);
    sort->input = input;
    sort->orders = orders;
    return &sort->relation;
}
