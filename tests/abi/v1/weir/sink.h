/* Whatever takes rows: a database or queue (a sink), or a format's writer. Both work in two
 * stages: `encode` runs on many threads at once, and its pieces are then written in order. */
#ifndef WEIR_SINK_H
#define WEIR_SINK_H

#include <weir/bytes.h>
#include <weir/options.h>

/* The core owns it all. There is at least one row. */
typedef struct {
    WeirBatch *const *batches; /* one, unless `group_bytes` asks for more */
    size_t batch_count;
    WeirBuffer bytes; /* for `encode` to fill */
    WeirBuffer notes; /* anything else that `encode` has to tell the second stage */
} WeirPiece;

/* Valid until `close`. */
typedef struct {
    WeirContext *context;
    const void *config;
    const char *url;
    const WeirSchema *schema; /* for a format's writer; a sink gets it in `begin` */
    bool dry_run;             /* connect and look, but create and change nothing */
    bool full_refresh;        /* replace the rows that are there, whatever the mode */
} WeirSinkRequest;

/* Calls come in the order below, one at a time except `encode` and `interrupt`. A run prepares
 * every sink before it commits any. `open`, `write` and `close` are required. */
typedef struct {
    size_t size; /* sizeof(WeirSinkClass) */
    const WeirOption *options;
    size_t config_size;

    /* Before any source opens: connect, and read the target's description. Change nothing. */
    void *(*open)(const WeirSinkRequest *request, WeirError **error);
    /* Whether closing without a commit undoes every write. If not (or if this is NULL), the core
     * settles the input's types before `begin`. */
    bool (*can_roll_back)(void *self);
    /* The type in which the sink wants the input column of this name, or NULL for the input's own.
     * The core parses or casts to it, and a value that does not fit is a bad row. */
    const WeirField *(*target)(void *self, const char *column);
    /* Sets the text that `store_checkpoint` last committed under the key; none leaves it empty. */
    bool (*load_checkpoint)(void *self, const char *key, WeirBuffer *value, WeirError **error);
    /* In a dry run, in place of all that follows: appends what it would do, such as the DDL. */
    bool (*plan)(void *self, const WeirSchema *schema, WeirBuffer *text, WeirError **error);

    /* Every batch has this schema, which outlives the sink. */
    bool (*begin)(void *self, const WeirSchema *schema, WeirError **error);
    /* How many bytes of batches to gather into a piece. */
    size_t (*group_bytes)(void *self);
    bool (*encode)(void *self, WeirPiece *piece, WeirError **error);
    bool (*write)(void *self, const WeirPiece *piece, WeirError **error);
    /* Everything that can fail, short of publishing. */
    bool (*prepare)(void *self, WeirError **error);
    /* Saves the text with the rows, in their transaction, and fails unless the stored one is still
     * `before` (empty: none). An empty `after` removes it. May come without `begin`. */
    bool (*store_checkpoint)(void *self, const char *key, WeirText before, WeirText after,
                             WeirError **error);
    bool (*commit)(void *self, WeirError **error);

    /* From another thread, at any time between `open` and `close`: make blocked calls fail soon. */
    void (*interrupt)(void *self);
    /* In any state. Without a commit before it, this is the abort. */
    void (*close)(void *self);
} WeirSinkClass;

/* One instance may write many files at once, as `partition_by` does, so `encode` cannot know which
 * file its piece is for. `open` and `close` are required. */
typedef struct {
    size_t size; /* sizeof(WeirWriterClass) */
    const WeirOption *options;
    size_t config_size;

    void *(*open)(const WeirSinkRequest *request, WeirError **error);
    size_t (*group_bytes)(void *self);
    bool (*encode)(void *self, WeirPiece *piece, WeirError **error);

    /* Starts a file, and may set state for it. */
    bool (*begin)(void *self, WeirOutput *output, void **file, WeirError **error);
    /* Without this the core writes the piece's bytes, and can compress them in parallel. */
    bool (*append)(void *self, void *file, WeirOutput *output, const WeirPiece *piece,
                   WeirError **error);
    bool (*finish)(void *self, void *file, WeirOutput *output, WeirError **error);
    /* For each file whose state was set, finished or not. */
    void (*free_file)(void *self, void *file);
    void (*close)(void *self);
} WeirWriterClass;

#endif
