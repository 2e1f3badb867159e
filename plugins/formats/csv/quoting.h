/* Quotes the values of a text column that a reader would otherwise misread. */
#pragma once

#include "dialect.h"

typedef struct {
    Dialect dialect;
    WeirText null; /* a value that equals it is quoted, as the empty string is */
    bool all;
} Quoting;

/* A reference to the column itself if no value needs quotes. Where one does and the dialect has no
 * quote, it returns NULL and sets `row`. */
WeirColumn *quoting_apply(const Quoting *quoting, const WeirColumn *text, size_t *row);
