/* What the kit's checks share. */
#pragma once

#include "kit/kit.h"
#include "table/typing.h"

typedef struct {
    const KitOptions *options;
    const WeirPlugin *plugin;
    const char *folder; /* empty, and the check's own */
} Trial;

typedef struct {
    const char *title;
    uint32_t roles; /* a bit for each Role; it applies to a plugin with any of them */
    bool (*run)(const Trial *trial, GError **error);
} Check;

extern const Check option_checks[], row_checks[], byte_checks[]; /* each ends in zeros */

#define KIT_SKIPPED g_quark_from_static_string("skipped")
/* Returns false, as a failure does. */
bool trial_skip(GError **error, const char *reason);

/* The types that are tried, ending in NULL. */
const char *const *trial_types(void);
/* Columns id and v, with the type's awkward values and a NULL. */
WeirBatch *trial_values(const char *type);
/* Columns id, n and s. */
WeirBatch *trial_table(size_t first, size_t count);

typedef enum {
    STOP_AFTER_OPEN,
    STOP_WHILE_WRITING,
    STOP_BY_CANCEL,
    STOP_AFTER_WRITING,
    STOP_AFTER_PREPARE,
    STOP_NEVER
} Stop;

/* Where the plugin reads and writes the rows of this name. */
char *trial_url(const Trial *trial, const char *name);
/* Of WeirBatch, all with one schema. Being stopped as asked is no failure. */
bool trial_write(const Trial *trial, const char *name, const GPtrArray *batches, Stop stop,
                 GError **error);
Run *trial_run(void);
/* `declared` is a --column value, or NULL. */
WeirTable *trial_open(const Trial *trial, Run *run, const char *name, const char *declared,
                      GError **error);
/* Fails at the first row whose JSON differs. */
bool trial_compare(const GPtrArray *expected, const GPtrArray *found, GError **error);
GPtrArray *batches_new(WeirBatch *first);
