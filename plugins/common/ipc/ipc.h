/* Arrow's IPC stream and file formats. This code deals with framing and metadata; values are
 * converted by the core's Arrow import and export. */
#ifndef WEIR_IPC_H
#define WEIR_IPC_H

#include <glib.h>
#include <weir/autoptr.h>

#define IPC_FILE_MAGIC "ARROW1"

typedef struct IpcReader IpcReader;
/* A record batch whose values have not been read yet. It must not outlive its reader. */
typedef struct IpcBatch IpcBatch;

/* How sure it is, from 0 to 100, that these bytes start a stream, even one with no magic. */
int ipc_probe_stream(WeirText head);

/* Either format. Reads as far as the schema; the input must outlive the reader. */
IpcReader *ipc_reader_new(WeirContext *context, WeirInput *input, WeirError **error);
const WeirSchema *ipc_reader_schema(const IpcReader *reader);
/* Sets the next record batch, or NULL after the last. One thread at a time. `columns` are the
 * fields of the schema that will be read. */
bool ipc_reader_next(IpcReader *reader, const WeirSchema *columns, IpcBatch **batch,
                     WeirError **error);
void ipc_reader_free(IpcReader *reader);

int64_t ipc_batch_length(const IpcBatch *batch);
/* How many of its rows make a batch that stays in cache. */
size_t ipc_batch_step(const IpcBatch *batch);
/* Whether several threads may read it at once. */
bool ipc_batch_is_divisible(const IpcBatch *batch);
/* From 1 to `count` rows. */
WeirBatch *ipc_batch_read(IpcBatch *batch, int64_t first, size_t count, WeirError **error);
IpcBatch *ipc_batch_ref(IpcBatch *batch);
void ipc_batch_unref(IpcBatch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(IpcReader, ipc_reader_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IpcBatch, ipc_batch_unref)

typedef enum { IPC_UNCOMPRESSED, IPC_LZ4, IPC_ZSTD } IpcCompression;

/* Where a message lies, as a file's footer stores it. */
typedef struct {
    int64_t offset;
    int32_t metadata_size;
    int32_t padding;
    int64_t body_size;
} IpcBlock;

/* A stream is a schema, batches and an end. A file is IPC_FILE_MAGIC padded to 8 bytes, a stream,
 * and a footer. Each call appends to `out`, whose size must be a multiple of 8. */
void ipc_append_schema(WeirBuffer *out, const WeirSchema *schema);
bool ipc_append_batch(WeirBuffer *out, const WeirBatch *batch, IpcCompression compression,
                      IpcBlock *block, WeirError **error);
void ipc_append_end(WeirBuffer *out);
void ipc_append_footer(WeirBuffer *out, const WeirSchema *schema, const IpcBlock *blocks,
                       size_t count);

#endif
