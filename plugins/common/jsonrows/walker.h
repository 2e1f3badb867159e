/* Finds the rows in a stream of JSON documents. These rules serve JSON and YAML alike:
 *
 *   - With a row path, only what each document holds there counts.
 *   - Without one, an object whose only key holds a list of objects is that list.
 *   - A list is a row for each element; any other value is one row.
 *
 * The walker overwrites everything else with spaces, keeping the line breaks. What remains is lone
 * rows and lists of rows, and a piece that starts inside a list starts with a comma. So each piece
 * can be decoded on its own, in any thread. It judges only quotes and brackets: the decoder
 * validates the rows, and what is passed over is not checked further. */
#pragma once

#include "row_path.h"

typedef struct JsonWalker JsonWalker;

typedef struct {
    char *message;
    int64_t line;
    int64_t rows_before;
} JsonFailure;

/* `row_path` may be NULL, and must outlive the walker. */
JsonWalker *json_walker_new(const char *row_path);
void json_walker_free(JsonWalker *walker);
/* Forgets where it was, and any failure. */
void json_walker_restart(JsonWalker *walker);
/* A WeirCutter, for text that it may change. After a failure it blanks all the text. */
WeirCut json_walker_cut(void *walker, WeirText text, bool last);
/* Why the rest of the input cannot be read, or NULL. Safe in any thread. */
const JsonFailure *json_walker_failure(const JsonWalker *walker);

/* The list in an object that starts as {"key": [{ or {"key": []. Otherwise NULL, or `end` if the
 * text ends too soon to tell. */
const char *json_wrapped_list(const char *object, const char *end);
