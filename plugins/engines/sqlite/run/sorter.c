#include "run/sorter.h"

typedef struct {
    _Alignas(64) WeirBuffer records;
    WeirBuffer entries;
    size_t start;     /* of the record being added */
    WeirBuffer bound; /* a record; none after it is among those wanted */
} Lane;

/* Sorted records: a lane's, or else a range of the file. */
typedef struct {
    const Lane *lane;
    size_t next;
    RecordReader reader;
    const Record *record;
} Run;

struct Sorter {
    Session *session;
    size_t budget;
    size_t kept;
    Lane *lanes;
    size_t lane_count;
    RecordFile file;
    GPtrArray *runs; /* under the file's lock */
    size_t reserved;
    GPtrArray *heap; /* of the runs that have records left, least first */
};

static void free_run(void *run)
{
    weir_buffer_clear(&((Run *)run)->reader.buffer);
    g_free(run);
}

Sorter *sorter_new(Session *session, size_t budget, int64_t kept)
{
    Sorter *sorter = g_new(Sorter, 1);
    size_t lanes = (size_t)weir_thread_count(session->context);
    *sorter = (Sorter){session,
                       budget,
                       kept < 0 ? SIZE_MAX : (size_t)MAX(kept, 1),
                       g_aligned_alloc0(lanes, sizeof(Lane), _Alignof(Lane)),
                       lanes,
                       .runs = g_ptr_array_new_with_free_func(free_run)};
    record_file_init(&sorter->file, session);
    return sorter;
}

static void clear_lane(Lane *lane)
{
    weir_buffer_clear(&lane->records);
    weir_buffer_clear(&lane->entries);
    weir_buffer_clear(&lane->bound);
}

void sorter_free(Sorter *sorter)
{
    for (size_t i = 0; i < sorter->lane_count; i++)
        clear_lane(&sorter->lanes[i]);
    session_release(sorter->session, sorter->reserved);
    record_file_clear(&sorter->file);
    g_clear_pointer(&sorter->heap, g_ptr_array_unref);
    g_ptr_array_unref(sorter->runs);
    g_aligned_free(sorter->lanes);
    g_free(sorter);
}

static size_t lane_length(const Lane *lane)
{
    return lane->entries.size / sizeof(SortEntry);
}

static Record *lane_record(const Lane *lane, size_t index)
{
    return (Record *)(lane->records.data + ((const SortEntry *)lane->entries.data)[index].offset);
}

static void add_entry(Lane *lane, size_t offset)
{
    *(SortEntry *)weir_buffer_reserve(&lane->entries, sizeof(SortEntry)) = (SortEntry){0, offset};
    lane->entries.size += sizeof(SortEntry);
}

/* Drops what comes after the records that are wanted. */
static void sort_lane(const Sorter *sorter, Lane *lane)
{
    sort_entries(lane->records.data, (SortEntry *)lane->entries.data, lane_length(lane));
    if (lane_length(lane) <= sorter->kept)
        return;
    Lane best = {0};
    for (size_t i = 0; i < sorter->kept; i++) {
        add_entry(&best, best.records.size);
        weir_buffer_append(&best.records, lane_record(lane, i), record_size(lane_record(lane, i)));
    }
    const Record *last = lane_record(&best, sorter->kept - 1);
    weir_buffer_append(&best.bound, last, record_size(last));
    clear_lane(lane);
    *lane = best;
}

static void add_run(Sorter *sorter, Run run)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sorter->file.lock);
    g_ptr_array_add(sorter->runs, g_memdup2(&run, sizeof run));
}

static bool write_lane(Sorter *sorter, Lane *lane, GError **error)
{
    int64_t start = record_file_claim(&sorter->file, lane->records.size, error);
    g_auto(RecordWriter) writer = {&sorter->file, start};
    for (size_t i = 0; start >= 0 && i < lane_length(lane); i++) {
        if (i + 8 < lane_length(lane))
            __builtin_prefetch(lane_record(lane, i + 8));
        if (!record_write(&writer, lane_record(lane, i), error))
            return false;
    }
    add_run(sorter, (Run){.reader = {&sorter->file, .position = start, .end = writer.position}});
    lane->records.size = lane->entries.size = 0;
    return start >= 0 && record_writer_flush(&writer, error);
}

WeirBuffer *sorter_begin(Sorter *sorter, size_t index)
{
    Lane *lane = &sorter->lanes[index];
    lane->start = lane->records.size;
    weir_buffer_reserve(&lane->records, sizeof(Record));
    lane->records.size += sizeof(Record);
    return &lane->records;
}

