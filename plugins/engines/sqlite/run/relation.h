/* The operators of a plan. A relation says what rows there are, and a stream of it yields them as
 * a WeirSourceClass does: splits come in order, and different splits are read at once. */
#pragma once

#include "query.h"

enum { BATCH_ROWS = 4096 };

typedef struct Stream Stream;

typedef struct {
    WeirStep (*next_split)(Stream *stream, void **split, GError **error);
    WeirStep (*read)(Stream *stream, void *split, WeirBatch **batch, GError **error);
    void (*free_split)(Stream *stream, void *split);
    void (*close)(Stream *stream);
} StreamClass;

/* The first member of every stream. */
struct Stream {
    const StreamClass *class;
};

/* Does all the work that has to come before the first row, on the run's threads. No more than
 * `limit` rows will be read, unless that is negative. */
typedef Stream *(*RelationOpen)(Relation *relation, int64_t limit, GError **error);

/* The first member of every relation. They belong to the session. */
struct Relation {
    RelationOpen open;
    Session *session;
    GPtrArray *types;
    WeirSchema *schema; /* the types as they are stored */
};

void *relation_new(Session *session, size_t size, RelationOpen open, GPtrArray *types);
void stream_close(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_close)

/* For streams whose splits are finished batches. */
WeirStep read_batch_split(Stream *stream, void *split, WeirBatch **batch, GError **error);
void free_batch_split(Stream *stream, void *split);

/* Reads a stream's batches in order, on one thread. */
typedef struct {
    Stream *stream;
    void *split;
    bool in_split;
} Reader;

/* MORE comes with a batch that has rows. */
WeirStep reader_next(Reader *reader, WeirBatch **batch, GError **error);
/* Closes the stream too, if there is one. */
void reader_close(Reader *reader);

/* `lane` is below weir_thread_count(), and one thread's alone. `sequence` orders the batch's first
 * row in the input; it counts up through the rest. */
typedef bool (*Consume)(void *data, size_t lane, const WeirBatch *batch, int64_t sequence,
                        GError **error);
/* Reads it all in parallel, and closes it. NULL is a stream that failed to open. */
bool stream_drain(Session *session, Stream *stream, Consume consume, void *data, GError **error);

/* One row of no columns. */
Relation *single_row_new(Session *session);
/* The used columns of a table. The conditions are passed on as hints, where they can be. */
Relation *scan_new(Session *session, const Source *source, GPtrArray *conditions);
/* Whether it tests a column against constants, as a hint does. */
bool is_predicate(const Expr *condition);
Relation *concatenation_new(Session *session, GPtrArray *relations);
/* Either count may be NULL. */
Relation *limit_new(Relation *input, Expr *limit, Expr *offset);
/* Filters the rows, which are those of `item`, joins the stores of other items to them, and
 * computes the outputs. Keeps their order. */
Relation *pipeline_new(Relation *input, const Item *item, GPtrArray *conditions, GPtrArray *joined,
                       GPtrArray *outputs);
/* A stable sort. The orders name columns of the input, and the first `width` are kept. */
Relation *sort_new(Relation *input, GPtrArray *orders, size_t width);
/* Gives the keys, which the input has first, and then the aggregates, in the order of the keys.
 * `slots` has the input's column for each aggregate that has an argument. */
Relation *grouping_new(Relation *input, size_t key_count, GPtrArray *aggregates,
                       const size_t *slots);
/* The rows of a statement, which SQLite runs on one thread. */
Relation *statement_rows_new(Session *session, Statement *statement, GPtrArray *types);
