/* A record batch as a tree of arrays whose buffers are handles. Only the ranges that the importer
 * asks for are read, so a batch of any size is read in flat memory. */
#include "blocks/blocks.h"
#include "decoder.h"

#include <string.h>

#define STEP_BYTES ((int64_t)512 << 10)
#define FEWEST_STEP_ROWS 1024
#define MOST_STEP_ROWS 16384
#define MOST_BUFFER_BYTES ((int64_t)1 << 40)

typedef struct {
    const Store *store;
    IpcExtent extent;
    IpcCompression compression;
    int64_t size;   /* once decompressed */
    char *expanded; /* made on first use */
    int64_t spool_offset;
} Buffer;

struct IpcBatch {
    const Decoder *decoder;
    const IpcTable *table;
    WeirSchema *columns;
    struct ArrowArray root;
    Store *store;
    Store *spool; /* the buffers of a large compressed batch */
    Buffer *buffers;
    size_t buffer_count;
    int64_t size; /* of the wanted buffers, decompressed */
    bool divisible;
    GPtrArray *memory;
    GPtrArray *dictionaries;
};

/* The message lists nodes, buffers and counts in the order of a walk of the fields. */
typedef struct {
    IpcBatch *batch;
    const Body *body;
    IpcCompression compression;
    FlatVector nodes, extents, variadic_counts;
    size_t node, variadic;
    bool wanted;
    WeirError **error;
} Walk;

int64_t ipc_buffer_size(const void *handle, WeirError **error G_GNUC_UNUSED)
{
    return ((const Buffer *)handle)->size;
}

static bool expand_in_memory(Buffer *buffer, WeirError **error)
{
    g_auto(WeirBuffer) scratch = {0};
    g_autofree char *expanded = g_malloc((size_t)buffer->size);
    WeirText packed;
    if (!store_view(buffer->store, buffer->extent.offset, buffer->extent.size, &scratch, &packed,
                    error) ||
        !block_decompress(buffer->compression == IPC_LZ4 ? &block_lz4_frame : &block_zstd, packed,
                          expanded, (size_t)buffer->size, error))
        return false;
    buffer->expanded = g_steal_pointer(&expanded);
    return true;
}

bool ipc_buffer_read(const void *handle, int64_t offset, void *out, size_t size, WeirError **error)
{
    Buffer *buffer = (Buffer *)handle;
    if (buffer->compression == IPC_UNCOMPRESSED)
        return store_read(buffer->store, buffer->extent.offset + offset, out, size, error);
    if (!buffer->expanded && !expand_in_memory(buffer, error))
        return false;
    memcpy(out, buffer->expanded + offset, size);
    return true;
}

/* A compressed buffer starts with the size that it expands to. */
static bool read_prefix(Walk *walk, Buffer *buffer)
{
    int64_t size;
    if (buffer->extent.size < (int64_t)sizeof size)
        return ipc_fail_metadata(walk->error);
    if (!store_read(buffer->store, buffer->extent.offset, &size, sizeof size, walk->error))
        return false;
    if (size < IPC_STORED || size > MOST_BUFFER_BYTES)
        return ipc_fail_metadata(walk->error);
    buffer->extent.offset += (int64_t)sizeof size;
    buffer->extent.size -= (int64_t)sizeof size;
    buffer->size = size == IPC_STORED ? buffer->extent.size : size;
    buffer->compression = size > 0 ? walk->compression : IPC_UNCOMPRESSED;
    return true;
}

