#include "pipeline/execute.h"

#include "pipeline/many_tables.h"
#include "pipeline/reporting.h"
#include "run/messages.h"
#include <unistd.h>

/* Where the outcome of the whole command goes. */
typedef struct {
    const Request *request;
    const char *name;
    char *report, *metrics;
} Audience;

static void audience_clear(Audience *audience)
{
    g_free(audience->report);
    g_free(audience->metrics);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Audience, audience_clear)

/* Read from the settings, so that a pipeline which fails its check is reported too. */
static char *path_for(const GPtrArray *specs, const Request *request, const char *key)
{
    const char *path = request->overrides ? settings_get(request->overrides, key) : NULL;
    const char *folder = NULL;
    for (size_t i = 0; !path && specs && i < specs->len; i++) {
        const Spec *spec = specs->pdata[i];
        path = settings_get(spec->settings, key);
        folder = spec->folder;
    }
    return path ? path_resolve(folder, path) : NULL;
}

static Audience audience_of(const GPtrArray *specs, const Request *request)
{
    const Spec *first = specs ? specs->pdata[0] : NULL;
    return (Audience){request, first && first->path ? first->name : NULL,
                      path_for(specs, request, "report"),
                      request->dry_run ? NULL : path_for(specs, request, "metrics_file")};
}

static void summarise(const Outcome *outcome, const Request *request)
{
    g_autofree char *failure = outcome_failure(outcome);
    if (failure)
        say(LEVEL_ERROR, "%s", failure);
    else if (outcome->rows_rejected)
        say(LEVEL_WARNING,
            "%" G_GINT64_FORMAT " rows written, and %" G_GINT64_FORMAT " bad %s skipped",
            outcome->rows_written, outcome->rows_rejected,
            outcome->rows_rejected == 1 ? "row" : "rows");
    else if (!request->dry_run)
        say(LEVEL_INFO, "%" G_GINT64_FORMAT " rows read, %" G_GINT64_FORMAT " written in %.2f s",
            outcome->rows_read, outcome->rows_written, outcome_seconds(outcome));
}

/* The run that holds the lock owns the metrics file. */
static int conclude(Outcome *outcome, const Audience *audience)
{
    GError *error = NULL;
    if (audience->metrics && !outcome->locked_out &&
        !metrics_write(outcome, audience->name, audience->metrics, &error))
        outcome_fail(outcome, g_steal_pointer(&error));
    if (audience->report && !report_write(outcome, audience->name, audience->report, &error))
        outcome_fail(outcome, error);
    summarise(outcome, audience->request);
    return outcome_exit_code(outcome);
}

int pipelines_refuse(const Request *request, GError *error)
{
    g_auto(Audience) audience = audience_of(NULL, request);
    g_auto(Outcome) outcome;
    outcome_init(&outcome);
    outcome_fail(&outcome, error);
    return conclude(&outcome, &audience);
}

static bool writes_to_terminal(const Spec *spec)
{
    for (size_t i = 0; i < spec->sinks->len; i++)
        if (g_str_equal(((EndpointSpec *)spec->sinks->pdata[i])->url, "-"))
            return isatty(STDOUT_FILENO);
    return false;
}

static void execute_plan(const Plan *plan, Outcome *outcome)
{
    const Spec *spec = plan->spec;
    bool keeps_state = spec->path && !plan->request->dry_run;
    GError *error = NULL;
    g_autoptr(StateStore) store =
        spec->path ? state_store_open(plan->options->state_dir, keeps_state, &error) : NULL;
    if (error) {
        outcome_fail(outcome, error);
        return;
    }
    bool shows_progress = isatty(STDERR_FILENO) && messages_show(LEVEL_INFO) &&
                          !plan->options->log_format && !writes_to_terminal(spec);
    Monitor *monitor = monitor_start(plan->options->timeout, shows_progress);
    (plan->many ? many_tables_execute : unit_execute)(&(Unit){plan, monitor, outcome, store});
    outcome->signal = monitor_finish(monitor, &outcome->error);
    g_autofree char *report = keeps_state ? report_line(outcome, spec->name) : NULL;
    g_autoptr(GError) unsaved = NULL;
    if (report && !state_add_history(store, spec->name, report, &unsaved))
        say(LEVEL_WARNING, "the run is missing from the history: %s", unsaved->message);
}

static void close_lock(void *descriptor)
{
    close(*(int *)descriptor);
}

GArray *pipelines_lock(const GPtrArray *plans, bool *busy, GError **error)
{
    g_autoptr(GArray) locks = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(locks, close_lock);
    g_autoptr(GHashTable) held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < plans->len; i++) {
        const Plan *plan = plans->pdata[i];
        if (!plan->spec->path || plan->request->dry_run ||
            !g_hash_table_add(held,
                              g_strconcat(plan->options->state_dir, "/", plan->spec->name, NULL)))
            continue;
        int descriptor = state_lock(plan->options->state_dir, plan->spec->name, busy, error);
        if (descriptor < 0)
            return NULL;
        g_array_append_val(locks, descriptor);
    }
    return g_steal_pointer(&locks);
}

/* Returns the pipeline that failed, if any. */
static const Spec *execute_all(const GPtrArray *specs, const Request *request, Outcome *total)
{
    g_autoptr(GPtrArray) plans = plans_new(specs, request, &total->error);
    if (!plans)
        return specs->pdata[0];
    for (size_t i = 0; i < plans->len; i++)
        if (!plan_confirm(plans->pdata[i], &total->error))
            return specs->pdata[i];
    g_autoptr(GArray) locks = pipelines_lock(plans, &total->locked_out, &total->error);
    if (!locks)
        return total->locked_out ? NULL : specs->pdata[0];
    for (size_t i = 0; i < plans->len; i++) {
        g_auto(Outcome) outcome;
        outcome_init(&outcome);
        execute_plan(plans->pdata[i], &outcome);
        /* A signal that came too late to stop one pipeline stops the next. */
        if (outcome.signal && !outcome.error && i + 1 < plans->len)
            weir_fail_as(&outcome.error, WEIR_ERROR_CANCELLED, "interrupted");
        else if (plans->len > 1)
            g_prefix_error(&outcome.error, "%s: ", ((Spec *)specs->pdata[i])->name);
        outcome_absorb(total, &outcome);
        if (total->error)
            return specs->pdata[i];
    }
    return NULL;
}

int pipelines_execute(const GPtrArray *specs, const Request *request)
{
    g_auto(Audience) audience = audience_of(specs, request);
    g_auto(Outcome) total;
    outcome_init(&total);
    for (size_t i = 0; i < specs->len; i++)
        if (g_strcmp0(settings_get(((Spec *)specs->pdata[i])->settings, "log_format"), "json") == 0)
            messages_use_json();
    const Spec *failed = execute_all(specs, request, &total);
    int code = conclude(&total, &audience);
    if (failed && !request->dry_run)
        failure_announce(failed, &total);
    return code;
}
