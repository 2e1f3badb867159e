/* The distinct values of a column chunk, and each value's place among them. */
#ifndef PARQUET_DICTIONARY_H
#define PARQUET_DICTIONARY_H

#include "shredding.h"

/* All zeros is empty. Its buffers serve one chunk after another. */
typedef struct {
    Values entries;
    const uint32_t *indices;
    WeirBuffer index_buffer;
    WeirBuffer slots;
    WeirBuffer keys;
    WeirBuffer bytes;
    WeirBuffer offsets;
} Dictionary;

/* False if there are more than `most` distinct values, or a sample makes that likely. */
bool dictionary_build(Dictionary *dictionary, const Values *values, size_t most);
void dictionary_clear(Dictionary *dictionary);

#endif
