/* What commits or fails as one: a pipeline, or one table of a pipeline with many. */
#pragma once

#include "pipeline/monitor.h"
#include "pipeline/outcome.h"
#include "pipeline/plan.h"
#include "state/store.h"

typedef struct {
    const Plan *plan;
    Monitor *monitor;
    Outcome *outcome;
    StateStore *store; /* for a pipeline file */
    Run *parent;
    const TableChoice *table;
} Unit;

/* Runs it, again after transient faults, and adds what came of it to the outcome. */
void unit_execute(const Unit *unit);
