/* The incremental side of a job: its sinks' checkpoints, and what they leave its sources to read.
 */
#pragma once

#include "pipeline/plan.h"
#include "state/keeper.h"

typedef struct Increment Increment;

/* Opens the job's sinks and loads their checkpoints. Free it before the job. */
Increment *increment_open(const Plan *plan, Job *job, const TableChoice *table, StateStore *store,
                          GError **error);
void increment_free(Increment *increment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Increment, increment_free)

/* For each of the job's sinks that has an endpoint. */
Keeper *increment_keeper(Increment *increment, size_t sink);
/* Whether one reading serves both sinks: they have the same checkpoint and the same query. */
bool increment_sinks_agree(Increment *increment, size_t a, size_t b);

/* Narrows the sources to what is new for the sinks, which must all agree. */
bool increment_select(Increment *increment, GError **error);
/* Before the transfer: whether there may be anything to load. After it: whether there was. */
bool increment_has_news(const Increment *increment, bool transferred);
/* With no news: whether the checkpoint should still be saved, as when a file was sent again. */
bool increment_has_moved(const Increment *increment);
/* Commits the job with its new checkpoint. */
bool increment_commit(Increment *increment, GError **error);
