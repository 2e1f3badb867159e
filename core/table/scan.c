#include "table/scan.h"

#include "table/pass.h"
#include "table/settle.h"

struct WeirScan {
    WeirTable *table;
    Pass *pass;
    Conversion *conversion;
    bool stops_early;
    _Atomic int64_t rows;
};

void weir_scan_close(WeirScan *scan)
{
    if (!scan)
        return;
    pass_close(scan->pass);
    conversion_free(scan->conversion);
    g_free(scan);
}

static bool has_own_column(const WeirTable *table, const char *name)
{
    return weir_schema_find(((WeirBatch *)table->sample->pdata[0])->schema, name) >= 0;
}

bool predicate_passes_row(const WeirPredicate *predicate, const WeirColumn *values, size_t row)
{
    if (weir_column_is_null(values, row))
        return predicate->or_null || predicate->comparison == WEIR_IS_NULL;
    return weir_predicate_may_pass(predicate, values, row, row);
}

/* A flag for each file whose key=value folders let rows pass; NULL if the table has none. */
static bool *prune(WeirTable *table, const Typing *typing, const WeirHints *hints)
{
    const WeirBatch *partitions = table->files ? file_set_partitions(table->files) : NULL;
    if (!partitions || table->options->limit >= 0)
        return NULL;
    bool *wanted = g_new(bool, partitions->length);
    memset(wanted, true, partitions->length);
    int64_t skipped = 0;
    for (size_t i = 0; i < hints->predicate_count; i++) {
        const WeirPredicate *predicate = &hints->predicates[i];
        if (table->sample->pdata[0] != partitions && has_own_column(table, predicate->field->name))
            continue;
        g_autoptr(WeirColumn) values = typing_try_column(typing, partitions, predicate->field);
        for (size_t file = 0; values && file < partitions->length; file++) {
            skipped += wanted[file] && !predicate_passes_row(predicate, values, file);
            wanted[file] = wanted[file] && predicate_passes_row(predicate, values, file);
        }
    }
    if (skipped)
        weir_count(table->context, "files_skipped", skipped);
    return wanted;
}

static WeirScan *scan_start(WeirTable *table, const bool *wanted, const WeirHints *hints,
                            GError **error)
{
    g_autoptr(GRecMutexLocker) lock = g_rec_mutex_locker_new(&table->mutex);
    /* A database's statement is running once it was sampled, and only a new one can filter. */
    if (hints->predicate_count && table->class && table->class->list_tables && !table->gate &&
        !table->sample_is_whole && table->sample->len > 1)
        g_clear_pointer(&table->sampled_pass, pass_close);
    Pass *pass = g_steal_pointer(&table->sampled_pass);
    if (!pass && !(pass = pass_open(table, wanted, false, error)))
        return NULL;
    pass_hint(pass, hints);
    WeirScan *scan = g_new0(WeirScan, 1);
    scan->table = table;
    scan->pass = pass;
    return scan;
}

WeirScan *scan_open_untyped(WeirTable *table, GError **error)
{
    return table_sample(table, error) ? scan_start(table, NULL, &(WeirHints){.limit = -1}, error)
                                      : NULL;
}

static bool wants_hidden(const WeirSchema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->fields[i].flags & WEIR_FIELD_HIDDEN &&
            !g_str_equal(schema->fields[i].name, FILE_COLUMN))
            return true;
    return false;
}

WeirScan *weir_scan_open(WeirTable *table, const WeirHints *hints, uint32_t flags,
                         WeirError **error)
{
    Typing *typing = table_typing(table, &(TypingWish){0}, error);
    bool all = flags & WEIR_SCAN_ALL_COLUMNS || !hints->columns;
    g_autoptr(Conversion) conversion =
        typing ? conversion_new(typing, hints->columns, hints->column_count, all, error) : NULL;
    if (!conversion)
        return NULL;
    /* A source gives hidden columns only by name, and then shows no new ones. */
    bool hidden = wants_hidden(conversion_schema(conversion));
    if (all && hidden && !weir_table_settle(table, error))
        return NULL;
    WeirHints passed = *hints;
    passed.columns = all && !hidden ? NULL : hints->columns;
    passed.column_count = passed.columns ? hints->column_count : 0;
    passed.limit = typing_has_given_types(typing) ? -1 : hints->limit;
    g_autofree bool *wanted = prune(table, typing, hints);
    WeirScan *scan = scan_start(table, wanted, &passed, error);
    if (scan) {
        scan->conversion = g_steal_pointer(&conversion);
        scan->stops_early = hints->limit >= 0;
    }
    return scan;
}

WeirStep weir_scan_next_split(WeirScan *scan, void **split, size_t *number, WeirError **error)
{
    WeirStep step =
        scan->table->muted ? WEIR_DONE : pass_next_split(scan->pass, (PassSplit **)split, error);
    if (step == WEIR_MORE && number)
        *number = pass_split_number(*split);
    return step;
}

void weir_scan_free_split(WeirScan *scan, void *split)
{
    pass_free_split(scan->pass, split);
}

