/* What a reader knows between messages: the schema, and the dictionaries so far. */
#ifndef WEIR_IPC_DECODER_H
#define WEIR_IPC_DECODER_H

#include "flat.h"
#include "format.h"
#include "store.h"

#include <weir/arrow.h>

/* Immutable and reference-counted, so that a batch keeps the values that it was written with. */
typedef struct {
    struct ArrowArray array; /* only its length */
    GPtrArray *pieces;       /* WeirColumn, end to end */
} Dictionary;

typedef struct DictionarySlot DictionarySlot;

typedef struct {
    struct ArrowSchema schema; /* first, so that `children` can be cast back */
    IpcType type;
    size_t buffer_count; /* a view has further ones, which each batch counts */
    DictionarySlot *slot;
} IpcField;

/* The columns of record batches, or the one column of a dictionary's batches. */
typedef struct {
    IpcField root;
    WeirArrowImporter *importer;
} IpcTable;

struct DictionarySlot {
    int64_t id;
    IpcTable table;
    Dictionary *current;
};

typedef struct {
    WeirContext *context;
    IpcTable table;
    GHashTable *slots; /* by id */
    GPtrArray *memory;
    WeirArrowAccess access;
    int64_t memory_limit; /* a larger batch is read from a file */
} Decoder;

typedef struct {
    int version;
    Store *store;
    IpcExtent extent;
} Body;

void decoder_init(Decoder *decoder, WeirContext *context);
void decoder_clear(Decoder *decoder);
bool decoder_take_schema(Decoder *decoder, FlatTable schema, WeirError **error);
bool decoder_take_dictionary(Decoder *decoder, FlatTable header, const Body *body,
                             WeirError **error);
IpcBatch *decoder_open_batch(const Decoder *decoder, const IpcTable *table, FlatTable header,
                             const Body *body, const WeirSchema *columns, WeirError **error);

/* The callbacks of `access`. */
int64_t ipc_buffer_size(const void *handle, WeirError **error);
bool ipc_buffer_read(const void *handle, int64_t offset, void *out, size_t size, WeirError **error);

Dictionary *dictionary_new(void);
void dictionary_unref(void *dictionary);

static inline bool ipc_fail_metadata(WeirError **error)
{
    return weir_fail(error, "the Arrow metadata is damaged");
}

static inline void *ipc_keep(GPtrArray *memory, void *allocation)
{
    g_ptr_array_add(memory, allocation);
    return allocation;
}

#endif
