/* The mix of repeated and bit-packed runs that holds levels, dictionary indices and booleans. */
#ifndef PARQUET_HYBRID_H
#define PARQUET_HYBRID_H

#include "bits.h"

#define HYBRID_MAX_WIDTH 32

/* Start with `bytes`, which need WEIR_PADDING after them, and `width`. */
typedef struct {
    ByteCursor bytes;
    unsigned width;
    size_t left;           /* numbers in this run */
    const uint8_t *packed; /* NULL in a repeated run */
    size_t position;       /* in `packed` */
    uint32_t repeated;
} HybridDecoder;

/* Each returns false if the runs end too soon. */
bool hybrid_read(HybridDecoder *decoder, uint32_t *out, size_t count);
/* For a width of one: sets the bits from `first` on in a zeroed, padded bitmap, and counts them. */
bool hybrid_read_bitmap(HybridDecoder *decoder, uint8_t *bitmap, size_t first, size_t count,
                        size_t *ones);

void hybrid_append(WeirBuffer *out, const uint32_t *values, size_t count, unsigned width);
void hybrid_append_repeated(WeirBuffer *out, uint32_t value, size_t count, unsigned width);

#endif
