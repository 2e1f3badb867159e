/* Keeps one sink's checkpoint: in the sink's own transaction where it can, and otherwise in the
 * state file, by an intent that is saved before the sink commits and confirmed after. */
#pragma once

#include "exec/sink.h"
#include "state/store.h"

typedef struct {
    Sink *sink; /* open */
    StateStore *store;
    char *key;
    WeirBuffer stored;
} Keeper;

/* Fills `stored`. Unless it is a dry run, finishes or undoes what a killed run left half done. */
bool keeper_load(Keeper *keeper, GError **error);
/* After the sink is prepared, or when it has not begun. An empty text removes the checkpoint. */
bool keeper_stage(Keeper *keeper, WeirText checkpoint, GError **error);
/* After the sink has committed. */
bool keeper_confirm(Keeper *keeper, GError **error);
bool keeper_is_in_sink(const Keeper *keeper);
