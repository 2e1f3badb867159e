/* Runs pipelines: the one executor behind every data command. */
#pragma once

#include "pipeline/outcome.h"
#include "pipeline/plan.h"

/* Checks every Spec, then runs them in order until one fails. Says what went wrong, writes the
 * reports that were asked for, and returns the exit code. */
int pipelines_execute(const GPtrArray *specs, const Request *request);
/* For a command that failed before it had a pipeline: says so, and still writes --report. */
int pipelines_refuse(const Request *request, GError *error);
/* Takes the lock of every Plan, until the array is freed. */
GArray *pipelines_lock(const GPtrArray *plans, bool *busy, GError **error);
