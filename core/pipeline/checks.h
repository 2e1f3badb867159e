/* A pipeline's `checks`, which see its rows as one more sink would. */
#pragma once

#include "pipeline/plan.h"

typedef struct Checks Checks;

/* Adds itself to the job's sinks; free it after the job. NULL if the pipeline has none. */
Checks *checks_attach(const Plan *plan, Job *job);
void checks_free(Checks *checks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checks, checks_free)

/* After the transfer. Fails if a check does, unless each that does is marked `publish`: then it
 * sets `after_commit`. */
bool checks_judge(Checks *checks, GError **after_commit, GError **error);
