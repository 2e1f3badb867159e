/* The text that a sink keeps of how far its sources have been read: a line of JSON with a mark for
 * each incremental source, then each mark's body, in the same order. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <weir/autoptr.h>

typedef struct {
    json_t *facts; /* NULL if the source has not been read before */
    WeirText body;
} Mark;

/* The header of a checkpoint; an empty text has an empty one. */
json_t *checkpoint_header(WeirText checkpoint, GError **error);
/* The mark points into the header and the text. */
Mark checkpoint_mark(json_t *header, WeirText checkpoint, const char *source);

typedef struct {
    json_t *header;
    WeirBuffer bodies;
    size_t marked;
} CheckpointWriter;

void checkpoint_start(CheckpointWriter *writer, const char *identity);
/* Its body is what has been appended to `bodies` since the last mark. Takes over the facts. */
void checkpoint_add_mark(CheckpointWriter *writer, const char *source, json_t *facts);
/* Appends the text, and clears the writer. */
void checkpoint_finish(CheckpointWriter *writer, WeirBuffer *out);
