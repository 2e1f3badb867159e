#include "exec/flow.h"

#include "table/settle.h"

enum {
    LEAST_BUDGET = 8 << 20,
    BUDGET_FOR_A_THREAD = 2 << 20,
    MOST_BUDGET = 40 << 20,
    OPEN_SPLITS_FOR_A_THREAD = 4,
    /* A short result is held to its end, so that a failure shows none of it. */
    SHORT_RESULT = 1 << 20,
    IDLE_CHECK = G_USEC_PER_SEC / 10,
};

typedef struct Flow Flow;
typedef struct Lane Lane;

typedef struct {
    WeirPiece public;
    Lane *lane; /* NULL marks the end of a queue */
    GPtrArray *batches;
    size_t bytes, place;
    bool ready;
} Piece;

struct Lane {
    Flow *flow;
    Route route;
    size_t group_bytes;
    Piece *gathering;
    GAsyncQueue *queue; /* of pieces in order, bounded by the flow's budget */
    GThread *thread;
    size_t written;
};

/* The outcome of one read: a piece or NULL for each lane. */
typedef struct {
    bool filled;
    Piece *pieces[];
} Slot;

typedef struct {
    void *split;
    size_t number;
    GQueue slots;
    bool busy, done;
} OpenSplit;

struct Flow {
    Run *run;
    WeirScan *scan;
    Lane *lanes;
    size_t lane_count;
    bool types_are_final;
    size_t budget;

    GMutex mutex;
    GCond changed;
    GQueue splits;       /* oldest first */
    GAsyncQueue *groups; /* gathered pieces, for a worker to encode */
    size_t waiting;      /* bytes in slots */
    size_t queued;       /* bytes in the lanes' queues */
    size_t claimed;
    bool claiming, exhausted;
    FirstError failure;
};

static Piece *piece_new(Lane *lane, WeirBatch *batch, size_t place)
{
    Piece *piece = g_new(Piece, 1);
    *piece = (Piece){.lane = lane, .bytes = weir_batch_bytes(batch), .place = place};
    piece->batches = g_ptr_array_new_with_free_func((GDestroyNotify)weir_batch_unref);
    g_ptr_array_add(piece->batches, weir_batch_ref(batch));
    return piece;
}

static void piece_free(Piece *piece)
{
    if (!piece)
        return;
    if (piece->lane->route.sink->class.clear_piece)
        piece->lane->route.sink->class.clear_piece(&piece->public);
    weir_buffer_clear(&piece->public.bytes);
    weir_buffer_clear(&piece->public.notes);
    g_ptr_array_unref(piece->batches);
    g_free(piece);
}

static bool piece_encode(Piece *piece, GError **error)
{
    Sink *sink = piece->lane->route.sink;
    piece->public.batches = (WeirBatch *const *)piece->batches->pdata;
    piece->public.batch_count = piece->batches->len;
    return !sink->class.base.encode ||
           sink_checked(sink, sink->class.base.encode(sink->self, &piece->public, error), error);
}

/* A restart needs the sources as they are, so only another failure interrupts them. */
static void fail(Flow *flow, GError *error, size_t place)
{
    bool restarts = error_is(error, WEIR_ERROR_SCHEMA_CHANGED) && !flow->run->released;
    g_mutex_lock(&flow->mutex);
    first_error_offer(&flow->failure, error, place);
    g_cond_broadcast(&flow->changed);
    g_mutex_unlock(&flow->mutex);
    if (!restarts)
        run_stop(flow->run);
}

/* From here to work(), the mutex is held on entry and on return. */

static void enqueue(Flow *flow, Piece *piece)
{
    flow->queued += piece->bytes;
    if (!piece->ready)
        g_async_queue_push(flow->groups, piece);
    g_async_queue_push(piece->lane->queue, piece);
}

static void send_gathered(Flow *flow)
{
    for (Lane *lane = flow->lanes; lane < flow->lanes + flow->lane_count; lane++)
        if (lane->gathering)
            enqueue(flow, g_steal_pointer(&lane->gathering));
}

static void deliver(Flow *flow, Piece *piece)
{
    Lane *lane = piece->lane;
    flow->waiting -= piece->bytes;
    if (piece->ready) {
        enqueue(flow, piece);
        return;
    }
    if (lane->gathering) {
        g_ptr_array_add(lane->gathering->batches, weir_batch_ref(piece->batches->pdata[0]));
        lane->gathering->bytes += piece->bytes;
        piece_free(piece);
    } else {
        lane->gathering = piece;
    }
    bool is_watched = flow->run->paused && !(lane->route.sink->flags & WEIR_FORMAT_BINARY);
    if (lane->gathering->bytes >= lane->group_bytes || is_watched)
        enqueue(flow, g_steal_pointer(&lane->gathering));
}

