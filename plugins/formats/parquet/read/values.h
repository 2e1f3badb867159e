/* The values of a page, in any encoding, a step at a time. NULLs are not among them. */
#ifndef PARQUET_VALUES_H
#define PARQUET_VALUES_H

#include "../encoding/alp.h"
#include "../encoding/delta.h"
#include "../encoding/hybrid.h"
#include "leaf.h"
#include "pages.h"

/* The most values that one call reads. */
#define VALUES_STEP 1024

/* Start with `leaf` and `pages` set and the rest zero. */
typedef struct {
    const Leaf *leaf;
    PageReader *pages;
    WeirColumn *dictionary;
    size_t longest_entry;
    size_t longest; /* bytes to allow for a value, where the page in memory does not bound them */
    bool doubtful;  /* it has given text that is not known to be UTF-8 */
    Encoding encoding;
    ByteCursor bytes;
    size_t position; /* values read from the page */
    HybridDecoder runs;
    DeltaDecoder numbers; /* integers, or the lengths of byte arrays */
    DeltaDecoder prefixes;
    AlpDecoder vectors;
    WeirBuffer scratch;
} ValueDecoder;

bool values_read_dictionary(ValueDecoder *decoder, ByteCursor bytes, size_t count,
                            WeirError **error);
/* `most` is the page's count of values and NULLs. */
bool values_start_page(ValueDecoder *decoder, int64_t encoding, ByteCursor bytes, size_t most,
                       WeirError **error);
bool values_read(ValueDecoder *decoder, WeirColumn *column, size_t count, WeirError **error);
void values_clear(ValueDecoder *decoder);

#endif
