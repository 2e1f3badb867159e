#include "pipeline/execute.h"

#include "pipeline/monitor.h"
#include "pipeline/reporting.h"
#include "pipeline/unit.h"
#include "run/messages.h"
#include <unistd.h>

static bool writes_to_terminal(const Spec *spec)
{
    for (size_t i = 0; i < spec->sinks->len; i++)
        if (g_str_equal(((EndpointSpec *)spec->sinks->pdata[i])->url, "-"))
            return isatty(STDOUT_FILENO);
    return false;
}

static void execute_plan(const Plan *plan, Outcome *outcome)
{
    bool shows_progress = isatty(STDERR_FILENO) && messages_show(LEVEL_INFO) &&
                          !plan->options->log_format && !writes_to_terminal(plan->spec);
    Monitor *monitor = monitor_start(plan->options->timeout, shows_progress);
    unit_execute(&(Unit){plan, monitor, outcome});
    outcome->signal = monitor_finish(monitor, &outcome->error);
}

static void summarise(const Outcome *outcome, const Request *request)
{
    if (outcome->error)
        say(LEVEL_ERROR, "%s", outcome->error->message);
    else if (outcome->rows_rejected)
        say(LEVEL_WARNING,
            "%" G_GINT64_FORMAT " rows written, and %" G_GINT64_FORMAT " bad %s skipped",
            outcome->rows_written, outcome->rows_rejected,
            outcome->rows_rejected == 1 ? "row" : "rows");
    else if (!request->dry_run)
        say(LEVEL_INFO, "%" G_GINT64_FORMAT " rows read, %" G_GINT64_FORMAT " written in %.2f s",
            outcome->rows_read, outcome->rows_written, outcome_seconds(outcome));
}

static int conclude(Outcome *outcome, const char *report, const char *name, const Request *request)
{
    GError *error = NULL;
    if (report && !report_write(outcome, name, report, &error))
        outcome_fail(outcome, error);
    summarise(outcome, request);
    return outcome_exit_code(outcome);
}

static int refuse(const Request *request, const char *report, GError *error)
{
    g_auto(Outcome) outcome;
    outcome_init(&outcome);
    outcome_fail(&outcome, error);
    const char *given = request->overrides ? settings_get(request->overrides, "report") : NULL;
    return conclude(&outcome, given ? given : report, NULL, request);
}

int pipelines_refuse(const Request *request, GError *error)
{
    return refuse(request, NULL, error);
}

int pipelines_execute(const GPtrArray *specs, const Request *request)
{
    g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free);
    for (size_t i = 0; i < specs->len; i++) {
        const Spec *spec = specs->pdata[i];
        GError *error = NULL;
        Plan *plan = plan_new(spec, request, &error);
        if (plan)
            g_ptr_array_add(plans, plan);
        if (!plan || !plan_confirm(plan, &error)) {
            const char *report = settings_get(spec->settings, "report");
            g_autofree char *path = report ? g_canonicalize_filename(report, spec->folder) : NULL;
            return refuse(request, path, error);
        }
    }
    g_auto(Outcome) total;
    outcome_init(&total);
    const char *report = NULL;
    for (size_t i = 0; i < plans->len; i++) {
        const Plan *plan = plans->pdata[i];
        report = plan->options->report ? plan->options->report : report;
        if (total.error)
            continue;
        if (plan->options->log_format)
            messages_use_json();
        g_auto(Outcome) outcome;
        outcome_init(&outcome);
        execute_plan(plan, &outcome);
        outcome_absorb(&total, &outcome);
    }
    const Spec *first = specs->pdata[0];
    return conclude(&total, report, first->path ? first->name : NULL, request);
}
