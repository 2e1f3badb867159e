/* A pipeline's own SQLite file: its history, and the checkpoints of sinks that cannot keep theirs.
 * Any thread. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct StateStore StateStore;

/* Without `writes` nothing is created, and a missing file reads as an empty one. */
StateStore *state_store_open(const char *folder, bool writes, GError **error);
void state_store_free(StateStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StateStore, state_store_free)

/* A descriptor that holds the pipeline's lock until it is closed or the process dies; or -1, with
 * `busy` set if another run has it. */
int state_lock(const char *folder, const char *pipeline, bool *busy, GError **error);

/* What a run was about to publish: the checkpoint that will hold once all these files exist. */
typedef struct {
    bool exists;
    bool is_refresh;
    GPtrArray *files; /* of strings */
} Intent;

bool state_load(StateStore *store, const char *key, WeirBuffer *checkpoint, Intent *intent,
                GError **error);
bool state_intend(StateStore *store, const char *key, WeirText checkpoint, const Intent *intent,
                  GError **error);
/* Makes the intended checkpoint the current one. With `remember`, its files join those written. */
bool state_confirm(StateStore *store, const char *key, bool remember, GError **error);
bool state_abandon(StateStore *store, const char *key, GError **error);
/* Of strings: the files written under the key. */
GPtrArray *state_written_files(StateStore *store, const char *key, GError **error);
bool state_forget(StateStore *store, const char *key, GError **error);

/* Keeps the latest thousand reports of each pipeline. */
bool state_add_history(StateStore *store, const char *pipeline, const char *report, GError **error);
/* Of strings, oldest first. */
GPtrArray *state_history(StateStore *store, const char *pipeline, GError **error);