static const Buffer *next_buffer(Walk *walk)
{
    IpcBatch *batch = walk->batch;
    IpcExtent extent;
    flat_item(walk->extents, batch->buffer_count, &extent, sizeof extent);
    int64_t room = walk->body->extent.size;
    if (walk->extents.flat->damaged || extent.offset < 0 || extent.size < 0 ||
        (extent.size && extent.size > room - extent.offset)) {
        weir_fail(walk->error, "the Arrow data is damaged: a buffer lies outside its message");
        return NULL;
    }
    Buffer *buffer = &batch->buffers[batch->buffer_count++];
    if (!walk->wanted || !extent.size)
        return buffer;
    extent.offset += walk->body->extent.offset;
    *buffer = (Buffer){batch->store, extent, .size = extent.size};
    if (walk->compression != IPC_UNCOMPRESSED && !read_prefix(walk, buffer))
        return NULL;
    buffer->spool_offset = batch->size;
    batch->size += buffer->size;
    batch->divisible &= buffer->compression == IPC_UNCOMPRESSED;
    return batch->size < INT64_MAX / 2 || ipc_fail_metadata(walk->error) ? buffer : NULL;
}

static bool attach_buffers(Walk *walk, const IpcField *field, struct ArrowArray *array)
{
    uint64_t more = 0;
    if (field->type == TYPE_BINARY_VIEW || field->type == TYPE_UTF8_VIEW)
        flat_item(walk->variadic_counts, walk->variadic++, &more, sizeof more);
    if (more > walk->extents.count)
        return ipc_fail_metadata(walk->error);
    if (field->type == TYPE_UNION && walk->body->version < IPC_V5) {
        if (array->null_count)
            return weir_fail(walk->error, "a union with NULLs of its own, as Arrow wrote them "
                                          "before version 1.0, cannot be read");
        if (!next_buffer(walk))
            return false;
    }
    array->n_buffers = (int64_t)(field->buffer_count + more);
    array->buffers = ipc_keep(walk->batch->memory, g_new(const void *, array->n_buffers));
    for (int64_t i = 0; i < array->n_buffers; i++) {
        array->buffers[i] = next_buffer(walk);
        if (!array->buffers[i])
            return false;
    }
    return true;
}

static bool build_children(Walk *walk, const IpcField *field, struct ArrowArray *array);

static bool build_array(Walk *walk, const IpcField *field, struct ArrowArray *array)
{
    IpcNode node;
    flat_item(walk->nodes, walk->node++, &node, sizeof node);
    array->length = node.length;
    array->null_count = node.null_count;
    if (field->slot) {
        Dictionary *dictionary = g_atomic_rc_box_acquire(field->slot->current);
        g_ptr_array_add(walk->batch->dictionaries, dictionary);
        array->dictionary = &dictionary->array;
    }
    return attach_buffers(walk, field, array) && build_children(walk, field, array);
}

static bool build_children(Walk *walk, const IpcField *field, struct ArrowArray *array)
{
    IpcBatch *batch = walk->batch;
    const WeirSchema *schema = weir_arrow_importer_schema(batch->table->importer);
    array->n_children = field->schema.n_children;
    if (!array->n_children)
        return true;
    struct ArrowArray *children =
        ipc_keep(batch->memory, g_new0(struct ArrowArray, array->n_children));
    array->children = ipc_keep(batch->memory, g_new(struct ArrowArray *, array->n_children));
    for (int64_t i = 0; i < array->n_children; i++) {
        array->children[i] = &children[i];
        if (array == &batch->root)
            walk->wanted = weir_schema_find(batch->columns, schema->fields[i].name) >= 0;
        if (!build_array(walk, (const IpcField *)field->schema.children[i], &children[i]))
            return false;
        if (array == &batch->root && children[i].length != array->length)
            return weir_fail(walk->error, "the Arrow data is damaged: columns differ in length");
    }
    return true;
}

static bool spool_buffer(void *data, size_t index, WeirError **error)
{
    IpcBatch *batch = data;
    Buffer *buffer = &batch->buffers[index];
    if (buffer->compression == IPC_UNCOMPRESSED)
        return true;
    Expansion expansion = {buffer->store, buffer->extent.offset, buffer->extent.size,
                           batch->spool,  buffer->spool_offset,  buffer->size};
    if (!store_expand(batch->decoder->context, buffer->compression, expansion, error))
        return false;
    *buffer = (Buffer){batch->spool, {buffer->spool_offset, buffer->size}, .size = buffer->size};
    return true;
}

