/* Checks of formats, sources, sinks and engines. */
#include "kit/trial.h"

#include "exec/job.h"
#include "exec/row_spool.h"
#include "table/scan.h"
#include <stdio.h>
#include <unistd.h>

#define READS (1u << ROLE_READER | 1u << ROLE_SOURCE)
#define WRITES (1u << ROLE_WRITER | 1u << ROLE_SINK)

enum { BATCHES = 6, BATCH_ROWS = 5000, MOST_ROWS = 100000, LIMIT = 7, CUTS = 12 };

static bool writes(const Trial *trial)
{
    return trial->plugin->sink || (trial->plugin->writer && !trial->plugin->source);
}

static bool reads_back(const Trial *trial)
{
    return trial->plugin->sink ? trial->plugin->source != NULL
                               : writes(trial) && trial->plugin->reader;
}

static GPtrArray *table_batches(size_t count)
{
    GPtrArray *batches = batches_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(batches, trial_table(i * BATCH_ROWS, BATCH_ROWS));
    return batches;
}

static GPtrArray *read_rows(const Trial *trial, const char *name, const char *declared,
                            GError **error)
{
    g_autoptr(Run) run = trial_run();
    WeirTable *table = trial_open(trial, run, name, declared, error);
    return table ? scan_collect(table, &(WeirHints){.limit = -1}, MOST_ROWS, error) : NULL;
}

static size_t count_rows(const GPtrArray *batches)
{
    size_t count = 0;
    for (size_t i = 0; batches && i < batches->len; i++)
        count += ((WeirBatch *)batches->pdata[i])->length;
    return count;
}

/* Something named "table" to read: written here if the plugin can, or else what the user gave. */
static bool provide_table(const Trial *trial, GError **error)
{
    g_autoptr(GPtrArray) batches = table_batches(BATCHES);
    if (writes(trial))
        return trial_write(trial, "table", batches, STOP_NEVER, error);
    return trial->plugin->source || trial->options->sample ||
           trial_skip(error, "give a file to read with --sample");
}

static bool check_many_rows(const Trial *trial, GError **error)
{
    if (!provide_table(trial, error))
        return false;
    if (writes(trial) && !reads_back(trial))
        return true;
    g_autoptr(GPtrArray) expected =
        writes(trial) ? table_batches(BATCHES) : read_rows(trial, "table", NULL, error);
    g_autoptr(GPtrArray) found = expected ? read_rows(trial, "table", NULL, error) : NULL;
    return found && trial_compare(expected, found, error) &&
           (count_rows(found) || weir_fail(error, "there are no rows, so nothing can be checked"));
}

/* A type may be refused, by an error or as a bad row, but never changed. */
static bool check_types(const Trial *trial, GError **error)
{
    size_t taken = 0;
    for (const char *const *type = trial_types(); *type; type++) {
        g_autofree char *name = g_strcanon(g_strdup(*type), G_CSET_a_2_z G_CSET_DIGITS, '_');
        g_autofree char *declared = g_strconcat("v:", *type, NULL);
        g_autoptr(GPtrArray) expected = batches_new(trial_values(*type));
        g_autoptr(GError) refusal = NULL;
        if (!trial_write(trial, name, expected, STOP_NEVER, &refusal)) {
            printf("# %s is refused: %s\n", *type, refusal->message);
            continue;
        }
        taken++;
        g_autoptr(GPtrArray) found =
            reads_back(trial) ? read_rows(trial, name, declared, error) : NULL;
        if (reads_back(trial) && !(found && trial_compare(expected, found, error))) {
            g_prefix_error(error, "%s: ", *type);
            return false;
        }
    }
    return taken || weir_fail(error, "every type is refused");
}

static bool check_no_rows(const Trial *trial, GError **error)
{
    g_autoptr(GPtrArray) none = batches_new(trial_table(0, 0));
    if (!trial_write(trial, "none", none, STOP_NEVER, error))
        return false;
    g_autoptr(GPtrArray) found = reads_back(trial) ? read_rows(trial, "none", NULL, error) : NULL;
    return !reads_back(trial) || (found && trial_compare(none, found, error));
}

