#include "pipeline/unit.h"

#include "run/rejects.h"

static bool run_job(const Unit *unit, Run *run, GError **error)
{
    g_autoptr(Job) job = plan_build_job(unit->plan, run, NULL, NULL, error);
    return job && job_transfer(job, error) && job_prepare(job, error) &&
           rejects_publish(run->rejects, error) && job_commit(job, NULL, NULL, error);
}

void unit_execute(const Unit *unit)
{
    int64_t started = g_get_monotonic_time();
    g_autoptr(Run) run = plan_start_run(unit->plan, NULL);
    GError *error = NULL;
    if (!run_job(unit, run, &error))
        rejects_publish(run->rejects, NULL);
    if (error_is(error, WEIR_ERROR_CLOSED) && unit->plan->spec->sinks->len == 1)
        g_clear_error(&error);
    outcome_add_run(unit->outcome, run, NULL, started, error);
}
