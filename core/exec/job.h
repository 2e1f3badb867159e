/* Sources, an optional query and sinks, taken from opening to commit. */
#pragma once

#include "exec/sink.h"
#include "table/table.h"

typedef struct {
    Run *run;
    GPtrArray *sources; /* of WeirTable, which the run owns */
    GPtrArray *sinks;   /* of Sink */
    const char *query;  /* for each sink that has none of its own; or NULL */
    GPtrArray *results; /* a table for each query that is under way */
} Job;

Job *job_new(Run *run, const char *query);
/* Aborts the sinks that have not committed. Free it before its run. */
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

bool job_open_sinks(Job *job, GError **error);
/* Writes every row, starting again whenever a value contradicts the types. Publishes nothing. */
bool job_transfer(Job *job, GError **error);
/* In place of the transfer: appends each sink's columns and what it would do. */
bool job_describe(Job *job, WeirBuffer *text, GError **error);
bool job_prepare(Job *job, GError **error);
/* Databases first, then files, then streams. `committed`, if any, is called after each sink. */
bool job_commit(Job *job, bool (*committed)(void *data, Sink *sink, GError **error), void *data,
                GError **error);

/* The plugin that `--engine` names, by name or by a URL's scheme. */
const Manifest *engine_find(const char *engine, GError **error);
