/* ALP: floats as bit-packed integers times a power of ten, in vectors that each have exceptions. */
#ifndef PARQUET_ALP_H
#define PARQUET_ALP_H

#include "bits.h"

typedef struct {
    ByteCursor bytes;
    size_t vector_size;
    size_t left; /* values */
} AlpDecoder;

/* Both return false for damaged bytes, which need WEIR_PADDING after them. */
bool alp_start(AlpDecoder *decoder, ByteCursor bytes);
/* Replaces `out` with the next vector's values, of 4 or 8 bytes each. */
bool alp_read_vector(AlpDecoder *decoder, size_t width, WeirBuffer *out);

#endif
