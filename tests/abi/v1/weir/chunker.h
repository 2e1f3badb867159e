/* Cuts a text input into chunks of whole records, in UTF-8, for a format to decode in parallel.
 * It finds the encoding (or takes --encoding), drops a byte order mark, and counts lines and rows.
 *
 * A reader's `next_split` calls weir_chunker_next(), and its `read` calls weir_chunk_load(). */
#ifndef WEIR_CHUNKER_H
#define WEIR_CHUNKER_H

#include <weir/bytes.h>

typedef struct WeirChunker WeirChunker;

typedef struct {
    size_t size;   /* of the whole records at the start of the text; 0 if there is none yet */
    int64_t lines; /* that they end */
    int64_t rows;  /* that they hold */
} WeirCut;

/* Finds where the last whole record ends. `text` starts at a record, is padded, and is in some
 * superset of ASCII. Calls come one at a time in the input's order, so this is the serial part of
 * a read: keep it quick. After a cut of 0 the same text comes again with more. When `last` is set
 * the chunk takes all the text, and the call serves only to count; it always comes, even with no
 * text left. The text is the chunk's own, so the cutter may overwrite what lies before its cut. */
typedef WeirCut (*WeirCutter)(void *data, WeirText text, bool last);

typedef struct WeirChunk {
    char *data; /* padded; the reader may change it, to unescape in place */
    size_t size;
    int64_t first_line;
    int64_t first_row;
    bool last;
    bool unchecked_text; /* it holds invalid UTF-8: copy this to the batch */
} WeirChunk;

/* The input must outlive the chunker, and the chunker every call of weir_chunk_load(). */
WEIR_API WeirChunker *weir_chunker_new(WeirContext *context, WeirInput *input, WeirCutter cutter,
                                       void *data, WeirError **error);
WEIR_API void weir_chunker_free(WeirChunker *chunker);

/* Before the first peek: the encoding that the file itself declares, a superset of ASCII. A byte
 * order mark and --encoding both win over it. */
WEIR_API bool weir_chunker_declare_encoding(WeirChunker *chunker, const char *name,
                                            WeirError **error);
/* Before the first chunk: about `size` bytes of the text ahead, padded, valid until the next call.
 * `whole` tells that the input ends there. A pipe that pauses gives less, but a whole line. */
WEIR_API bool weir_chunker_peek(WeirChunker *chunker, size_t size, WeirText *head, bool *whole,
                                WeirError **error);
/* Before the first chunk: passes over `size` bytes of what the last peek gave. */
WEIR_API void weir_chunker_skip(WeirChunker *chunker, size_t size);

/* Claims the next chunk; sets NULL after the last. One thread at a time. */
WEIR_API bool weir_chunker_next(WeirChunker *chunker, WeirChunk **chunk, WeirError **error);
/* Fills the chunk, which may turn out empty. Any thread; it waits for the cut of the chunk before,
 * so each claimed chunk must be loaded or released. A record past --max-record-size fails. */
WEIR_API bool weir_chunk_load(WeirChunk *chunk, WeirError **error);
/* An empty column of cells over the chunk's bytes, which keeps the chunk alive. */
WEIR_API WeirColumn *weir_chunk_new_cells(WeirChunk *chunk, size_t capacity);
WEIR_API void weir_chunk_unref(WeirChunk *chunk);

#endif
