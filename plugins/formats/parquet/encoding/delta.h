/* DELTA_BINARY_PACKED: integers as bit-packed differences. All arithmetic wraps. */
#ifndef PARQUET_DELTA_H
#define PARQUET_DELTA_H

#include "bits.h"

typedef struct {
    ByteCursor bytes; /* once every number is read, what follows them */
    uint64_t left;    /* numbers */
    uint64_t last;
    bool started;
    uint64_t miniblock_size;
    uint64_t miniblock_count;
    uint64_t least;    /* the block's smallest difference */
    ByteCursor widths; /* of the block's further miniblocks */
    const uint8_t *packed;
    unsigned width;
    size_t position; /* in `packed` */
    size_t available;
} DeltaDecoder;

/* Both return false for damaged bytes, which need WEIR_PADDING after them. */
bool delta_start(DeltaDecoder *decoder, ByteCursor bytes);
bool delta_read(DeltaDecoder *decoder, uint64_t *out, size_t count);

/* Appends integers of 4 or 8 bytes each. */
void delta_append(WeirBuffer *out, const void *values, size_t count, size_t size);

#endif
