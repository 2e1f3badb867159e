/* The SQL prompt. */
#pragma once

#include "pipeline/plan.h"

/* Runs each statement typed as the spec's query, until the end of input. Returns the exit code. */
int prompt_run(Spec *spec, const Request *request);
