/* Tells others of an outcome: the report, the metrics file and `on_failure`. */
#pragma once

#include "pipeline/outcome.h"
#include "pipeline/plan.h"

bool report_write(const Outcome *outcome, const char *pipeline, const char *path, GError **error);
