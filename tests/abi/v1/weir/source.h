/* Whatever yields rows: a database or queue, a format's reader, or an engine's result. */
#ifndef WEIR_SOURCE_H
#define WEIR_SOURCE_H

#include <weir/bytes.h>
#include <weir/options.h>

typedef enum {
    WEIR_FAILED,
    WEIR_MORE, /* call again */
    WEIR_DONE,
} WeirStep;

typedef enum {
    WEIR_IN, /* equal to any of the values */
    WEIR_NOT_EQUAL,
    WEIR_LESS,
    WEIR_LESS_OR_EQUAL,
    WEIR_GREATER,
    WEIR_GREATER_OR_EQUAL,
    WEIR_IS_NULL,
    WEIR_IS_NOT_NULL,
} WeirComparison;

/* `column comparison values`, in the order of weir_column_compare(). Ignore one whose field is not
 * weir_field_same_type() as your column of that name. */
typedef struct {
    const WeirField *field;
    WeirComparison comparison;
    const WeirColumn *values; /* none is NULL or NaN; NULL for the two NULL tests */
    bool or_null;             /* rows where the column is NULL pass too */
} WeirPredicate;

/* What the rest of the run needs. A source may give more columns and rows, never fewer. */
typedef struct {
    const char *const *columns; /* NULL: all that are not hidden */
    size_t column_count;
    const WeirPredicate *predicates; /* a row is needed only if all hold */
    size_t predicate_count;
    int64_t limit; /* rows needed, where there are no predicates; negative: all */
} WeirHints;

WEIR_API bool weir_hints_want(const WeirHints *hints, const char *column);
/* A new schema of the fields that are wanted. */
WEIR_API WeirSchema *weir_hints_select(const WeirHints *hints, const WeirSchema *schema);
/* Whether some value from bounds[low] to bounds[high] could pass. NULLs are the caller's matter. */
WEIR_API bool weir_predicate_may_pass(const WeirPredicate *predicate, const WeirColumn *bounds,
                                      size_t low, size_t high);

/* Valid until `close`. */
typedef struct {
    WeirContext *context;
    const void *config; /* the struct that the options fill */
    const char *url;    /* with its password, less the parameters that are options */
    WeirInput *input;   /* for a format's reader: already decompressed; the core closes it */
    const struct WeirQuery *query; /* for an engine */
} WeirSourceRequest;

/* `open`, `read` and `close` are required. The core may open a source several times in a run: to
 * settle its types, or for a second scan. */
typedef struct {
    size_t size; /* sizeof(WeirSourceClass) */
    const WeirOption *options;
    size_t config_size;

    void *(*open)(const WeirSourceRequest *request, WeirError **error);
    /* The columns, where they are known before any row. Batches carry their own schemas and are
     * matched by name, so they may have fewer columns, or new ones. */
    const WeirSchema *(*schema)(void *self);
    /* At most once, while no other call runs. A source with cells may have been sampled by then;
     * the hints apply to what is still to be read. They stay valid until `close`. */
    void (*hint)(void *self, const WeirHints *hints);

    /* Sets the next part of the input, in order, and returns MORE; or returns DONE. One thread at
     * a time, while earlier splits are being read. Without it there is one split, NULL. */
    WeirStep (*next_split)(void *self, void **split, WeirError **error);
    /* Sets the split's next batch, or leaves it NULL; the caller owns it. DONE ends the split, and
     * may come with a batch. Different splits are read at once; calls for one split come one at
     * a time, though not always from one thread. */
    WeirStep (*read)(void *self, void *split, WeirBatch **batch, WeirError **error);
    void (*free_split)(void *self, void *split);

    /* From another thread, at any time between `open` and `close`: make blocked calls fail soon. */
    void (*interrupt)(void *self);
    /* After every split is freed. Batches may live on. */
    void (*close)(void *self);

    /* For a database, without `open`: calls `found` for each table, under the name that its
     * `table` option would take. */
    bool (*list_tables)(const WeirSourceRequest *request,
                        void (*found)(void *data, const char *name), void *data, WeirError **error);
} WeirSourceClass;

#endif