static bool check_aborts(const Trial *trial, GError **error)
{
    static const char *const steps[] = {"after open", "while writing", "by a cancel",
                                        "after writing", "after prepare"};
    g_autoptr(GPtrArray) batches = table_batches(2);
    const WeirSinkClass *sink = trial->plugin->sink;
    for (Stop stop = 0; stop < STOP_NEVER; stop++) {
        bool clean = trial_write(trial, "aborted", batches, stop, error);
        if (clean && (!sink || sink->can_roll_back)) {
            g_autoptr(GPtrArray) found =
                reads_back(trial) ? read_rows(trial, "aborted", NULL, NULL) : NULL;
            g_autoptr(GDir) folder = g_dir_open(trial->folder, 0, NULL);
            const char *left = g_dir_read_name(folder);
            clean = (!count_rows(found) && !left) ||
                    weir_fail(error, "%s left behind", left ? left : "rows are");
        }
        if (!clean) {
            g_prefix_error(error, "stopped %s: ", steps[stop]);
            return false;
        }
    }
    return true;
}

static bool check_early_ends(const Trial *trial, GError **error)
{
    if (!provide_table(trial, error))
        return false;
    for (int steps = 0; steps < 4; steps++) {
        g_autoptr(Run) run = trial_run();
        WeirTable *table = trial_open(trial, run, "table", NULL, error);
        WeirHints hints = {.limit = -1};
        g_autoptr(WeirScan) scan = table ? weir_scan_open(table, &hints, 0, error) : NULL;
        if (!scan)
            return false;
        void *split;
        if (!steps || weir_scan_next_split(scan, &split, NULL, NULL) != WEIR_MORE)
            continue;
        g_autoptr(WeirBatch) batch = NULL;
        if (steps > 1)
            weir_scan_read(scan, split, &batch, NULL);
        if (steps > 2)
            run_stop(run);
        weir_scan_free_split(scan, split);
    }
    return true;
}

static GPtrArray *rows_that_pass(const GPtrArray *batches, const WeirPredicate *predicate)
{
    GPtrArray *passing = batches_new(NULL);
    for (size_t i = 0; i < batches->len; i++) {
        const WeirBatch *batch = batches->pdata[i];
        const WeirColumn *values =
            batch->columns[weir_schema_find(batch->schema, predicate->field->name)];
        g_autofree uint32_t *rows = g_new(uint32_t, batch->length);
        size_t count = 0;
        for (uint32_t row = 0; row < batch->length; row++)
            if (predicate_passes_row(predicate, values, row))
                rows[count++] = row;
        g_ptr_array_add(passing, weir_batch_take(batch, rows, count));
    }
    return passing;
}

static bool check_predicates(WeirTable *table, const WeirField *field, GError **error)
{
    WeirHints hints = {&field->name, 1, .limit = -1};
    g_autoptr(GPtrArray) all = scan_collect(table, &hints, MOST_ROWS, error);
    if (!all || !all->len || count_rows(all) >= MOST_ROWS)
        return all != NULL;
    const WeirColumn *middle = ((WeirBatch *)all->pdata[all->len / 2])->columns[0];
    g_autoptr(WeirColumn) value = weir_column_take(middle, &(uint32_t){0}, 1);
    for (int kind = weir_column_is_null(value, 0) ? 2 * WEIR_IS_NULL : 0;
         kind <= 2 * WEIR_IS_NOT_NULL; kind++) {
        WeirPredicate predicate = {field, kind / 2, kind / 2 < WEIR_IS_NULL ? value : NULL,
                                   kind % 2};
        hints.predicates = &predicate;
        hints.predicate_count = 1;
        g_autoptr(GPtrArray) hinted = scan_collect(table, &hints, MOST_ROWS, error);
        g_autoptr(GPtrArray) expected = rows_that_pass(all, &predicate);
        g_autoptr(GPtrArray) found = hinted ? rows_that_pass(hinted, &predicate) : NULL;
        if (!found || !trial_compare(expected, found, error)) {
            g_prefix_error(error, "with comparison %d on %s: ", kind / 2, field->name);
            return false;
        }
    }
    return true;
}

