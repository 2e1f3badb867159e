/* Tells others of an outcome: the report, the metrics file and `on_failure`. */
#pragma once

#include "pipeline/outcome.h"
#include "pipeline/plan.h"

/* JSON on one line. */
char *report_line(const Outcome *outcome, const char *pipeline);
bool report_write(const Outcome *outcome, const char *pipeline, const char *path, GError **error);
/* A Prometheus textfile. The time of the last success is carried over from the one it replaces. */
bool metrics_write(const Outcome *outcome, const char *pipeline, const char *path, GError **error);
/* Gives the report to the pipeline's command and webhook, and says if that fails. */
void failure_announce(const Spec *spec, const Outcome *outcome);