static void deliver_in_order(Flow *flow)
{
    for (OpenSplit *oldest; (oldest = g_queue_peek_head(&flow->splits));) {
        for (Slot *slot; (slot = g_queue_peek_head(&oldest->slots)) && slot->filled;) {
            for (size_t i = 0; i < flow->lane_count; i++)
                if (slot->pieces[i])
                    deliver(flow, slot->pieces[i]);
            g_free(g_queue_pop_head(&oldest->slots));
        }
        if (oldest->slots.length || !oldest->done)
            break;
        g_free(g_queue_pop_head(&flow->splits));
    }
    if (flow->exhausted && !flow->splits.length)
        send_gathered(flow);
    g_cond_broadcast(&flow->changed);
}

static bool fill_slot(Flow *flow, Slot *slot, const WeirBatch *raw, size_t number, GError **error)
{
    g_autoptr(WeirBatch) typed = NULL;
    for (size_t i = 0; i < flow->lane_count; i++) {
        Lane *lane = &flow->lanes[i];
        if (!i || lane->route.conversion != lane[-1].route.conversion) {
            weir_batch_unref(typed);
            if (!(typed = scan_convert(flow->scan, lane->route.conversion, raw, number, error)))
                return false;
        }
        if (!typed->length)
            continue;
        Piece *piece = slot->pieces[i] = piece_new(lane, typed, number);
        lane->route.sink->context->rows += (int64_t)typed->length;
        piece->ready = !lane->group_bytes;
        if (piece->ready && !piece_encode(piece, error))
            return false;
        piece->bytes += piece->public.bytes.size;
    }
    return true;
}

/* The split is free for the next worker as soon as its batch is read, so even a source with one
 * split is typed and encoded in parallel. */
static void read_batch(Flow *flow, OpenSplit *open)
{
    Slot *slot = g_malloc0(sizeof(Slot) + flow->lane_count * sizeof(Piece *));
    g_queue_push_tail(&open->slots, slot);
    open->busy = true;
    size_t number = open->number;
    g_mutex_unlock(&flow->mutex);

    GError *error = NULL;
    WeirBatch *raw = NULL;
    WeirStep step = weir_keep_going(flow->lanes->route.sink->context, &error)
                        ? scan_read_untyped(flow->scan, open->split, &raw, &error)
                        : WEIR_FAILED;
    if (step != WEIR_MORE)
        weir_scan_free_split(flow->scan, g_steal_pointer(&open->split));
    g_mutex_lock(&flow->mutex);
    open->busy = false;
    open->done = step != WEIR_MORE;
    if (!open->done)
        g_cond_broadcast(&flow->changed);
    g_mutex_unlock(&flow->mutex);

    if (raw)
        fill_slot(flow, slot, raw, number, &error);
    weir_batch_unref(raw);
    if (error)
        fail(flow, error, number);
    g_mutex_lock(&flow->mutex);
    for (size_t i = 0; i < flow->lane_count; i++)
        flow->waiting += slot->pieces[i] ? slot->pieces[i]->bytes : 0;
    slot->filled = !error;
    deliver_in_order(flow);
}

static void claim_split(Flow *flow)
{
    flow->claiming = true;
    g_mutex_unlock(&flow->mutex);
    GError *error = NULL;
    OpenSplit open = {0};
    WeirStep step = weir_scan_next_split(flow->scan, &open.split, &open.number, &error);
    if (error)
        fail(flow, error, flow->claimed);
    g_mutex_lock(&flow->mutex);
    flow->claiming = false;
    flow->claimed++;
    if (step != WEIR_MORE) {
        flow->exhausted = true;
        deliver_in_order(flow);
        return;
    }
    g_queue_push_tail(&flow->splits, g_memdup2(&open, sizeof open));
    g_cond_broadcast(&flow->changed);
    read_batch(flow, g_queue_peek_tail(&flow->splits));
}

static void encode_group(Flow *flow, Piece *piece)
{
    g_mutex_unlock(&flow->mutex);
    GError *error = NULL;
    if (!piece_encode(piece, &error))
        fail(flow, error, piece->place);
    g_mutex_lock(&flow->mutex);
    size_t encoded = piece->public.bytes.size + piece->public.notes.size;
    piece->bytes += encoded;
    flow->queued += encoded;
    piece->ready = true;
    g_cond_broadcast(&flow->changed);
}

static bool has_room(const Flow *flow)
{
    return flow->waiting + flow->queued < flow->budget;
}

/* The oldest split is admitted whatever later ones hold, for they are waiting on it. */
static OpenSplit *readable_split(const Flow *flow)
{
    for (const GList *item = flow->splits.head; item; item = item->next) {
        OpenSplit *open = item->data;
        bool admitted = item == flow->splits.head ? flow->queued < flow->budget : has_room(flow);
        if (!open->busy && !open->done && admitted)
            return open;
    }
    return NULL;
}

static bool may_claim(const Flow *flow)
{
    return !flow->claiming && !flow->exhausted && has_room(flow) &&
           flow->splits.length < (size_t)flow->run->threads * OPEN_SPLITS_FOR_A_THREAD;
}

