/* Filters, joins and projection. Each split of the input is one of the output, so a batch goes
 * through all of them while it is in cache. */
#include "run/evaluate.h"
#include "run/search.h"
#include "run/store.h"

typedef struct {
    Relation relation;
    Relation *input;
    const Item *item;
    GPtrArray *conditions;
    GPtrArray *joined;
    GPtrArray *outputs;
} Pipeline;

typedef struct {
    Stream stream;
    const Pipeline *pipeline;
    Stream *input;
    int64_t limit;
} PipelineStream;

/* A join part-way through a frame, whose rows may have any number of matches. */
typedef struct {
    const Item *item;
    Frame *frame;
    WeirColumn *keys; /* or NULL */
    Search *search;   /* or NULL; with neither, every row is a candidate */
    StoreCursor cursor;
    uint32_t row;
    bool sought;        /* the cursor is among that row's candidates */
    uint32_t unsettled; /* the first row not known to have had a match, or none */
} Probe;

typedef struct {
    PipelineStream *stream;
    void *input;
    bool ended;
    Worker *worker;
    Probe probes[];
} PipelineSplit;

typedef struct {
    uint32_t left[BATCH_ROWS * 2 + 1];
    uint32_t right[BATCH_ROWS * 2 + 1];
    size_t count;
} Pairs;

static void add_pair(Pairs *pairs, uint32_t left, uint32_t right)
{
    pairs->left[pairs->count] = left;
    pairs->right[pairs->count++] = right;
}

static void find_only_candidates(Probe *probe, size_t end, Pairs *pairs)
{
    uint32_t first = probe->row, *found = pairs->right;
    size_t count = 0;
    store_find_each(probe->item->store, (const uint64_t *)probe->keys->values + first, end - first,
                    found);
    for (uint32_t row = first; row < end; row++) {
        pairs->left[count] = row;
        pairs->right[count] = found[row - first];
        count += found[row - first] != 0;
    }
    pairs->count = count;
    probe->row = (uint32_t)end;
}

/* Stops at BATCH_ROWS pairs, or after that many rows. */
static bool find_candidates(Probe *probe, Pairs *pairs, GError **error)
{
    size_t end = MIN(probe->frame->length, (size_t)probe->row + BATCH_ROWS);
    const uint64_t *keys = probe->keys ? probe->keys->values : NULL;
    if (keys && probe->item->store->unique) {
        find_only_candidates(probe, end, pairs);
        return true;
    }
    store_cursor_renew(&probe->cursor, 0);
    while (probe->row < end && pairs->count < BATCH_ROWS) {
        uint64_t key = keys ? keys[probe->row] : 0;
        uint32_t match = 0;
        if (!probe->sought && probe->search)
            search_seek_row(probe->search, probe->row);
        else if (!probe->sought)
            store_seek(&probe->cursor, key);
        if (probe->search)
            match = search_next(probe->search);
        else if ((key || !keys) && !store_next(&probe->cursor, &match, error))
            return false;
        if (match)
            add_pair(pairs, probe->row, match);
        probe->sought = match != 0;
        probe->row += !match;
    }
    return true;
}

/* Puts the store's row of NULLs beside each finished row that has had no match. */
static void add_unmatched(Probe *probe, const Frame *matches, Pairs *pairs)
{
    pairs->count = 0;
    for (size_t i = 0; i <= matches->length; i++) {
        uint32_t row = i < matches->length ? matches->origins[i] : probe->row;
        while (probe->unsettled < row)
            add_pair(pairs, probe->unsettled++, 0);
        if (i < matches->length) {
            add_pair(pairs, row, matches->parts[matches->count - 1].rows[i]);
            probe->unsettled = row + 1;
        }
    }
}

static Frame *join_some(Worker *worker, Probe *probe, GError **error)
{
    const Item *item = probe->item;
    g_autofree Pairs *pairs = g_new(Pairs, 1);
    pairs->count = 0;
    if (!find_candidates(probe, pairs, error))
        return NULL;
    const WeirBatch *rows = probe->cursor.batch;
    g_autoptr(Frame) frame =
        frame_join(probe->frame, pairs->left, item, rows, pairs->right, pairs->count);
    if (!filter_frame(worker, item->on, frame, error))
        return NULL;
    if (item->join == JOIN_LEFT) {
        add_unmatched(probe, frame, pairs);
        frame_free(frame);
        frame = frame_join(probe->frame, pairs->left, item, rows, pairs->right, pairs->count);
    }
    return filter_frame(worker, item->after, frame, error) ? g_steal_pointer(&frame) : NULL;
}

static void probe_reset(Probe *probe)
{
    g_clear_pointer(&probe->frame, frame_free);
    g_clear_pointer(&probe->keys, weir_column_unref);
    g_clear_pointer(&probe->search, search_free);
    probe->row = probe->unsettled = 0;
}

static WeirStep read_input(PipelineSplit *split, Frame **frame, GError **error)
{
    const Pipeline *pipeline = split->stream->pipeline;
    Stream *input = split->stream->input;
    g_autoptr(WeirBatch) batch = NULL;
    WeirStep step =
        split->ended ? WEIR_DONE : input->class->read(input, split->input, &batch, error);
    split->ended = step == WEIR_DONE;
    if (step == WEIR_FAILED || !batch)
        return step;
    *frame = frame_new(pipeline->item, batch);
    return filter_frame(split->worker, pipeline->conditions, *frame, error) ? WEIR_MORE
                                                                            : WEIR_FAILED;
}

