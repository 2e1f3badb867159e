/* What the core does for a plugin. Each instance gets a context that outlives it. Every call is
 * safe in any thread. Plugins never print, exit or start threads of their own. */
#ifndef WEIR_CONTEXT_H
#define WEIR_CONTEXT_H

#include <weir/batch.h>

typedef struct WeirContext WeirContext;

/* False, with WEIR_ERROR_CANCELLED, once the run is stopping. Ask during any long loop. */
WEIR_API bool weir_keep_going(WeirContext *context, WeirError **error);
/* Waits, but fails as above as soon as the run is stopping. */
WEIR_API bool weir_sleep(WeirContext *context, int64_t microseconds, WeirError **error);

WEIR_API int weir_thread_count(WeirContext *context);
/* --memory-limit in bytes: what a query may hold before it spills. */
WEIR_API size_t weir_memory_limit(WeirContext *context);
/* Calls task(data, 0) to task(data, count - 1) on up to weir_thread_count() threads, this one
 * among them, and waits. After a failure no more are started; the lowest index's error is kept. */
WEIR_API bool weir_parallel(WeirContext *context, size_t count,
                            bool (*task)(void *data, size_t index, WeirError **error), void *data,
                            WeirError **error);
/* A descriptor of a private file with no name, for the caller to close; or -1. */
WEIR_API int weir_temporary_file(WeirContext *context, WeirError **error);
/* A relative local path, made to start at the pipeline's folder. Lives as long as the run. */
WEIR_API const char *weir_local_path(WeirContext *context, const char *path);
/* One row with a typed column for each variable that the pipeline's SQL names as :name. */
WEIR_API const WeirBatch *weir_parameters(WeirContext *context);
/* Unique to the run, and safe in a file name. */
WEIR_API const char *weir_run_id(WeirContext *context);

/* Shown once on standard error, and listed in the report. */
WEIR_API void weir_warn(WeirContext *context, const char *format, ...) WEIR_PRINTF(2, 3);
/* Shown under --verbose. */
WEIR_API void weir_log(WeirContext *context, const char *format, ...) WEIR_PRINTF(2, 3);
/* Adds to a figure in this source's or sink's entry of the report, such as "rows_unmatched". A sink
 * that commits as it goes counts "rows_committed", which a failure then states. */
WEIR_API void weir_count(WeirContext *context, const char *name, int64_t amount);
/* Says what was detected, as the option and value that would pin it, for `weir inspect`. */
WEIR_API void weir_detected(WeirContext *context, const char *option, const char *value);
/* Keeps a password, key or token out of every message from now on. Secret options and the
 * passwords in URLs are known already. */
WEIR_API void weir_hide_secret(WeirContext *context, const char *secret);
/* Asks on the terminal, without echo. NULL if there is none. Lives as long as the run. */
WEIR_API const char *weir_ask_secret(WeirContext *context, const char *prompt);

/* A sink or a writer refuses a row. True: the policy skips it, so go on without it. False: fail
 * with the error. Sources use weir_batch_add_fault(). */
WEIR_API bool weir_reject(WeirContext *context, const WeirFault *fault, WeirError **error);
WEIR_API bool weir_reject_row(WeirContext *context, const WeirBatch *batch, size_t index,
                              const char *column, const char *message, WeirError **error);

/* Whether every opening of this source must see the same rows, and those of the same moment as the
 * sources that it has weir_shared() objects in common with: it is one of a pipeline's `tables`, or
 * has a cursor and a query that may scan it twice. */
WEIR_API bool weir_wants_snapshot(WeirContext *context);

/* An object that instances share within one run, such as a transaction or a snapshot. The first
 * caller with a key makes it; a NULL result is not kept. It is destroyed after every instance has
 * closed. A run may close its sinks and open them again, so the object must allow for that. */
WEIR_API void *weir_shared(WeirContext *context, const char *key,
                           void *(*make)(void *data, WeirError **error), void *data,
                           void (*destroy)(void *object), WeirError **error);

#endif