static bool check_hints(const Trial *trial, GError **error)
{
    g_autoptr(Run) run = trial_run();
    WeirTable *table =
        provide_table(trial, error) ? trial_open(trial, run, "table", NULL, error) : NULL;
    g_autoptr(GPtrArray) all =
        table ? scan_collect(table, &(WeirHints){.limit = -1}, MOST_ROWS, error) : NULL;
    g_autoptr(GPtrArray) some =
        all ? scan_collect(table, &(WeirHints){.limit = LIMIT}, MOST_ROWS, error) : NULL;
    g_autoptr(GPtrArray) bare =
        some ? scan_collect(table, &(WeirHints){(const char *[]){NULL}, 0, .limit = -1}, MOST_ROWS,
                            error)
             : NULL;
    if (!bare)
        return false;
    if (count_rows(some) < MIN(count_rows(all), LIMIT) ||
        MIN(count_rows(bare), MOST_ROWS) != MIN(count_rows(all), MOST_ROWS))
        return weir_fail(error, "rows are lost under a limit, or when no column is asked for");
    const WeirSchema *schema = weir_table_schema(table, error);
    for (size_t i = 0; i < MIN(schema->count, 2); i++)
        if (schema->fields[i].type != WEIR_FLOAT32 && schema->fields[i].type != WEIR_FLOAT64 &&
            !check_predicates(table, &schema->fields[i], error))
            return false;
    return true;
}

/* Errors are expected here. The check is that the process survives. */
static bool check_cut_files(const Trial *trial, GError **error)
{
    g_autoptr(GPtrArray) batches = batches_new(trial_table(0, 100));
    if (!trial->plugin->writer || trial->plugin->source)
        return trial_skip(error, "it takes a writer to make the file");
    g_autofree char *path = trial_url(trial, "cut");
    g_autofree char *bytes = NULL;
    size_t size;
    if (!trial_write(trial, "cut", batches, STOP_NEVER, error) ||
        !g_file_get_contents(path, &bytes, &size, error))
        return false;
    for (size_t cut = CUTS; cut-- > 0;) {
        if (truncate(path, (off_t)(size * cut / CUTS)) != 0)
            return weir_fail_errno(error, "cannot cut %s", path);
        g_autoptr(GPtrArray) found = read_rows(trial, "cut", NULL, NULL);
        if (count_rows(found) > count_rows(batches))
            return weir_fail(error, "a part of the file has more rows than the whole");
    }
    return true;
}

static bool collect(void *batches, const WeirPiece *piece, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(batches, weir_batch_ref(piece->batches[0]));
    return true;
}

static bool check_engine(const Trial *trial, GError **error)
{
    for (const char *const *type = trial_types(); *type; type++) {
        g_autoptr(GPtrArray) expected = batches_new(trial_values(*type));
        g_autoptr(GPtrArray) found = batches_new(NULL);
        g_autoptr(Run) run = trial_run();
        ((RunOptions *)run->options)->engine =
            trial->options->url ? trial->options->url : trial->plugin->name;
        g_autoptr(RowSpool) rows = row_spool_new(run, ((WeirBatch *)expected->pdata[0])->schema);
        g_autoptr(Job) job = job_new(run, "SELECT id, v FROM t ORDER BY id");
        g_ptr_array_add(job->sources, row_spool_table(rows, run, "t"));
        g_ptr_array_add(job->sinks, sink_new_watcher(run, "rows", NULL, collect, found));
        if (!row_spool_add(rows, expected->pdata[0], error) || !job_transfer(job, error) ||
            !trial_compare(expected, found, error)) {
            g_prefix_error(error, "%s: ", *type);
            return false;
        }
    }
    return true;
}

const Check row_checks[] = {
    {"many rows keep their values and their order", READS | WRITES, check_many_rows},
    {"every type is kept, or refused", WRITES, check_types},
    {"a table with no rows is written", WRITES, check_no_rows},
    {"an abort or a cancel at each step leaves nothing", WRITES, check_aborts},
    {"reading can be closed or cancelled at each step", READS, check_early_ends},
    {"hints lose no rows", READS, check_hints},
    {"an empty or cut file is survived", 1u << ROLE_READER, check_cut_files},
    {"every type passes through a query", 1u << ROLE_ENGINE, check_engine},
    {0},
};
