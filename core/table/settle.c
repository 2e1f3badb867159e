#include "table/settle.h"

#include "table/pass.h"
#include "table/typing.h"

/* A contradiction this early is met by a longer sample, which costs little, before a whole pass. */
enum { EARLY_SPLITS = 32, SAMPLE_GROWTH = 4 };

typedef struct {
    WeirTable *table;
    Pass *pass;
    size_t horizon;
    bool patiently;
    atomic_bool stopped, cut_short;
    GMutex mutex;
    GPtrArray *total;    /* of Evidence, one for each typing */
    GHashTable *waiting; /* such arrays by split, until those before them are in the total */
    size_t merged;
} Survey;

bool run_is_impatient(const Run *run)
{
    return run->paused || run->piped_bytes > PIPE_PATIENCE;
}

static bool table_is_final(const WeirTable *table)
{
    for (size_t i = 0; i < table->typings->len; i++)
        if (!typing_is_final(table->typings->pdata[i]))
            return false;
    return true;
}

bool tables_are_final(Run *run)
{
    for (size_t i = 0; i < run->tables->len; i++)
        if (!table_is_final(run->tables->pdata[i]))
            return false;
    return true;
}

void tables_doubt_all(Run *run)
{
    for (size_t i = 0; i < run->tables->len; i++)
        if (!table_is_final(run->tables->pdata[i]))
            ((WeirTable *)run->tables->pdata[i])->doubted_at = SIZE_MAX;
}

static GPtrArray *fresh_evidence(const WeirTable *table)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)evidence_free);
    for (size_t i = 0; i < table->typings->len; i++)
        g_ptr_array_add(all, evidence_new(table->typings->pdata[i]));
    return all;
}

static void add_to_each(GPtrArray *evidence, const WeirBatch *batch)
{
    for (size_t i = 0; batch && i < evidence->len; i++)
        evidence_add(evidence->pdata[i], batch);
}

static void merge_in_order(Survey *survey, size_t number, GPtrArray *evidence)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&survey->mutex);
    g_hash_table_insert(survey->waiting, GSIZE_TO_POINTER(number), evidence);
    while ((evidence = g_hash_table_lookup(survey->waiting, GSIZE_TO_POINTER(survey->merged)))) {
        for (size_t i = 0; i < evidence->len; i++)
            evidence_merge(survey->total->pdata[i], evidence->pdata[i]);
        g_hash_table_remove(survey->waiting, GSIZE_TO_POINTER(survey->merged++));
    }
}

static bool survey_split(Survey *survey, PassSplit *split, GError **error)
{
    WeirContext *context = survey->table->context;
    g_autoptr(GPtrArray) evidence = fresh_evidence(survey->table);
    for (WeirStep step = WEIR_MORE; step == WEIR_MORE;) {
        g_autoptr(WeirBatch) batch = NULL;
        if (!weir_keep_going(context, error) ||
            (step = pass_read(survey->pass, split, &batch, error)) == WEIR_FAILED)
            return false;
        add_to_each(evidence, batch);
    }
    merge_in_order(survey, pass_split_number(split), g_steal_pointer(&evidence));
    if (pass_split_number(split) >= survey->horizon ||
        (!survey->patiently && run_is_impatient(context->run)))
        survey->stopped = survey->cut_short = true;
    return true;
}

static bool survey_work(void *data, size_t index G_GNUC_UNUSED, GError **error)
{
    Survey *survey = data;
    WeirStep step = WEIR_MORE;
    while (step == WEIR_MORE && !survey->stopped) {
        PassSplit *split;
        if ((step = pass_next_split(survey->pass, &split, error)) != WEIR_MORE)
            break;
        step = survey_split(survey, split, error) ? WEIR_MORE : WEIR_FAILED;
        pass_free_split(survey->pass, split);
    }
    survey->stopped = true;
    return step != WEIR_FAILED;
}

static bool survey_table(WeirTable *table, size_t horizon, bool patiently, GError **error)
{
    g_autoptr(GRecMutexLocker) lock = g_rec_mutex_locker_new(&table->mutex);
    g_clear_pointer(&table->sampled_pass, pass_close);
    g_autoptr(Pass) pass = pass_open(table, NULL, true, error);
    if (!pass)
        return false;
    g_autoptr(GPtrArray) total = fresh_evidence(table);
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Survey survey = {table, pass, horizon, patiently, .total = total, .waiting = waiting};
    g_autoptr(WeirBatch) columns = pass_columns(pass);
    add_to_each(total, columns);
    pass_hint(pass, &(WeirHints){.limit = -1});
    WeirContext *context = table->context;
    if (!weir_parallel(context, (size_t)weir_thread_count(context), survey_work, &survey, error))
        return false;
    add_to_each(total, table->files ? file_set_partitions(table->files) : NULL);
    table->sampled_splits = survey.merged;
    for (size_t i = 0; i < total->len; i++)
        if (!typing_conclude(table->typings->pdata[i], g_steal_pointer(&total->pdata[i]),
                             !survey.cut_short, error))
            return false;
    return true;
}

bool table_settle_if_doubted(WeirTable *table, bool patiently, GError **error)
{
    size_t at = atomic_exchange(&table->doubted_at, 0);
    if (!at)
        return true;
    /* A scan that prunes files numbers its splits otherwise than a pass over them all. */
    bool pruned = table->files && file_set_partitions(table->files);
    bool longer_sample = at != SIZE_MAX && !pruned && !table->query &&
                         (table->stops_early || (at < EARLY_SPLITS && !table->sampled_splits));
    size_t horizon = longer_sample ? MAX(at, table->sampled_splits) * SAMPLE_GROWTH : SIZE_MAX;
    weir_log(table->context, "reading %s for its types", longer_sample ? "further" : "it all");
    return survey_table(table, horizon, patiently, error);
}

static bool same_columns(const WeirSchema *a, const WeirSchema *b)
{
    for (size_t i = 0; i < MIN(a->count, b->count); i++)
        if (!g_str_equal(a->fields[i].name, b->fields[i].name) ||
            !weir_field_same_type(&a->fields[i], &b->fields[i]))
            return false;
    return a->count == b->count;
}

bool weir_table_settle(WeirTable *table, WeirError **error)
{
    Typing *typing = table_typing(table, &(TypingWish){0}, error);
    if (!typing)
        return false;
    if (typing_is_final(typing) || table->header_is_whole)
        return true;
    const WeirSchema *before = typing_schema(typing);
    return survey_table(table, SIZE_MAX, true, error) &&
           (same_columns(before, typing_schema(typing)) ||
            weir_fail_as(error, WEIR_ERROR_SCHEMA_CHANGED, "the whole input has other columns"));
}
