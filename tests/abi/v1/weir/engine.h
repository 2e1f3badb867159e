/* An engine is a source whose request has a query. It gets its tables unopened, and reads them
 * through the calls below, which give typed batches whatever the source is.
 *
 * Types rest on a sample until a table has been read through, so any of these calls may fail with
 * WEIR_ERROR_SCHEMA_CHANGED. Pass that error up: the core settles the table and opens the engine
 * again. A result column whose type only its values can tell may be WEIR_CELLS. */
#ifndef WEIR_ENGINE_H
#define WEIR_ENGINE_H

#include <weir/source.h>

typedef struct WeirTable WeirTable; /* belongs to the run */
typedef struct WeirScan WeirScan;

typedef struct WeirQuery {
    const char *sql; /* one or more statements; the last one's rows are the result */
    WeirTable *const *tables;
    size_t table_count;
    const WeirBatch *parameters; /* one row, with a typed column for each variable */
    const char *timezone;        /* for timestamps that gain or lose a zone; NULL is UTC */
} WeirQuery;

/* A table for a path or URL that the query names. Options are "key=value", ending in NULL; those
 * in `defaults` apply only if the format has them. This is the one place where access is allowed
 * or refused. The same arguments give the same table, with what has been learnt of it. */
WEIR_API WeirTable *weir_table_open(WeirContext *context, const char *url,
                                    const char *const *options, const char *const *defaults,
                                    WeirError **error);
/* Whether a plugin reads the format of this name. */
WEIR_API bool weir_format_exists(WeirContext *context, const char *name);

WEIR_API const char *weir_table_name(const WeirTable *table);
WEIR_API const char *weir_table_url(const WeirTable *table);
/* The value that the user gave for an option, or NULL. */
WEIR_API const char *weir_table_option(const WeirTable *table, const char *name);
/* Opens and samples the source the first time. Has no cells. Lives as long as the run. */
WEIR_API const WeirSchema *weir_table_schema(WeirTable *table, WeirError **error);
/* After weir_table_schema(): the bytes in its files, or -1 if unknown, as for a pipe. */
WEIR_API int64_t weir_table_size(WeirTable *table);
/* For a column that the schema lacks, before calling that an error: reads the table through, if
 * that has not been done. Fails with SCHEMA_CHANGED if the schema is then another. */
WEIR_API bool weir_table_settle(WeirTable *table, WeirError **error);

enum {
    /* The query has a `*`, so a column that turns up late changes the schema. */
    WEIR_SCAN_ALL_COLUMNS = 1 << 0,
};

/* Batches have exactly the hinted columns, in that order; there may be none. The predicates and
 * the limit stay hints. The hints must outlive the scan. A table can be scanned again, and by
 * several scans at once, but that reads it again (a pipe or a download from a private copy). */
WEIR_API WeirScan *weir_scan_open(WeirTable *table, const WeirHints *hints, uint32_t flags,
                                  WeirError **error);
/* As in WeirSourceClass, but any thread may ask for the next split at any time. `number` counts
 * splits from 0 in the input's order, and may be NULL. Read or free a split without waiting for a
 * later one. Bad rows have been dealt with. */
WEIR_API WeirStep weir_scan_next_split(WeirScan *scan, void **split, size_t *number,
                                       WeirError **error);
WEIR_API WeirStep weir_scan_read(WeirScan *scan, void *split, WeirBatch **batch, WeirError **error);
WEIR_API void weir_scan_free_split(WeirScan *scan, void *split);
/* At any point, once its splits are freed. */
WEIR_API void weir_scan_close(WeirScan *scan);

#endif
