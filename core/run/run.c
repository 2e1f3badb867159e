#include "run/run.h"

#include "run/messages.h"
#include "run/rejects.h"
#include "run/shared.h"
#include "run/spool_store.h"
#include "run/url.h"
#include <sched.h>
#include <string.h>

#define OPTION(member, kind) .name = #member, .type = (kind), .offset = offsetof(RunOptions, member)

const WeirOption run_options[] = {
    {OPTION(on_error, WEIR_OPTION_CHOICE), .choices = "stop|raise|skip|warn", .fallback = "stop",
     .help = "A bad row stops the run, or is skipped; warn also prints every one"},
    {OPTION(max_errors, WEIR_OPTION_INTEGER), .fallback = "-1",
     .help = "Fail after skipping more rows than this; -1 allows any number"},
    {OPTION(error_log, WEIR_OPTION_PATH), .help = "Append each bad row to this JSON Lines file"},
    {OPTION(report, WEIR_OPTION_PATH), .help = "Write the run's outcome to this file, as JSON"},
    {OPTION(threads, WEIR_OPTION_INTEGER), .help = "Worker threads (default: one for each core)"},
    {OPTION(memory_limit, WEIR_OPTION_SIZE), .fallback = "1GiB",
     .help = "What a query may hold before it spills to disk"},
    {OPTION(timeout, WEIR_OPTION_DURATION), .help = "Fail and roll back after this long"},
    {OPTION(retries, WEIR_OPTION_INTEGER), .help = "Run again this often after a transient fault"},
    {OPTION(retry_delay, WEIR_OPTION_DURATION), .fallback = "1s",
     .help = "The wait before the first retry; it doubles each time"},
    {OPTION(engine, WEIR_OPTION_TEXT), .fallback = "sqlite", .help = "What runs the query"},
    {OPTION(timezone, WEIR_OPTION_TEXT),
     .help = "The zone of ${today}, ${now} and timestamps that have none (default: UTC)"},
    {OPTION(log_format, WEIR_OPTION_CHOICE), .choices = "text|json", .fallback = "text",
     .help = "How messages are written"},
    {OPTION(metrics_file, WEIR_OPTION_PATH),
     .help = "Write the run's figures to this Prometheus textfile"},
    {OPTION(state_dir, WEIR_OPTION_PATH), .fallback = ".weir",
     .help = "The folder for a pipeline file's state, history and lock"},
    {0},
};

enum { MOST_THREADS = 256 };

static GMutex live_mutex;
static GSList *live_runs;
static bool all_stopped;

static void context_free(void *data)
{
    WeirContext *context = data;
    json_decref(context->counts);
    json_decref(context->detected);
    g_free(context);
}

static int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Run *run_new(const RunOptions *options, const char *id, const char *folder, Run *parent)
{
    Run *run = g_new0(Run, 1);
    run->options = options;
    run->id = id;
    run->folder = folder;
    run->parent = parent;
    run->threads = (int)MIN(options->threads > 0 ? options->threads : usable_cores(), MOST_THREADS);
    run->spools = spool_store_new();
    run->rejects = rejects_new(run);
    run->contexts = g_ptr_array_new_with_free_func(context_free);
    run->warnings = g_ptr_array_new_with_free_func(g_free);
    run->strings = g_string_chunk_new(4096);
    run->interrupts = g_hash_table_new(NULL, NULL);
    run->shared = g_ptr_array_new();
    g_rec_mutex_init(&run->shared_mutex);

    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&live_mutex);
    live_runs = g_slist_prepend(live_runs, run);
    run->stopping = all_stopped;
    return run;
}

void run_free(Run *run)
{
    g_mutex_lock(&live_mutex);
    live_runs = g_slist_remove(live_runs, run);
    g_mutex_unlock(&live_mutex);
    g_clear_pointer(&run->tables, g_ptr_array_unref);
    shared_destroy_all(run);
    g_ptr_array_unref(run->shared);
    g_rec_mutex_clear(&run->shared_mutex);
    rejects_free(run->rejects);
    spool_store_free(run->spools);
    g_ptr_array_unref(run->contexts);
    g_ptr_array_unref(run->warnings);
    g_string_chunk_free(run->strings);
    g_hash_table_unref(run->interrupts);
    g_free(run);
}

