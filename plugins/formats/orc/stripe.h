/* A stripe being read: each column's streams, and how far they have got. One thread at a time. */
#ifndef WEIR_ORC_STRIPE_H
#define WEIR_ORC_STRIPE_H

#include "clock.h"
#include "stream.h"

/* By ORC's numbers. */
enum {
    STREAM_PRESENT,
    STREAM_DATA,
    STREAM_LENGTH,
    STREAM_DICTIONARY,
    STREAM_SECONDARY = 5,
    STREAM_KINDS
};

typedef struct {
    const OrcType *type;
    OrcRuns streams[STREAM_KINDS];
    bool has_nulls;
    bool has_dictionary;
    uint64_t dictionary_size;
    WeirColumn *dictionary; /* once read */
} OrcColumn;

typedef struct {
    const OrcFile *file;
    OrcColumn *columns; /* one for each type */
    OrcClock *clock;    /* the writer's, once a timestamp needs it */
    char *zone;
    bool broken_text; /* some string so far was not UTF-8 */
    WeirBuffer scratch;
} StripeReader;

StripeReader *stripe_open(const OrcFile *file, const OrcStripe *stripe, WeirError **error);
void stripe_close(StripeReader *stripe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StripeReader, stripe_close)

/* Sets the columns of a batch, which are some of the file's, to their next rows. */
bool stripe_read_batch(StripeReader *stripe, WeirBatch *batch, WeirError **error);
/* Fills an empty column, which has the room, with the next `count` values that are not NULL. For
 * any type without children. */
bool stripe_read_values(StripeReader *stripe, OrcColumn *from, WeirColumn *column, size_t count,
                        WeirError **error);
/* Turns the next `count` lengths into count + 1 offsets. */
bool stripe_read_offsets(StripeReader *stripe, OrcColumn *from, int32_t *offsets, size_t count,
                         WeirError **error);

/* The low three bits count the zeros that were cut off. */
static inline int64_t orc_nanoseconds(int64_t stored)
{
    static const uint64_t factors[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    return (int64_t)((uint64_t)(stored >> 3) * factors[stored & 7]);
}

#endif
