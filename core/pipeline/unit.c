#include "pipeline/unit.h"

#include "pipeline/checks.h"
#include "pipeline/increment.h"
#include "run/messages.h"
#include "run/rejects.h"
#include <stdio.h>

enum { LONGEST_RETRY_DELAY = 300 * G_USEC_PER_SEC };

static bool describe(const Unit *unit, Job *job, bool has_news, GError **error)
{
    g_auto(WeirBuffer) text = {0};
    if (unit->table)
        weir_buffer_printf(&text, "table %s\n", unit->table->name);
    for (size_t i = 0; i < job->sources->len; i++) {
        WeirTable *table = job->sources->pdata[i];
        if (!table_list_files(table, error))
            return false;
        weir_buffer_printf(&text, "source %s: %s", table->context->name, table->context->url);
        if (table->files)
            weir_buffer_printf(&text, " (files to read: %zu)",
                               table->muted ? 0 : file_set_count(table->files));
        weir_buffer_append_string(&text, "\n");
    }
    if (job->query)
        weir_buffer_printf(&text, "query: %s\n", job->query);
    if (!has_news)
        weir_buffer_append_string(&text, "nothing is new, so nothing would be written\n");
    else if (!job_describe(job, &text, error))
        return false;
    g_autofree char *clean = message_clean(weir_buffer_string(&text));
    g_autofree char *printable = message_printable(clean);
    fputs(printable, stdout);
    return true;
}

/* The error log is written before the commit, for a checkpoint then passes its rows for good. */
static bool publish(Job *job, Increment *increment, Checks *checks, GError **error)
{
    g_autoptr(GError) after_commit = NULL;
    if (!checks_judge(checks, &after_commit, error) || !job_prepare(job, error) ||
        !rejects_publish(job->run->rejects, error) ||
        !(increment ? increment_commit(increment, error) : job_commit(job, NULL, NULL, error)))
        return false;
    if (!after_commit)
        return true;
    g_propagate_error(error, g_steal_pointer(&after_commit));
    return false;
}

static bool save_only_checkpoint(Job *job, Increment *increment, GError **error)
{
    if (!increment_has_moved(increment))
        return true;
    for (size_t i = 0; i < job->sinks->len; i++)
        if (((Sink *)job->sinks->pdata[i])->schema)
            return true;
    return increment_commit(increment, error);
}

/* Sinks that disagree with the first are flagged in `later`, and get a pass of their own. */
static bool split_off(Increment *increment, size_t sink_count, bool *chosen, bool *later)
{
    bool any = false;
    for (size_t i = 0, index = 0; i < sink_count; i++) {
        if (!chosen[i] || increment_sinks_agree(increment, 0, index++))
            continue;
        chosen[i] = false;
        later[i] = any = true;
    }
    return any;
}

/* Sets `again` if it only narrowed `chosen`. */
static bool run_job(const Unit *unit, Run *run, bool *chosen, bool *later, bool *again,
                    GError **error)
{
    const Plan *plan = unit->plan;
    g_autoptr(Checks) checks = NULL;
    g_autoptr(Job) job = plan_build_job(plan, run, unit->table, chosen, error);
    g_autoptr(Increment) increment = NULL;
    if (!job || (plan->incremental &&
                 !(increment = increment_open(plan, job, unit->table, unit->store, error))))
        return false;
    if (increment && (*again = split_off(increment, plan->spec->sinks->len, chosen, later)))
        return true;
    if (increment && !increment_select(increment, error))
        return false;
    bool has_news = !increment || increment_has_news(increment, false);
    if (plan->request->dry_run)
        return describe(unit, job, has_news, error);
    checks = has_news ? checks_attach(plan, job) : NULL;
    if (has_news && !job_transfer(job, error))
        return false;
    if (increment && !increment_has_news(increment, true))
        return rejects_publish(run->rejects, error) && save_only_checkpoint(job, increment, error);
    return publish(job, increment, checks, error);
}

/* Not if rows have gone anywhere that a second run would send them again, or came from a pipe. */
static bool can_retry(const Unit *unit, Run *run, const GError *error)
{
    bool clean = error_is(error, WEIR_ERROR_TRANSIENT) && !run->released && !run->piped_bytes;
    for (size_t i = 0; i < run->contexts->len; i++) {
        WeirContext *context = run->contexts->pdata[i];
        clean = clean && (!context->committed || unit->plan->incremental) &&
                !context_count(context, "rows_committed");
    }
    return clean;
}

static bool execute_pass(const Unit *unit, bool *chosen, bool *later)
{
    const RunOptions *options = unit->plan->options;
    int64_t started = g_get_monotonic_time(), retries = options->retries,
            delay = options->retry_delay;
    for (;;) {
        g_autoptr(Run) run = plan_start_run(unit->plan, unit->parent);
        GError *error = NULL;
        bool again = false;
        bool done = run_job(unit, run, chosen, later, &again, &error);
        if (again)
            continue;
        if (!done && retries-- > 0 && can_retry(unit, run, error)) {
            say(LEVEL_INFO, "%s; trying again in %g s", error->message, (double)delay / 1e6);
            if (monitor_sleep(unit->monitor, delay)) {
                g_error_free(error);
                delay = MIN(delay * 2, LONGEST_RETRY_DELAY);
                continue;
            }
        }
        if (!done && !unit->plan->request->dry_run)
            rejects_publish(run->rejects, NULL);
        if (error_is(error, WEIR_ERROR_CLOSED) && unit->plan->spec->sinks->len == 1 &&
            !unit->plan->incremental)
            g_clear_error(&error);
        outcome_add_run(unit->outcome, run, unit->table ? unit->table->name : NULL, started, error);
        return done;
    }
}

void unit_execute(const Unit *unit)
{
    size_t count = unit->plan->spec->sinks->len;
    g_autofree bool *waiting = g_new(bool, count);
    memset(waiting, true, count);
    while (memchr(waiting, true, count)) {
        g_autofree bool *chosen = g_memdup2(waiting, count);
        memset(waiting, false, count);
        if (!execute_pass(unit, chosen, waiting))
            return;
    }
}
