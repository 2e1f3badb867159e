#include "table/pass.h"

#include "table/file_scan.h"

struct PassSplit {
    size_t number;
    GQueue ahead; /* batches that were read for the sample */
    void *part;
    bool has_part, done;
};

struct Pass {
    WeirTable *table;
    Reader *reader;
    WeirHints hints;
    bool hinted;
    void *gated; /* the gate's state */
    GMutex mutex;
    GQueue ahead; /* splits likewise */
    size_t splits;
    bool ended;
    int64_t rows_left; /* under a limit the pass is one split, so that it reads no row too many */
};

static bool is_limited(const Pass *pass)
{
    return pass->table->options->limit >= 0;
}

static bool run_has_query(Run *run)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    for (size_t i = 0; i < run->tables->len; i++)
        if (((const WeirTable *)run->tables->pdata[i])->query)
            return true;
    return false;
}

Pass *pass_open(WeirTable *table, const bool *wanted, bool types_only, GError **error)
{
    g_autoptr(Pass) pass = g_new0(Pass, 1);
    pass->table = table;
    pass->rows_left = table->options->limit;
    table->context->may_be_rescanned = table->gate && run_has_query(table->context->run);
    WeirSourceRequest request = {table->context, table->config, table->url, .query = table->query};
    types_only = types_only && !table->options->flatten_nested && !is_limited(pass);
    pass->reader = table->files
                       ? file_scan_open(table->context, table->files, wanted, types_only, error)
                       : reader_open(table->class, &request, table->context->url, error);
    if (!pass->reader)
        return NULL;
    if (table->files)
        table->flags = file_set_format_flags(table->files);
    if (table->gate) {
        pass->hints.limit = -1;
        pass->gated =
            table->gate->start(table->gate->data, reader_schema(pass->reader), &pass->hints, error);
        if (!pass->gated) {
            error_name_place(error, table->context->url);
            return NULL;
        }
        pass->hinted = true;
        reader_hint(pass->reader, &pass->hints);
    }
    return g_steal_pointer(&pass);
}

void pass_close(Pass *pass)
{
    if (!pass)
        return;
    for (PassSplit *split; (split = g_queue_pop_head(&pass->ahead));)
        pass_free_split(pass, split);
    reader_close(pass->reader);
    if (pass->gated)
        pass->table->gate->finish(pass->gated);
    g_free(pass);
}

void pass_hint(Pass *pass, const WeirHints *hints)
{
    if (pass->hinted)
        return;
    const ReadOptions *options = pass->table->options;
    bool renames = options->names || options->flatten_nested;
    pass->hints = renames ? (WeirHints){.limit = hints->limit} : *hints;
    if (is_limited(pass))
        pass->hints.predicate_count = 0;
    if (hints->predicate_count || (is_limited(pass) && pass->hints.limit > options->limit) ||
        pass->hints.limit < 0)
        pass->hints.limit = options->limit;
    pass->hinted = true;
    reader_hint(pass->reader, &pass->hints);
}

static void replace(WeirBatch **batch, WeirBatch *with)
{
    weir_batch_unref(*batch);
    *batch = with;
}

static WeirBatch *rename_columns(const WeirBatch *batch, const char *const *names)
{
    size_t count = batch->schema->count;
    g_autofree WeirField *fields = g_memdup2(batch->schema->fields, count * sizeof(WeirField));
    for (size_t i = 0; i < count && names[i]; i++)
        fields[i].name = names[i];
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, count);
    WeirBatch *renamed = weir_batch_new_like(schema, batch);
    for (size_t i = 0; i < count; i++)
        renamed->columns[i] = weir_column_ref(batch->columns[i]);
    batch_carry_faults(renamed, batch);
    return renamed;
}

static bool reshape(const Pass *pass, WeirBatch **batch, GError **error)
{
    const ReadOptions *options = pass->table->options;
    if (options->names && table_is_text(pass->table))
        replace(batch, rename_columns(*batch, options->names));
    if (pass->table->flattener)
        replace(batch, flatten_batch(pass->table->flattener, *batch, error));
    if (!*batch)
        error_name_place(error, pass->table->context->url);
    return *batch != NULL;
}

WeirBatch *pass_columns(Pass *pass)
{
    const WeirSchema *schema = reader_schema(pass->reader);
    WeirBatch *batch = schema ? weir_batch_new_empty(schema, 0) : NULL;
    if (batch)
        reshape(pass, &batch, NULL);
    return batch;
}

