/* A source as the rest of a run sees it: something with types, that can be read more than once. */
#pragma once

#include "table/file_set.h"
#include "table/flatten.h"

typedef struct Pass Pass;

/* Lets only some of a table's rows through, before their types are inferred. */
typedef struct {
    void *data;
    /* Makes the state of one reading, and adds the predicates that the source may apply. `schema`
     * is NULL if the source does not know it. */
    void *(*start)(void *data, const WeirSchema *schema, WeirHints *hints, GError **error);
    WeirBatch *(*filter)(void *reading, const WeirBatch *batch, GError **error); /* any thread */
    void (*finish)(void *reading);
} Gate;

struct WeirTable {
    WeirContext *context;
    const char *key;    /* for one that a query opened: its URL and options */
    Endpoint *endpoint; /* NULL for a query's result */
    const ReadOptions *options;
    uint32_t flags; /* the plugin's */
    Flattener *flattener;
    Gate *gate;
    bool muted; /* scans find no rows; it is there for its columns */

    FileSet *files;               /* listed when first needed */
    const WeirSourceClass *class; /* unless it has files */
    void *config;
    const char *url;
    const WeirQuery *query;

    GRecMutex mutex;
    GPtrArray *sample; /* of batches as the source gave them; NULL until it is sampled */
    bool sample_is_whole;
    bool header_is_whole; /* it is one text table, with no columns but those of its sample */
    Pass *sampled_pass;   /* which the first scan carries on with */
    GPtrArray *typings;
    size_t
        sampled_splits; /* how far the types have been checked, once that was more than a sample */
    _Atomic size_t doubted_at; /* one more than the split that contradicted them, or 0 */
    bool stops_early;          /* the scan that met the contradiction had a limit */
};

/* Takes over the endpoint. The table belongs to the run. */
WeirTable *table_new(Run *run, const char *name, Endpoint *endpoint, GError **error);
/* Over any source class, such as an engine with its query. Takes over the config. */
WeirTable *table_new_over(WeirContext *context, const WeirSourceClass *class, void *config,
                          const char *url, const WeirQuery *query);
/* Closes it now. */
void table_remove(WeirTable *table);

/* Sets `files`, if the table is one of files. */
bool table_list_files(WeirTable *table, GError **error);
bool table_sample(WeirTable *table, GError **error);
/* Drops the sample and all that was learnt, as when its gate or its files have changed. */
void table_forget(WeirTable *table);
/* After table_sample(). */
bool table_is_text(WeirTable *table);
