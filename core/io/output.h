/* What the core needs of an output beyond weir/bytes.h. */
#pragma once

#include "run/run.h"

/* From here on, what is written is compressed. */
void output_compress(WeirOutput *output, const WeirCodecClass *codec);
/* Writes bytes that are compressed already, and stood for `plain_size`. */
bool output_write_compressed(WeirOutput *output, WeirText data, size_t plain_size, GError **error);
/* Passes on what is buffered, and frees the buffer. */
bool output_flush(WeirOutput *output, GError **error);
/* Bytes after compression; what is still buffered counts in full. */
int64_t output_stored_size(const WeirOutput *output);

bool output_is_stream(const WeirOutput *output);
bool output_release(WeirOutput *output, GError **error);
bool output_prepare(WeirOutput *output, GError **error);
bool output_commit(WeirOutput *output, GError **error);
void output_close(WeirOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirOutput, output_close)

/* An output that gathers its bytes in the run's spool, and calls `open` only when it is prepared,
 * so that any number can be under way. */
WeirOutput *output_defer(Run *run, WeirOutput *(*open)(void *data, GError **error), void *data);
