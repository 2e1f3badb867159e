/* Snappy for a page that ends in doubles. Prices and the like repeat in their low bytes, so that a
 * general compressor stumbles over a short match in every value; this one expects just that. */
#ifndef PARQUET_SNAPPY_DOUBLES_H
#define PARQUET_SNAPPY_DOUBLES_H

#include "../format.h"

/* Only compresses. Any data is safe: where a trial does worse than block_snappy, that is used. */
extern const BlockCodec snappy_doubles;

#endif
