/* A stream's bytes, read and decompressed a chunk at a time, and the run-length codes on top. */
#ifndef WEIR_ORC_STREAM_H
#define WEIR_ORC_STREAM_H

#include "blocks/varint.h"
#include "orc.h"

/* A stream that the stripe does not list is empty. */
typedef struct {
    const OrcFile *file;
    uint64_t offset; /* of what is not yet fetched */
    uint64_t left;
    size_t fetch_size;
    WeirBuffer stored;
    size_t stored_used;
    WeirBuffer expanded;
    ByteCursor bytes; /* ready to decode, and padded */
} OrcStream;

bool orc_choose_codec(OrcFile *file, uint64_t number, WeirError **error);

OrcStream stream_open(const OrcFile *file, uint64_t offset, uint64_t size);
/* Makes `bytes` hold at least `size`, or all that is left. */
bool stream_fill(OrcStream *stream, size_t size, WeirError **error);
bool stream_read(OrcStream *stream, void *out, size_t size, WeirError **error);
/* The same, but memory grows only as the bytes turn out to be there. */
bool stream_append(OrcStream *stream, WeirBuffer *out, size_t size, WeirError **error);
/* Brings a whole footer into `bytes`. */
bool stream_load(OrcStream *stream, WeirError **error);
void stream_clear(OrcStream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrcStream, stream_clear)

static inline bool stream_fail_short(WeirError **error)
{
    return orc_fail(error, "a stream ends before its values do");
}

#define LONGEST_RUN 512

typedef struct {
    OrcStream stream;
    bool is_signed;
    bool version2;
    int64_t *run; /* decoded, and not yet all taken */
    size_t next;
    size_t count;
    /* For bytes and booleans. */
    bool repeating;
    uint8_t repeated;
    uint8_t bits;
    unsigned bits_left;
} OrcRuns;

/* A stream is read by only one of these three. Booleans come as bytes, 0 or 1. */
bool runs_read_integers(OrcRuns *runs, int64_t *out, size_t count, WeirError **error);
bool runs_read_bytes(OrcRuns *runs, uint8_t *out, size_t count, WeirError **error);
bool runs_read_booleans(OrcRuns *runs, uint8_t *out, size_t count, WeirError **error);
/* Decodes the next run of integers, into room for the longest. None at the stream's end. */
bool runs_decode(OrcRuns *runs, int64_t *out, size_t *count, WeirError **error);
/* Zigzag numbers of up to 128 bits, which are not in runs. */
bool stream_read_wide(OrcStream *stream, WeirInt128 *out, size_t count, WeirError **error);
void runs_clear(OrcRuns *runs);

#endif
