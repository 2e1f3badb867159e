#include "kit/trial.h"

#include "exec/job.h"
#include "exec/row_spool.h"
#include <string.h>

bool trial_skip(GError **error, const char *reason)
{
    g_set_error_literal(error, KIT_SKIPPED, 0, reason);
    return false;
}

GPtrArray *batches_new(WeirBatch *first)
{
    GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)weir_batch_unref);
    if (first)
        g_ptr_array_add(batches, first);
    return batches;
}

Run *trial_run(void)
{
    static RunOptions *options;
    if (!options) {
        g_autoptr(Settings) settings = settings_new();
        settings_add(settings, "threads", "3", 0);
        options = config_new(run_options, sizeof *options, settings, NULL, NULL);
    }
    static WeirBatch *no_parameters;
    g_autoptr(WeirSchema) empty = weir_schema_new(NULL, 0);
    no_parameters = no_parameters ? no_parameters : weir_batch_new(empty, 1);
    Run *run = run_new(options, "kit", NULL, NULL);
    run->parameters = no_parameters;
    return run;
}

static bool is_format(const Trial *trial)
{
    return !trial->plugin->source && !trial->plugin->sink && !trial->plugin->storage;
}

char *trial_url(const Trial *trial, const char *name)
{
    const WeirPlugin *plugin = trial->plugin;
    if (is_format(trial))
        return plugin->writer ? g_build_filename(trial->folder, name, NULL)
                              : g_strdup(trial->options->sample);
    if (trial->options->url)
        return plugin->storage ? g_strconcat(trial->options->url, "/", name, NULL)
                               : g_strdup(trial->options->url);
    int length = (int)strcspn(plugin->schemes, "|");
    if (word_list_has(plugin->schemes, "file"))
        return g_build_filename(trial->folder, name, NULL);
    return plugin->sink
               ? g_strdup_printf("%.*s:///%s/%s", length, plugin->schemes, trial->folder, name)
               : g_strdup_printf("%.*s://", length, plugin->schemes);
}

static Endpoint *open_endpoint(const Trial *trial, Party party, const char *name,
                               const char *declared, GError **error)
{
    g_autofree char *url = trial_url(trial, name);
    g_autoptr(Settings) settings = settings_new();
    if (is_format(trial))
        settings_add(settings, "format", trial->plugin->name, 0);
    g_autofree char *table = g_strdup_printf("weir_kit_%s_%08x", name, g_str_hash(trial->folder));
    if (trial->plugin->sink && endpoint_would_take(party, url, settings, "table"))
        settings_add(settings, "table", table, 0);
    if (endpoint_would_take(party, url, settings, "create"))
        settings_add(settings, "create", "true", 0);
    if (declared)
        settings_add(settings, "column", declared, 0);
    settings_add_all(settings, party == PARTY_SINK ? trial->options->out : trial->options->in);
    return endpoint_new(party, url, settings, NULL, error);
}

WeirTable *trial_open(const Trial *trial, Run *run, const char *name, const char *declared,
                      GError **error)
{
    Endpoint *endpoint = open_endpoint(trial, PARTY_SOURCE, name, declared, error);
    return endpoint ? table_new(run, name, endpoint, error) : NULL;
}

/* A second sink, which spoils the run once rows are flowing. */
typedef struct {
    Run *run;
    Stop stop;
} Spoiler;

static bool spoil(void *self, const WeirPiece *piece G_GNUC_UNUSED, GError **error)
{
    const Spoiler *spoiler = self;
    if (spoiler->stop == STOP_BY_CANCEL)
        run_stop(spoiler->run);
    return weir_fail_as(error, WEIR_ERROR_CANCELLED, "stopped by the kit");
}

static bool take_steps(Job *job, Stop stop, GError **error)
{
    if (!job_open_sinks(job, error))
        return false;
    if (stop == STOP_AFTER_OPEN)
        return true;
    if (stop == STOP_WHILE_WRITING || stop == STOP_BY_CANCEL)
        return !job_transfer(job, NULL) || weir_fail(error, "the run went on after it was stopped");
    return job_transfer(job, error) &&
           (stop == STOP_AFTER_WRITING ||
            (job_prepare(job, error) &&
             (stop == STOP_AFTER_PREPARE || job_commit(job, NULL, NULL, error))));
}

bool trial_write(const Trial *trial, const char *name, const GPtrArray *batches, Stop stop,
                 GError **error)
{
    g_autoptr(Run) run = trial_run();
    g_autoptr(RowSpool) rows = row_spool_new(run, ((WeirBatch *)batches->pdata[0])->schema);
    for (size_t i = 0; i < batches->len; i++)
        if (((WeirBatch *)batches->pdata[i])->length &&
            !row_spool_add(rows, batches->pdata[i], error))
            return false;
    Spoiler spoiler = {run, stop};
    g_autoptr(Job) job = job_new(run, NULL);
    g_ptr_array_add(job->sources, row_spool_table(rows, run, "rows"));
    Endpoint *endpoint = open_endpoint(trial, PARTY_SINK, name, NULL, error);
    Sink *sink = endpoint ? sink_new(run, name, endpoint, error) : NULL;
    if (!sink)
        return false;
    g_ptr_array_add(job->sinks, sink);
    if (stop == STOP_WHILE_WRITING || stop == STOP_BY_CANCEL)
        g_ptr_array_add(job->sinks, sink_new_watcher(run, "spoiler", NULL, spoil, &spoiler));
    return take_steps(job, stop, error);
}

static GPtrArray *rows_as_json(const GPtrArray *batches)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < batches->len; i++) {
        for (size_t row = 0; row < ((WeirBatch *)batches->pdata[i])->length; row++) {
            WeirBuffer text = {0};
            weir_json_append_row(&text, batches->pdata[i], row);
            g_ptr_array_add(rows, (char *)weir_buffer_string(&text));
        }
    }
    return rows;
}

bool trial_compare(const GPtrArray *expected, const GPtrArray *found, GError **error)
{
    g_autoptr(GPtrArray) left = rows_as_json(expected);
    g_autoptr(GPtrArray) right = rows_as_json(found);
    for (size_t i = 0; i < MIN(left->len, right->len); i++)
        if (!g_str_equal(left->pdata[i], right->pdata[i]))
            return weir_fail(error, "row %zu should be %s, and is %s", i + 1,
                             (char *)left->pdata[i], (char *)right->pdata[i]);
    return left->len == right->len ||
           weir_fail(error, "there should be %u rows, and are %u", left->len, right->len);
}
