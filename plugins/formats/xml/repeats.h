/* Which elements are lists. One that repeats anywhere in a source is a list in all its rows, so
 * what is known outlives a reader: it serves the source's other files, and its next reading. */
#pragma once

#include "outline.h"

#include <weir/context.h>

typedef struct Repeats Repeats;

/* The source's own, which lasts as long as the run. */
Repeats *repeats_of_source(WeirContext *context);

/* Call it for each value that is given out. Sets `overturned` if the node repeats, though earlier
 * values at its path were given as single ones. */
bool repeats_is_list(Repeats *repeats, Node *node, const Node **overturned);
