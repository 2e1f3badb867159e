/* Turns a column of cells into values of a known type. */
#pragma once

#include "evidence.h"

typedef struct {
    const WeirColumn *cells;
    const Verdict *verdict;
    const CellRules *rules;
    WeirMisfit misfit;
    void *data;
} Decoding;

/* For a fixed-width type, in two steps. The first takes the cells of the given kinds whose spelling
 * is so plain that they cannot change the verdict. It leaves the others NULL, and appends their
 * rows, as uint32_t, to `rest`. */
WeirColumn *decode_plain_cells(const Decoding *decoding, unsigned kinds, WeirBuffer *rest);
void decode_other_cells(const Decoding *decoding, const uint32_t *rows, size_t count,
                        WeirColumn *column);

/* For text, binary and json. If the type was `wanted`, text cells spell a value (as base64 or as
 * JSON); otherwise they are the value. */
WeirColumn *decode_long_cells(const Decoding *decoding, bool wanted);
