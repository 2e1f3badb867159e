/* A thread that stops the runs on a signal or at a deadline, and draws their progress. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Monitor Monitor;

/* `timeout` is in microseconds; 0 is none. One at a time. */
Monitor *monitor_start(int64_t timeout, bool shows_progress);
/* Returns the signal that came, or 0. If the runs were stopped, rewrites their error to say why. */
int monitor_finish(Monitor *monitor, GError **error);
/* Waits, unless the runs are stopped first. */
bool monitor_sleep(Monitor *monitor, int64_t microseconds);