static WeirStep take_split(Pass *pass, PassSplit **split, GError **error)
{
    void *part = NULL;
    WeirStep step = pass->ended        ? WEIR_DONE
                    : is_limited(pass) ? WEIR_MORE
                                       : reader_next_split(pass->reader, &part, error);
    pass->ended = step != WEIR_MORE || is_limited(pass);
    if (step == WEIR_MORE) {
        *split = g_new(PassSplit, 1);
        **split =
            (PassSplit){.number = pass->splits++, .part = part, .has_part = !is_limited(pass)};
    }
    return step;
}

WeirStep pass_next_split(Pass *pass, PassSplit **split, GError **error)
{
    if (!weir_keep_going(pass->table->context, error))
        return WEIR_FAILED;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&pass->mutex);
    *split = g_queue_pop_head(&pass->ahead);
    return *split ? WEIR_MORE : take_split(pass, split, error);
}

size_t pass_split_number(const PassSplit *split)
{
    return split->number;
}

static WeirBatch *first_rows(const WeirBatch *batch, size_t count)
{
    WeirBatch *first = weir_batch_slice(batch, 0, count);
    first->unchecked_text = batch->unchecked_text;
    size_t fault_count;
    const WeirFault *faults = weir_batch_faults(batch, &fault_count);
    for (size_t i = 0; i < fault_count; i++)
        if (faults[i].row < weir_batch_row(batch, count - 1))
            weir_batch_add_fault(first, &faults[i]);
    return first;
}

static WeirStep read_limited(Pass *pass, PassSplit *split, WeirBatch **batch, GError **error)
{
    if (!pass->rows_left)
        return WEIR_DONE;
    WeirStep step =
        split->has_part ? WEIR_MORE : reader_next_split(pass->reader, &split->part, error);
    if (step != WEIR_MORE)
        return step;
    split->has_part = true;
    if ((step = reader_read(pass->reader, split->part, batch, error)) == WEIR_FAILED)
        return step;
    if (step == WEIR_DONE) {
        reader_free_split(pass->reader, split->part);
        split->has_part = false;
    }
    if (*batch && (int64_t)(*batch)->length >= pass->rows_left)
        replace(batch, first_rows(*batch, (size_t)pass->rows_left));
    pass->rows_left -= *batch ? (int64_t)(*batch)->length : 0;
    return pass->rows_left ? WEIR_MORE : WEIR_DONE;
}

static WeirStep read_fresh(Pass *pass, PassSplit *split, WeirBatch **batch, GError **error)
{
    *batch = NULL;
    WeirStep step = is_limited(pass) ? read_limited(pass, split, batch, error)
                                     : reader_read(pass->reader, split->part, batch, error);
    split->done = step != WEIR_MORE;
    if (!*batch)
        return step;
    const Gate *gate = pass->table->gate;
    if (reshape(pass, batch, error) && gate)
        replace(batch, gate->filter(pass->gated, *batch, error));
    return *batch ? step : WEIR_FAILED;
}

WeirStep pass_read(Pass *pass, PassSplit *split, WeirBatch **batch, GError **error)
{
    *batch = g_queue_pop_head(&split->ahead);
    if (!*batch && !split->done)
        return read_fresh(pass, split, batch, error);
    return split->done && !split->ahead.length ? WEIR_DONE : WEIR_MORE;
}

bool pass_read_ahead(Pass *pass, GPtrArray *sample, bool (*enough)(const GPtrArray *, void *data),
                     void *data, bool *ended, GError **error)
{
    PassSplit *split = NULL;
    while (!enough(sample, data) || (pass->ended && split && split->done)) {
        if (!weir_keep_going(pass->table->context, error))
            return false;
        if (!split || split->done) {
            WeirStep step = take_split(pass, &split, error);
            *ended = step == WEIR_DONE;
            if (step != WEIR_MORE)
                return *ended;
            g_queue_push_tail(&pass->ahead, split);
        }
        WeirBatch *batch;
        if (read_fresh(pass, split, &batch, error) == WEIR_FAILED)
            return false;
        if (batch) {
            g_queue_push_tail(&split->ahead, batch);
            g_ptr_array_add(sample, weir_batch_ref(batch));
        }
        if (split->done && split->has_part) {
            reader_free_split(pass->reader, split->part);
            split->has_part = false;
        }
    }
    return true;
}

void pass_free_split(Pass *pass, PassSplit *split)
{
    if (split->has_part)
        reader_free_split(pass->reader, split->part);
    g_queue_clear_full(&split->ahead, (GDestroyNotify)weir_batch_unref);
    g_free(split);
}
