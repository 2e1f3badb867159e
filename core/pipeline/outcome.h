/* What came of a command: the figures of its runs, and their report. */
#pragma once

#include "run/run.h"

typedef struct {
    int64_t started;
    int64_t rows_read, rows_written, rows_rejected;
    json_t *sources, *sinks, *tables, *warnings;
    GString *published; /* a line for each sink that has rows, which a failure must own up to */
    GError *error;      /* the first */
    int signal;         /* that ended it, or 0 */
    bool locked_out;
    GMutex mutex;
} Outcome;

void outcome_init(Outcome *outcome);
void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Adds a finished run and says its warnings. Takes over the error, which may be NULL. `table` is
 * for one of many. Any thread. */
void outcome_add_run(Outcome *outcome, Run *run, const char *table, int64_t started, GError *error);
/* Takes over the error. */
void outcome_fail(Outcome *outcome, GError *error);
/* Adds one outcome to another, and takes its error. */
void outcome_absorb(Outcome *outcome, Outcome *part);

/* The error, and what was published in spite of it; NULL for a success. */
char *outcome_failure(const Outcome *outcome);
int outcome_exit_code(const Outcome *outcome);
double outcome_seconds(const Outcome *outcome);
json_t *outcome_report(const Outcome *outcome, const char *pipeline);