/* The next rows after the first `joins` joins. MORE may come with no frame, or an empty one. */
static WeirStep next_frame(PipelineSplit *split, size_t joins, Frame **frame, GError **error)
{
    if (joins == 0)
        return read_input(split, frame, error);
    Probe *probe = &split->probes[joins - 1];
    if (!probe->frame || probe->row == probe->frame->length) {
        probe_reset(probe);
        WeirStep step = next_frame(split, joins - 1, &probe->frame, error);
        if (step != WEIR_MORE || !probe->frame || !probe->frame->length)
            return step;
        const Expr *key = probe->item->sought_key;
        if (key && !(probe->keys = evaluate(split->worker, key, probe->frame, error)))
            return WEIR_FAILED;
        probe->search = probe->item->store->index ? search_new(probe->item->store, false) : NULL;
        if (probe->search && !search_prepare(probe->search, split->worker, probe->frame))
            g_clear_pointer(&probe->search, search_free);
    }
    *frame = join_some(split->worker, probe, error);
    return *frame ? WEIR_MORE : WEIR_FAILED;
}

static WeirBatch *project(PipelineSplit *split, Frame *frame, GError **error)
{
    const Pipeline *pipeline = split->stream->pipeline;
    /* Rows that no one will read must not fail the query. */
    size_t limit = (size_t)split->stream->limit;
    if (frame->length > limit) {
        g_autofree uint32_t *rows = g_new(uint32_t, limit + 1);
        for (uint32_t i = 0; i < limit; i++)
            rows[i] = i;
        frame_keep(frame, rows, limit);
    }
    g_autoptr(WeirBatch) batch = frame_new_batch(frame, pipeline->relation.schema);
    FOR_EACH (Expr, output, pipeline->outputs) {
        if (!(batch->columns[output_index] = evaluate(split->worker, output, frame, error)))
            return NULL;
    }
    return g_steal_pointer(&batch);
}

static WeirStep read_split(Stream *stream, void *data, WeirBatch **batch, GError **error)
{
    const Pipeline *pipeline = ((PipelineStream *)stream)->pipeline;
    PipelineSplit *split = data;
    if (!session_keep_going(pipeline->relation.session, error))
        return WEIR_FAILED;
    g_autoptr(Worker) worker = split->worker = worker_take(pipeline->relation.session);
    g_autoptr(Frame) frame = NULL;
    WeirStep step = next_frame(split, pipeline->joined->len, &frame, error);
    if (step == WEIR_MORE && frame && frame->length && !(*batch = project(split, frame, error)))
        return WEIR_FAILED;
    return step == WEIR_MORE && split->ended && !pipeline->joined->len ? WEIR_DONE : step;
}

static WeirStep next_split(Stream *stream, void **result, GError **error)
{
    PipelineStream *self = (PipelineStream *)stream;
    GPtrArray *joined = self->pipeline->joined;
    void *input = NULL;
    WeirStep step = self->input->class->next_split(self->input, &input, error);
    if (step != WEIR_MORE)
        return step;
    PipelineSplit *split = *result = g_malloc(sizeof *split + joined->len * sizeof(Probe));
    *split = (PipelineSplit){self, input};
    FOR_EACH (Item, item, joined)
        split->probes[item_index] = (Probe){item, .cursor = store_cursor(item->store)};
    return WEIR_MORE;
}

static void free_split(Stream *stream, void *data)
{
    PipelineStream *self = (PipelineStream *)stream;
    PipelineSplit *split = data;
    for (size_t i = 0; i < self->pipeline->joined->len; i++) {
        probe_reset(&split->probes[i]);
        store_cursor_clear(&split->probes[i].cursor);
    }
    self->input->class->free_split(self->input, split->input);
    g_free(split);
}

static void close_stream(Stream *stream)
{
    stream_close(((PipelineStream *)stream)->input);
    g_free(stream);
}

static Stream *open_stream(Relation *relation, int64_t limit, GError **error)
{
    static const StreamClass class = {next_split, read_split, free_split, close_stream};
    const Pipeline *pipeline = (Pipeline *)relation;
    if (!expressions_open(pipeline->conditions, error) ||
        !expressions_open(pipeline->outputs, error))
        return NULL;
    bool keeps_rows = !pipeline->conditions->len && !pipeline->joined->len;
    FOR_EACH (Item, item, pipeline->joined) {
        if (!store_fill(item->store, error) || !expressions_open(item->on, error) ||
            !expressions_open(item->after, error) || !search_open(item, error) ||
            (item->sought_key && !expression_open(item->sought_key, error)))
            return NULL;
    }
    PipelineStream stream = {{&class},
                             pipeline,
                             pipeline->input->open(pipeline->input, keeps_rows ? limit : -1, error),
                             limit};
    return stream.input ? g_memdup2(&stream, sizeof stream) : NULL;
}

Relation *pipeline_new(Relation *input, const Item *item, GPtrArray *conditions, GPtrArray *joined,
                       GPtrArray *outputs)
{
    Session *session = input->session;
    Pipeline *pipeline =
        relation_new(session, sizeof(Pipeline), open_stream, types_of(session, outputs));
    *pipeline = (Pipeline){pipeline->relation, input, item, conditions, joined, outputs};
    return &pipeline->relation;
}