static const char *find_broken_text(const WeirBatch *batch, size_t row)
{
    for (size_t i = 0; i < batch->schema->count; i++) {
        const WeirColumn *column = batch->columns[i];
        if (column->type != WEIR_CELLS)
            continue;
        WeirCell cell = ((const WeirCell *)column->values)[row];
        WeirText text = weir_cell_text(column, cell);
        if (weir_cell_kind(cell) != WEIR_CELL_BINARY && !weir_utf8_is_valid(text.data, text.size))
            return batch->schema->fields[i].name;
    }
    return NULL;
}

static WeirBatch *reject_broken_text(WeirContext *context, const WeirBatch *batch, GError **error)
{
    g_autofree uint32_t *kept = g_new(uint32_t, batch->length + 1);
    size_t count = 0;
    for (size_t row = 0; row < batch->length; row++) {
        const char *column = find_broken_text(batch, row);
        if (!column)
            kept[count++] = (uint32_t)row;
        else if (!weir_reject_row(
                     context, batch, row, column,
                     "the text is not valid in the file's encoding; --encoding names another",
                     error))
            return NULL;
    }
    return weir_batch_take(batch, kept, count);
}

static bool report_faults(WeirScan *scan, const WeirBatch *batch, GError **error)
{
    WeirContext *context = scan->table->context;
    size_t count;
    const WeirFault *faults = weir_batch_faults(batch, &count);
    /* A table that is scanned twice has still been read once. */
    int64_t added = (int64_t)(batch->length + count), known = context->rows;
    int64_t rows = atomic_fetch_add(&scan->rows, added) + added;
    while (known < rows && !atomic_compare_exchange_weak(&context->rows, &known, rows))
        continue;
    for (size_t i = 0; i < count; i++) {
        WeirFault fault = faults[i];
        fault.source = fault.source ? fault.source : batch->source;
        if (!weir_reject(context, &fault, error))
            return false;
    }
    return true;
}

WeirStep scan_read_untyped(WeirScan *scan, void *split, WeirBatch **out, GError **error)
{
    *out = NULL;
    g_autoptr(WeirBatch) batch = NULL;
    WeirStep step = pass_read(scan->pass, split, &batch, error);
    if (!batch)
        return step;
    if (report_faults(scan, batch, error))
        *out = batch->unchecked_text ? reject_broken_text(scan->table->context, batch, error)
                                     : g_steal_pointer(&batch);
    return *out ? step : WEIR_FAILED;
}

WeirBatch *scan_convert(WeirScan *scan, const Conversion *conversion, const WeirBatch *batch,
                        size_t split_number, GError **error)
{
    GError *failure = NULL;
    WeirBatch *typed = conversion_apply(conversion, batch, &failure);
    if (error_is(failure, WEIR_ERROR_SCHEMA_CHANGED)) {
        g_autoptr(GRecMutexLocker) lock = g_rec_mutex_locker_new(&scan->table->mutex);
        scan->table->doubted_at = MAX(scan->table->doubted_at, split_number + 1);
        scan->table->stops_early = scan->stops_early;
    }
    if (failure)
        g_propagate_error(error, failure);
    return typed;
}

WeirStep weir_scan_read(WeirScan *scan, void *split, WeirBatch **batch, WeirError **error)
{
    *batch = NULL;
    g_autoptr(WeirBatch) raw = NULL;
    WeirStep step = weir_keep_going(scan->table->context, error)
                        ? scan_read_untyped(scan, split, &raw, error)
                        : WEIR_FAILED;
    if (raw &&
        !(*batch = scan_convert(scan, scan->conversion, raw, pass_split_number(split), error)))
        return WEIR_FAILED;
    if (*batch && !(*batch)->length)
        g_clear_pointer(batch, weir_batch_unref);
    return step;
}

static bool settle_types(WeirTable *table, GError **error)
{
    Run *run = table->context->run;
    for (;;) {
        g_autoptr(GError) failure = NULL;
        Typing *typing = table_typing(table, &(TypingWish){0}, &failure);
        if (typing && (typing_is_final(typing) || run_is_impatient(run)))
            return true;
        if (typing || error_is(failure, WEIR_ERROR_SCHEMA_CHANGED)) {
            g_clear_error(&failure);
            tables_doubt_all(run);
            table_settle_if_doubted(table, false, &failure);
        }
        if (failure && !error_is(failure, WEIR_ERROR_SCHEMA_CHANGED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        run_forget_attempt(run);
    }
}

GPtrArray *scan_collect(WeirTable *table, const WeirHints *hints, size_t enough, GError **error)
{
    g_autoptr(WeirScan) scan =
        settle_types(table, error) ? weir_scan_open(table, hints, 0, error) : NULL;
    g_autoptr(GPtrArray) batches = g_ptr_array_new_with_free_func((GDestroyNotify)weir_batch_unref);
    WeirStep step = scan ? WEIR_DONE : WEIR_FAILED;
    size_t rows = 0;
    for (void *split; step == WEIR_DONE && rows < enough; weir_scan_free_split(scan, split)) {
        if ((step = weir_scan_next_split(scan, &split, NULL, error)) != WEIR_MORE)
            break;
        for (WeirBatch *batch; step == WEIR_MORE && rows < enough;
             rows += batch ? batch->length : 0) {
            step = weir_scan_read(scan, split, &batch, error);
            if (batch)
                g_ptr_array_add(batches, batch);
        }
    }
    return step == WEIR_FAILED ? NULL : g_steal_pointer(&batches);
}
