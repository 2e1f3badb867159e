/* Lets a pipe or a download be read more than once, by keeping what has been read of it. */
#pragma once

#include "io/input.h"

typedef struct Replay Replay;

/* Takes over the input. Once the run has released rows, a lone reader's bytes are not kept. */
Replay *replay_new(Run *run, WeirInput *input);
void replay_unref(Replay *replay);

/* An input from the start, which keeps the replay alive. Several may be read at once. */
WeirInput *replay_open(Replay *replay);
/* Reads the source through, and gives an input with random access. */
WeirInput *replay_open_whole(Replay *replay, GError **error);