bool sorter_end_key(Sorter *sorter, size_t index)
{
    Lane *lane = &sorter->lanes[index];
    Record *record = (Record *)(lane->records.data + lane->start);
    record->key_size = (uint32_t)(lane->records.size - lane->start - sizeof *record);
    if (!lane->bound.size || record_compare(record, (const Record *)lane->bound.data) < 0)
        return true;
    lane->records.size = lane->start;
    return false;
}

/* Sorting needs a second copy of the entries. */
static size_t lane_bytes(const Lane *lane)
{
    return lane->records.size + 2 * lane->entries.size;
}

bool sorter_end(Sorter *sorter, size_t index, GError **error)
{
    enum { LEAST_PRUNED = 256 };
    Lane *lane = &sorter->lanes[index];
    Record *record = (Record *)(lane->records.data + lane->start);
    record->payload_size =
        (uint32_t)(lane->records.size - lane->start - sizeof *record - record->key_size);
    add_entry(lane, lane->start);
    if (lane_bytes(lane) < sorter->budget &&
        lane_length(lane) / 2 < MAX(sorter->kept, LEAST_PRUNED))
        return true;
    sort_lane(sorter, lane);
    return lane_bytes(lane) < sorter->budget / 2 || write_lane(sorter, lane, error);
}

static bool finish_lane(void *data, size_t index, GError **error)
{
    Sorter *sorter = data;
    Lane *lane = &sorter->lanes[index];
    sort_lane(sorter, lane);
    if (lane_length(lane) && sorter->reserved) {
        add_run(sorter, (Run){lane});
        return true;
    }
    bool written = !lane_length(lane) || write_lane(sorter, lane, error);
    clear_lane(lane);
    return written;
}

bool sorter_finish(Sorter *sorter, GError **error)
{
    size_t bytes = 0;
    for (size_t i = 0; i < sorter->lane_count; i++)
        bytes += sorter->lanes[i].records.size + sorter->lanes[i].entries.size;
    /* Once some has spilled, the memory is better left to what reads the result. */
    if (!sorter->runs->len && session_reserve(sorter->session, bytes))
        sorter->reserved = bytes;
    return weir_parallel(sorter->session->context, sorter->lane_count, finish_lane, sorter, error);
}

size_t sorter_bytes(const Sorter *sorter)
{
    size_t bytes = (size_t)sorter->file.size;
    for (size_t i = 0; i < sorter->lane_count; i++)
        bytes += sorter->lanes[i].records.size;
    return bytes;
}

static bool advance(Run *run, GError **error)
{
    if (!run->lane)
        return record_read(&run->reader, &run->record, error);
    if (run->next + 8 < lane_length(run->lane)) {
        __builtin_prefetch(lane_record(run->lane, run->next + 8));
        __builtin_prefetch((char *)lane_record(run->lane, run->next + 8) + 64);
    }
    run->record = run->next < lane_length(run->lane) ? lane_record(run->lane, run->next++) : NULL;
    return true;
}

static void sift_down(GPtrArray *heap, size_t at)
{
    Run **runs = (Run **)heap->pdata;
    for (size_t child; (child = 2 * at + 1) < heap->len; at = child) {
        child += child + 1 < heap->len &&
                 record_compare(runs[child + 1]->record, runs[child]->record) < 0;
        if (record_compare(runs[at]->record, runs[child]->record) <= 0)
            return;
        Run *moved = runs[at];
        runs[at] = runs[child];
        runs[child] = moved;
    }
}

static bool start_merge(Sorter *sorter, GError **error)
{
    sorter->heap = g_ptr_array_new();
    FOR_EACH (Run, run, sorter->runs) {
        run->reader.read_size = CLAMP(sorter->budget / sorter->runs->len, 1u << 10, 128u << 10);
        if (!advance(run, error))
            return false;
        g_ptr_array_add(sorter->heap, run);
    }
    for (size_t i = sorter->heap->len / 2; i-- > 0;)
        sift_down(sorter->heap, i);
    return true;
}

bool sorter_next(Sorter *sorter, const Record **record, GError **error)
{
    if (!sorter->heap) {
        if (!start_merge(sorter, error))
            return false;
    } else if (sorter->heap->len) {
        Run *least = sorter->heap->pdata[0];
        if (!advance(least, error))
            return false;
        if (!least->record)
            g_ptr_array_remove_index_fast(sorter->heap, 0);
        sift_down(sorter->heap, 0);
    }
    *record = sorter->heap->len ? ((Run *)sorter->heap->pdata[0])->record : NULL;
    return true;
}
