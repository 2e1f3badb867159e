/* One run of one pipeline: what its sources, sinks and threads have in common. */
#pragma once

#include "plugin/options.h"
#include <jansson.h>
#include <stdatomic.h>
#include <weir/autoptr.h>

typedef enum { ON_ERROR_STOP, ON_ERROR_RAISE, ON_ERROR_SKIP, ON_ERROR_WARN } ErrorPolicy;

typedef struct {
    int on_error;
    int64_t max_errors; /* negative: any number */
    const char *error_log;
    const char *report;
    int64_t threads;
    int64_t memory_limit;
    int64_t timeout;
    int64_t retries;
    int64_t retry_delay;
    const char *engine;
    const char *timezone;
    int log_format;
    const char *metrics_file;
    const char *state_dir;
} RunOptions;

extern const WeirOption run_options[];

static inline bool run_options_skip_rows(const RunOptions *options)
{
    return options->on_error == ON_ERROR_SKIP || options->on_error == ON_ERROR_WARN;
}

typedef struct Rejects Rejects;
typedef struct SpoolStore SpoolStore;

typedef struct Run {
    const RunOptions *options;
    const char *id;
    const char *folder; /* where relative paths start; NULL for the working folder */
    struct Run *parent; /* for one table of many: the run whose sources' snapshots it shares */
    const Settings *path_settings; /* reading options for the paths that a query names, or NULL */
    const WeirBatch *parameters;
    bool rereads; /* a query or a ledger is likely to read a source more than once */
    int threads;
    Rejects *rejects;
    SpoolStore *spools;
    GPtrArray *contexts;
    GPtrArray *warnings;
    GPtrArray *tables; /* kept by table/table.c */

    atomic_bool stopping;
    atomic_bool paused;   /* a pipe has kept the run waiting */
    atomic_bool released; /* rows have left that cannot be taken back, so there is no restart */
    _Atomic int64_t piped_bytes, bytes_read, bytes_expected;

    GMutex mutex;
    GCond stopped;
    GStringChunk *strings;
    GMutex interrupts_mutex;
    GHashTable *interrupts;
    GRecMutex shared_mutex;
    GPtrArray *shared;
} Run;

typedef enum { PARTY_SOURCE, PARTY_SINK, PARTY_OTHER } Party;

/* How text becomes records, for the chunker. */
typedef struct {
    const char *encoding;
    int64_t chunk_size;
    int64_t max_record_size;
} TextOptions;

struct WeirContext {
    Run *run;
    Party party;
    const char *name;
    const char *url; /* with its secrets masked */
    const TextOptions *text;
    _Atomic int64_t rows; /* read from a source, or given to a sink */
    int64_t rejected;     /* set by rejects_tally() */
    bool committed;
    bool may_be_rescanned; /* a source with a cursor, under a query */
    bool released;         /* a stream, some of whose rows have left */
    json_t *counts;        /* under the run's mutex */
    json_t *detected;      /* likewise */
};

/* The options, the id and the folder must outlive the run. */
Run *run_new(const RunOptions *options, const char *id, const char *folder, Run *parent);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

WeirContext *run_add_context(Run *run, Party party, const char *name, const char *url);
/* A copy that lasts as long as the run; equal texts get one address. */
const char *run_keep(Run *run, const char *text);
/* Forgets the rows, figures and warnings of an attempt that is to be made again. */
void run_forget_attempt(Run *run);
int64_t context_count(WeirContext *context, const char *name);
/* What a source detects that is no option: its table's key columns, with commas between them. */
#define PRIMARY_KEY "primary_key"
/* What was given to weir_detected(), or NULL. It lasts as long as the run. */
const char *context_detected(WeirContext *context, const char *option);

/* Stops the run, and interrupts whatever is watched. From any thread. */
void run_stop(Run *run);
/* Stops every run, those yet to start too, until runs_resume(). */
void runs_stop_all(void);
void runs_resume(void);
/* Sums over the runs under way. */
void runs_progress(int64_t *rows, int64_t *bytes_read, int64_t *bytes_expected);
/* `interrupt` may be NULL. After run_unwatch() returns, it is not being called. */
void run_watch(Run *run, void (*interrupt)(void *self), void *self);
void run_unwatch(Run *run, void *self);

bool error_is(const GError *error, WeirErrorKind kind);
/* Puts "name: " before the message, unless it starts so already or is only a signal to the core. */
void error_name_place(GError **error, const char *name);

/* Of failures in parallel work, the one to report: a real one before a cancellation or a restart,
 * then the earliest in the input. The caller locks. */
typedef struct {
    GError *error;
    size_t place;
} FirstError;

void first_error_offer(FirstError *first, GError *error, size_t place);
/* Moves it to `error`; true if there was none. */
bool first_error_take(FirstError *first, GError **error);
