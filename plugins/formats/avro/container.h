/* Reads a container file in order: its header, then its blocks. One thread at a time. */
#ifndef WEIR_AVRO_CONTAINER_H
#define WEIR_AVRO_CONTAINER_H

#include "types.h"

typedef struct {
    WeirInput *input;
    AvroSchema *types;
    AvroCodec codec;
    char sync[AVRO_SYNC_SIZE];
    int64_t rows; /* in the blocks given so far */
    /* A block too large to hold is given as several small ones, already decompressed. */
    bool in_parts;
    int64_t stored_left;
    int64_t rows_left;
    AvroInflater *inflater;
    WeirBuffer stored;
    WeirText to_inflate;
    WeirBuffer carried; /* the start of its next row */
} AvroContainer;

typedef struct {
    int64_t rows;
    size_t size;
    AvroCodec codec;
} AvroBlock;

/* Clear it whether or not this succeeds. */
bool avro_container_open(AvroContainer *container, WeirInput *input, WeirError **error);
/* Appends the next block's bytes and returns MORE, or returns DONE. */
WeirStep avro_container_next(AvroContainer *container, WeirBuffer *out, AvroBlock *block,
                             WeirError **error);
void avro_container_clear(AvroContainer *container);

static inline bool avro_fail_damaged(WeirError **error, const char *fault)
{
    return weir_fail(error, "the Avro file is damaged: %s", fault);
}

#endif