static bool work(void *data, size_t index G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Flow *flow = data;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&flow->mutex);
    while (!flow->failure.error) {
        Piece *group = g_async_queue_try_pop(flow->groups);
        OpenSplit *open = group ? NULL : readable_split(flow);
        if (group)
            encode_group(flow, group);
        else if (open)
            read_batch(flow, open);
        else if (may_claim(flow))
            claim_split(flow);
        else if (flow->exhausted && !flow->splits.length)
            break;
        else
            g_cond_wait(&flow->changed, &flow->mutex);
    }
    return true;
}

static bool release_when_due(Lane *lane, GError **error)
{
    Flow *flow = lane->flow;
    Sink *sink = lane->route.sink;
    if (!lane->written || !sink_is_held(sink) ||
        !(run_is_impatient(flow->run) || (flow->types_are_final && lane->written > SHORT_RESULT)))
        return true;
    g_mutex_lock(&flow->mutex);
    bool due = !flow->failure.error;
    flow->run->released = flow->run->released || due;
    g_mutex_unlock(&flow->mutex);
    sink->context->released = due;
    return !due || sink_checked(sink, sink->class.release(sink->self, error), error);
}

static bool wait_until_ready(Flow *flow, const Piece *piece)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&flow->mutex);
    while (!piece->ready && !flow->failure.error)
        g_cond_wait(&flow->changed, &flow->mutex);
    return !flow->failure.error;
}

/* After a failure the pieces stay queued, since a worker may still be encoding one. */
static void *write_lane(void *data)
{
    Lane *lane = data;
    Flow *flow = lane->flow;
    Sink *sink = lane->route.sink;
    GError *error = NULL;
    while (!error && release_when_due(lane, &error)) {
        Piece *piece = g_async_queue_timeout_pop(lane->queue, IDLE_CHECK);
        if (!piece)
            continue;
        if (!piece->lane || !wait_until_ready(flow, piece)) {
            g_async_queue_push_front(lane->queue, piece);
            break;
        }
        if (weir_keep_going(sink->context, &error))
            sink_checked(sink, sink->class.base.write(sink->self, &piece->public, &error), &error);
        size_t bytes = piece->bytes;
        lane->written += bytes;
        piece_free(piece);
        g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&flow->mutex);
        flow->queued -= bytes;
        g_cond_broadcast(&flow->changed);
    }
    if (error)
        fail(flow, error, 0);
    return NULL;
}

static void finish_lane(Lane *lane)
{
    Piece end = {0};
    g_async_queue_push(lane->queue, &end);
    g_thread_join(lane->thread);
    for (Piece *piece; (piece = g_async_queue_pop(lane->queue)) != &end;)
        piece_free(piece);
    piece_free(lane->gathering);
    g_async_queue_unref(lane->queue);
}

static void drop_open_splits(Flow *flow)
{
    for (OpenSplit *open; (open = g_queue_pop_head(&flow->splits)); g_free(open)) {
        if (open->split)
            weir_scan_free_split(flow->scan, open->split);
        for (Slot *slot; (slot = g_queue_pop_head(&open->slots)); g_free(slot))
            for (size_t i = 0; i < flow->lane_count; i++)
                piece_free(slot->pieces[i]);
    }
}

bool flow_run(WeirTable *table, const Route *routes, size_t count, bool types_are_final,
              GError **error)
{
    g_autoptr(WeirScan) scan = scan_open_untyped(table, error);
    if (!scan)
        return false;
    Run *run = table->context->run;
    size_t threads = (size_t)run->threads;
    g_autofree Lane *lanes = g_new0(Lane, count);
    g_autoptr(GAsyncQueue) groups = g_async_queue_new();
    Flow flow = {run, scan, lanes, count, types_are_final, .groups = groups};
    flow.budget = LEAST_BUDGET + threads * BUDGET_FOR_A_THREAD;
    for (size_t i = 0; i < count; i++) {
        const Sink *sink = routes[i].sink;
        lanes[i] = (Lane){&flow, routes[i], .queue = g_async_queue_new()};
        lanes[i].group_bytes =
            sink->class.base.group_bytes ? sink->class.base.group_bytes(sink->self) : 0;
        flow.budget = MAX(flow.budget, lanes[i].group_bytes * threads + lanes[i].group_bytes / 2);
    }
    flow.budget = MIN(flow.budget, MIN(MOST_BUDGET, (size_t)run->options->memory_limit / 4 + 1));
    for (size_t i = 0; i < count; i++)
        lanes[i].thread = g_thread_new("sink", write_lane, &lanes[i]);

    weir_parallel(table->context, threads, work, &flow, NULL);
    for (size_t i = 0; i < count; i++)
        finish_lane(&lanes[i]);
    drop_open_splits(&flow);
    return first_error_take(&flow.failure, error);
}
