/* A pipeline that has been checked, and the jobs that are built from it. */
#pragma once

#include "exec/job.h"
#include "pipeline/spec.h"

/* How a pipeline is to be run this time. */
typedef struct {
    const Settings *overrides; /* RunOptions from the command line, or NULL */
    bool dry_run, full_refresh, yes;
    const char *from, *until;
} Request;

typedef struct {
    const Spec *spec;
    const Request *request;
    RunOptions *options;
    WeirBatch *parameters;
    bool incremental, has_cursor;
    const EndpointSpec *many; /* the source with `tables`, if any */
} Plan;

/* Checks all that can be checked without touching any data. Its arguments must outlive it. */
Plan *plan_new(const Spec *spec, const Request *request, GError **error);
/* Of Plan, one for each Spec. */
GPtrArray *plans_new(const GPtrArray *specs, const Request *request, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* `modes` are written "a|b". */
bool sink_has_mode(const Endpoint *sink, const char *modes);

/* Asks on a terminal before each write that needs confirming; elsewhere that is an error. */
bool plan_confirm(const Plan *plan, GError **error);

/* One of the tables of `many`: its name, and the overrides that apply to it. */
typedef struct {
    const char *name;
    const Settings *overrides;
} TableChoice;

Run *plan_start_run(const Plan *plan, Run *parent);
/* `table` is needed exactly when the plan has `many`. */
Endpoint *plan_endpoint(const Plan *plan, Party party, const EndpointSpec *spec,
                        const TableChoice *table, GError **error);
/* With a flag for each sink in `chosen`, or all of them. */
Job *plan_build_job(const Plan *plan, Run *run, const TableChoice *table, const bool *chosen,
                    GError **error);
