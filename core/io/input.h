/* What the core needs of an input beyond weir/bytes.h, and the inputs that wrap others. */
#pragma once

#include "run/run.h"

struct WeirInput {
    WeirInputClass class;
    void *self;
    WeirInputInfo info;
    int64_t position; /* of the next byte to take from the class */
    WeirBuffer ahead; /* peeked */
    size_t ahead_used;
    bool ended;
    Run *run;    /* if set, learns of pauses */
    bool counts; /* towards the run's progress */
};

/* How long a pipe may take to fill a request before the bytes at hand go ahead without the rest. */
int64_t input_patience(const WeirInput *input);
/* At least one byte, 0 at the end, -1 on failure. */
ptrdiff_t input_read_some(WeirInput *input, void *data, size_t size, GError **error);
/* Adds up to `size` bytes; fewer at the end, or after a pause. It blocks for the first byte only if
 * `into` is empty or `insist` is set. */
bool input_read_patiently(WeirInput *input, WeirBuffer *into, size_t size, bool insist,
                          GError **error);
bool input_wait(WeirInput *input, int64_t microseconds);
bool input_at_end(const WeirInput *input);
bool input_verify(WeirInput *input, GError **error);

/* Each takes over `input`, on failure too. */
WeirInput *input_decompress(WeirInput *input, const WeirCodecClass *codec, GError **error);
/* A copy in a private file, with `local_path` set. */
WeirInput *input_to_local_file(WeirInput *input, GError **error);
/* Borrows `input`. */
WeirInput *input_transcode(WeirInput *input, const char *encoding, GError **error);