const char *run_keep(Run *run, const char *text)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    return text ? g_string_chunk_insert_const(run->strings, text) : NULL;
}

WeirContext *run_add_context(Run *run, Party party, const char *name, const char *url)
{
    g_autofree char *masked = url ? url_mask(url, SECRET_MASK) : NULL;
    WeirContext *context = g_new0(WeirContext, 1);
    context->run = run;
    context->party = party;
    context->name = run_keep(run, name);
    context->url = run_keep(run, masked);
    context->counts = json_object();
    context->detected = json_object();
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    g_ptr_array_add(run->contexts, context);
    return context;
}

void run_forget_attempt(Run *run)
{
    rejects_clear(run->rejects);
    run->bytes_read = 0;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    g_ptr_array_set_size(run->warnings, 0);
    for (size_t i = 0; i < run->contexts->len; i++) {
        WeirContext *context = run->contexts->pdata[i];
        context->rows = 0;
        json_object_clear(context->counts);
    }
}

void run_stop(Run *run)
{
    g_mutex_lock(&run->mutex);
    run->stopping = true;
    g_cond_broadcast(&run->stopped);
    g_mutex_unlock(&run->mutex);

    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->interrupts_mutex);
    GHashTableIter watched;
    void *self, *interrupt;
    g_hash_table_iter_init(&watched, run->interrupts);
    while (g_hash_table_iter_next(&watched, &self, &interrupt))
        ((void (*)(void *))interrupt)(self);
}

void runs_stop_all(void)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&live_mutex);
    all_stopped = true;
    for (GSList *item = live_runs; item; item = item->next)
        run_stop(item->data);
}

void runs_resume(void)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&live_mutex);
    all_stopped = false;
}

void runs_progress(int64_t *rows, int64_t *bytes_read, int64_t *bytes_expected)
{
    *rows = *bytes_read = *bytes_expected = 0;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&live_mutex);
    for (GSList *item = live_runs; item; item = item->next) {
        Run *run = item->data;
        *bytes_read += run->bytes_read;
        *bytes_expected += run->bytes_expected;
        g_autoptr(GMutexLocker) contexts_lock = g_mutex_locker_new(&run->mutex);
        for (size_t i = 0; i < run->contexts->len; i++) {
            WeirContext *context = run->contexts->pdata[i];
            *rows += context->party == PARTY_SOURCE ? context->rows : 0;
        }
    }
}

void run_watch(Run *run, void (*interrupt)(void *self), void *self)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->interrupts_mutex);
    if (interrupt)
        g_hash_table_insert(run->interrupts, self, (void *)interrupt);
}

void run_unwatch(Run *run, void *self)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->interrupts_mutex);
    g_hash_table_remove(run->interrupts, self);
}

bool error_is(const GError *error, WeirErrorKind kind)
{
    return error && weir_error_kind(error) == kind;
}

void error_name_place(GError **error, const char *name)
{
    if (!name || !error || !*error || error_is(*error, WEIR_ERROR_SCHEMA_CHANGED) ||
        error_is(*error, WEIR_ERROR_CANCELLED) || error_is(*error, WEIR_ERROR_BAD_ROW))
        return;
    if (!g_str_has_prefix((*error)->message, name) || (*error)->message[strlen(name)] != ':')
        g_prefix_error(error, "%s: ", name);
}

static int error_rank(const GError *error)
{
    return error_is(error, WEIR_ERROR_CANCELLED) ? 2 : error_is(error, WEIR_ERROR_SCHEMA_CHANGED);
}

void first_error_offer(FirstError *first, GError *error, size_t place)
{
    int rank = error_rank(error), held = first->error ? error_rank(first->error) : INT_MAX;
    if (rank > held || (rank == held && place >= first->place)) {
        g_error_free(error);
        return;
    }
    g_clear_error(&first->error);
    *first = (FirstError){error, place};
}

bool first_error_take(FirstError *first, GError **error)
{
    if (!first->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&first->error));
    return false;
}
