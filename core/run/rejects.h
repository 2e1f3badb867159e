/* Bad rows: the error policy, and the error log. They are held until the attempt's outcome is
 * known, since a restart meets them again. */
#pragma once

#include "run/run.h"

Rejects *rejects_new(Run *run);
void rejects_free(Rejects *rejects);
void rejects_clear(Rejects *rejects);

/* Sets each context's `rejected`, and returns how many rows were refused by anyone. */
int64_t rejects_tally(Rejects *rejects);
/* Prints skipped rows as the policy asks, and appends them to the error log, in input order. */
bool rejects_publish(Rejects *rejects, GError **error);
/* After a failure: the message for the earliest bad row, which a parallel read may have met after
 * a later one. NULL if the policy skips rows, or there is none. */
char *rejects_first_message(Rejects *rejects);