static bool spool_buffers(IpcBatch *batch, WeirError **error)
{
    batch->spool = store_new_temporary(batch->decoder->context, error);
    if (!batch->spool)
        return false;
    batch->spool->size = batch->size;
    batch->divisible = true;
    return weir_parallel(batch->decoder->context, batch->buffer_count, spool_buffer, batch, error);
}

static bool build_batch(IpcBatch *batch, FlatTable header, const Body *body, WeirError **error)
{
    FlatTable compression = flat_table(header, BATCH_COMPRESSION);
    int64_t codec = flat_integer(compression, COMPRESSION_CODEC, 1, 0);
    if (codec < 0 || IPC_LZ4 + codec > IPC_ZSTD)
        return weir_fail(error, "a batch has the unknown Arrow codec number %d", (int)codec);
    Walk walk = {batch,
                 body,
                 compression.position ? (IpcCompression)(IPC_LZ4 + codec) : IPC_UNCOMPRESSED,
                 flat_vector(header, BATCH_NODES, sizeof(IpcNode)),
                 flat_vector(header, BATCH_BUFFERS, sizeof(IpcExtent)),
                 flat_vector(header, BATCH_VARIADIC_COUNTS, sizeof(int64_t)),
                 .error = error};
    batch->buffers = g_new0(Buffer, walk.extents.count);
    batch->root.length = flat_integer(header, BATCH_LENGTH, 8, 0);
    if (!build_children(&walk, &batch->table->root, &batch->root))
        return false;
    if (header.flat->damaged || !header.position || batch->root.length < 0)
        return ipc_fail_metadata(error);
    return batch->divisible || batch->size <= batch->decoder->memory_limit ||
           spool_buffers(batch, error);
}

IpcBatch *decoder_open_batch(const Decoder *decoder, const IpcTable *table, FlatTable header,
                             const Body *body, const WeirSchema *columns, WeirError **error)
{
    g_autoptr(IpcBatch) batch = g_atomic_rc_box_new(IpcBatch);
    *batch = (IpcBatch){decoder,
                        table,
                        weir_schema_ref(columns),
                        .store = store_ref(body->store),
                        .divisible = true,
                        .memory = g_ptr_array_new_with_free_func(g_free),
                        .dictionaries = g_ptr_array_new_with_free_func(dictionary_unref)};
    return build_batch(batch, header, body, error) ? g_steal_pointer(&batch) : NULL;
}

int64_t ipc_batch_length(const IpcBatch *batch)
{
    return batch->root.length;
}

size_t ipc_batch_step(const IpcBatch *batch)
{
    int64_t row_size = batch->size / MAX(batch->root.length, 1) + 1;
    /* Each column costs a read or two, which a wide table must spread over enough rows. */
    int64_t fewest = MIN(FEWEST_STEP_ROWS, 4 * STEP_BYTES / row_size + 1);
    return (size_t)CLAMP(STEP_BYTES / row_size, fewest, MOST_STEP_ROWS);
}

bool ipc_batch_is_divisible(const IpcBatch *batch)
{
    return batch->divisible;
}

WeirBatch *ipc_batch_read(IpcBatch *batch, int64_t first, size_t count, WeirError **error)
{
    WeirArrowRows rows = {first, count, batch->columns, &batch->decoder->access};
    return weir_arrow_import_rows(batch->table->importer, &batch->root, &rows, error);
}

IpcBatch *ipc_batch_ref(IpcBatch *batch)
{
    return g_atomic_rc_box_acquire(batch);
}

static void clear_batch(void *self)
{
    IpcBatch *batch = self;
    for (size_t i = 0; i < batch->buffer_count; i++)
        g_free(batch->buffers[i].expanded);
    g_free(batch->buffers);
    weir_schema_unref(batch->columns);
    store_unref(batch->store);
    store_unref(batch->spool);
    g_ptr_array_unref(batch->memory);
    g_ptr_array_unref(batch->dictionaries);
}

void ipc_batch_unref(IpcBatch *batch)
{
    if (batch)
        g_atomic_rc_box_release_full(batch, clear_batch);
}
