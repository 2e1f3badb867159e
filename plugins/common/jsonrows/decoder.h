/* Decodes JSON rows straight to batches of cells, validating as it goes.
 *
 * An object's members are its columns; any other value is a column named `value`. A row that is
 * not valid becomes a fault of its batch. Strings are unescaped and nested values compacted where
 * they lie. One thread at a time; reuse a decoder, for it predicts keys from those it has seen. */
#pragma once

#include "walker.h"

typedef struct JsonDecoder JsonDecoder;

typedef struct {
    char *data; /* padded; it is changed, and gets a NUL after its end */
    size_t size;
    int64_t first_row;
    int64_t first_line;
    WeirChunk *chunk; /* the chunk that `data` is, for cells to point into; NULL to copy them */
    bool is_lines;    /* JSON Lines; otherwise a piece that a JsonWalker cut */
} JsonText;

/* `row_path` applies to each of JSON Lines. Both arguments may be NULL, and must outlive it. */
JsonDecoder *json_decoder_new(const char *row_path, const WeirHints *hints);
void json_decoder_free(JsonDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonDecoder, json_decoder_free)

/* The text before it must have been read to its end. */
void json_decoder_start(JsonDecoder *decoder, const JsonText *text);
/* As a source's `read`. With the walker that cut the text, it fails on reaching its failure. */
WeirStep json_decoder_read(JsonDecoder *decoder, const JsonWalker *walker, WeirBatch **batch,
                           WeirError **error);
