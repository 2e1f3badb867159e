/* A sink through its whole life, whether a plugin's own or the core's for files. */
#pragma once

#include "table/endpoint.h"

/* What the core's own sinks can do beyond WeirSinkClass. */
typedef struct {
    WeirSinkClass base;
    void (*clear_piece)(WeirPiece *piece);
    /* For a stream, whose bytes are held back until this. */
    bool (*is_held)(void *self);
    bool (*release)(void *self, GError **error);
    /* Calls `found` with the URL of each file that the commit will make. */
    void (*list_files)(void *self, void (*found)(void *data, const char *url), void *data);
} SinkClass;

typedef struct Sink {
    WeirContext *context;
    Endpoint *endpoint; /* NULL for one that only looks at the rows */
    const char *query;
    uint32_t flags; /* the plugin's, or the format's */
    SinkClass class;
    WeirSinkRequest request;
    void *config;
    bool never_overwrites; /* as in an incremental run */
    void *self;            /* while it is open */
    WeirSchema *schema;    /* once it has begun */
} Sink;

/* Takes over the endpoint. */
Sink *sink_new(Run *run, const char *name, Endpoint *endpoint, GError **error);
/* One that only looks at the rows. After a restart `begin`, which may be NULL, is called again. */
Sink *sink_new_watcher(Run *run, const char *name,
                       bool (*begin)(void *data, const WeirSchema *schema, GError **error),
                       bool (*write)(void *data, const WeirPiece *piece, GError **error),
                       void *data);
/* For a class's `can_roll_back`. */
bool sink_always_rolls_back(void *self);
void sink_free(Sink *sink);

bool sink_open(Sink *sink, GError **error);
/* Without a commit before it, this aborts. */
void sink_close(Sink *sink);
bool sink_can_roll_back(Sink *sink);
bool sink_is_held(Sink *sink);
/* Names the sink in the error, unless `done`; returns `done`. */
bool sink_checked(Sink *sink, bool done, GError **error);
