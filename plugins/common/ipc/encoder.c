/* Writes messages from what the core's Arrow export gives, and so only the types that it uses. */
#include "blocks/blocks.h"
#include "flat.h"
#include "format.h"
#include "ipc.h"

#include <stdlib.h>
#include <string.h>
#include <weir/arrow.h>

#define PREFIX_SIZE 8

typedef struct {
    IpcType type;
    FlatSlot slots[3];
    size_t value_bits; /* of buffer 1, where it holds no offsets */
} Described;

static int64_t index_of(const char *letters, char letter)
{
    return strchr(letters, letter) - letters;
}

static Described describe_temporal(const char *format)
{
    if (format[1] == 'd')
        return (Described){TYPE_DATE, {{2, 0}}, 32};
    int64_t unit = index_of(IPC_UNIT_LETTERS, format[2]);
    if (format[1] == 't')
        return (Described){TYPE_TIME, {{2, unit}, {4, unit < 2 ? 32 : 64}}, unit < 2 ? 32 : 64};
    if (format[1] == 'D')
        return (Described){TYPE_DURATION, {{2, unit}}, 64};
    return (Described){TYPE_TIMESTAMP, {{2, unit}, {format[4] ? FLAT_REFERENCE : 0}}, 64};
}

static Described describe(const char *format)
{
    char *rest;
    int64_t number;
    switch (format[0]) {
    case 'b':
        return (Described){TYPE_BOOL, .value_bits = 1};
    case 'u':
        return (Described){TYPE_UTF8};
    case 'z':
        return (Described){TYPE_BINARY};
    case 'f':
    case 'g':
        number = index_of(IPC_FLOAT_LETTERS, format[0]);
        return (Described){TYPE_FLOAT, {{2, number}}, (size_t)16 << number};
    case 'w':
        number = strtol(format + 2, NULL, 10);
        return (Described){TYPE_FIXED_BINARY, {{4, number}}, (size_t)number * 8};
    case 'd':
        number = strtol(format + 2, &rest, 10);
        return (Described){
            TYPE_DECIMAL, {{4, number}, {4, strtol(rest + 1, NULL, 10)}, {4, 128}}, 128};
    case 't':
        return describe_temporal(format);
    case '+':
        return (Described){format[1] == 'l'   ? TYPE_LIST
                           : format[1] == 'm' ? TYPE_MAP
                                              : TYPE_STRUCT};
    default:
        number = index_of(IPC_INTEGER_LETTERS, format[0]);
        return (Described){
            TYPE_INT, {{4, 8 << number / 2}, {1, number % 2}}, (size_t)8 << number / 2};
    }
}

static WeirText text_of(const char *string)
{
    return (WeirText){string, strlen(string)};
}

static void put_metadata(WeirBuffer *out, size_t reference, const char *metadata)
{
    int32_t count;
    memcpy(&count, metadata, sizeof count);
    metadata += sizeof count;
    size_t first = flat_put_vector(out, reference, NULL, (size_t)count, FLAT_REFERENCE);
    for (size_t i = 0; i < (size_t)count; i++) {
        FlatSlot pair[] = {[PAIR_KEY] = {FLAT_REFERENCE}, [PAIR_VALUE] = {FLAT_REFERENCE}};
        flat_put_table(out, first + i * FLAT_REFERENCE, pair, G_N_ELEMENTS(pair));
        for (size_t part = 0; part < G_N_ELEMENTS(pair); part++) {
            int32_t size;
            memcpy(&size, metadata, sizeof size);
            flat_put_string(out, pair[part].position,
                            (WeirText){metadata + sizeof size, (size_t)size});
            metadata += sizeof size + (size_t)size;
        }
    }
}

static void put_fields(WeirBuffer *out, size_t reference, const struct ArrowSchema *parent)
{
    size_t first =
        flat_put_vector(out, reference, NULL, (size_t)parent->n_children, FLAT_REFERENCE);
    for (size_t i = 0; i < (size_t)parent->n_children; i++) {
        const struct ArrowSchema *field = parent->children[i];
        Described type = describe(field->format);
        FlatSlot slots[] = {
            [FIELD_NAME] = {FLAT_REFERENCE},
            [FIELD_NULLABLE] = {1, (field->flags & ARROW_FLAG_NULLABLE) != 0},
            [FIELD_TYPE_TYPE] = {1, type.type},
            [FIELD_TYPE] = {FLAT_REFERENCE},
            [FIELD_CHILDREN] = {FLAT_REFERENCE},
            [FIELD_METADATA] = {field->metadata ? FLAT_REFERENCE : 0},
        };
        flat_put_table(out, first + i * FLAT_REFERENCE, slots, G_N_ELEMENTS(slots));
        flat_put_string(out, slots[FIELD_NAME].position, text_of(field->name));
        flat_put_table(out, slots[FIELD_TYPE].position, type.slots, G_N_ELEMENTS(type.slots));
        if (type.type == TYPE_TIMESTAMP && type.slots[1].width)
            flat_put_string(out, type.slots[1].position, text_of(strchr(field->format, ':') + 1));
        put_fields(out, slots[FIELD_CHILDREN].position, field);
        if (field->metadata)
            put_metadata(out, slots[FIELD_METADATA].position, field->metadata);
    }
}

static void put_schema(WeirBuffer *out, size_t reference, const WeirSchema *schema)
{
    struct ArrowSchema exported;
    weir_arrow_export_schema(schema, &exported);
    FlatSlot slots[] = {[SCHEMA_FIELDS] = {FLAT_REFERENCE}};
    flat_put_table(out, reference, slots, G_N_ELEMENTS(slots));
    put_fields(out, slots[SCHEMA_FIELDS].position, &exported);
    exported.release(&exported);
}

typedef struct {
    size_t start;
    size_t header;    /* the open reference */
    size_t body_size; /* where it goes */
} OpenMessage;

/* The end of a stream is a prefix that announces no bytes. */
void ipc_append_end(WeirBuffer *out)
{
    weir_buffer_append(out, (int32_t[]){IPC_CONTINUATION, 0}, PREFIX_SIZE);
}

static OpenMessage begin_message(WeirBuffer *out, int type)
{
    size_t start = out->size;
    ipc_append_end(out);
    FlatSlot slots[] = {[MESSAGE_VERSION] = {2, IPC_V5},
                        [MESSAGE_HEADER_TYPE] = {1, type},
                        [MESSAGE_HEADER] = {FLAT_REFERENCE},
                        [MESSAGE_BODY_SIZE] = {8}};
    flat_put_table(out, flat_begin(out), slots, G_N_ELEMENTS(slots));
    return (OpenMessage){start, slots[MESSAGE_HEADER].position, slots[MESSAGE_BODY_SIZE].position};
}

static void end_metadata(WeirBuffer *out, OpenMessage message)
{
    flat_align(out, IPC_ALIGNMENT);
    int32_t size = (int32_t)(out->size - message.start - PREFIX_SIZE);
    memcpy(out->data + message.start + sizeof size, &size, sizeof size);
}

void ipc_append_schema(WeirBuffer *out, const WeirSchema *schema)
{
    OpenMessage message = begin_message(out, HEADER_SCHEMA);
    put_schema(out, message.header, schema);
    end_metadata(out, message);
}

static void add_buffer(GArray *buffers, const void *data, size_t size)
{
    WeirText buffer = {data, data ? size : 0};
    g_array_append_val(buffers, buffer);
}

static void list_children(const struct ArrowSchema *schema, const struct ArrowArray *parent,
                          GArray *nodes, GArray *buffers)
{
    for (int64_t i = 0; i < parent->n_children; i++) {
        const struct ArrowArray *array = parent->children[i];
        IpcNode node = {array->length, array->null_count};
        g_array_append_val(nodes, node);
        size_t length = (size_t)array->length;
        size_t bits = describe(schema->children[i]->format).value_bits;
        add_buffer(buffers, array->buffers[0], (length + 7) / 8);
        if (array->n_buffers > 1)
            add_buffer(buffers, array->buffers[1],
                       bits ? (length * bits + 7) / 8 : (length + 1) * sizeof(int32_t));
        if (array->n_buffers > 2)
            add_buffer(buffers, array->buffers[2],
                       (size_t)((const int32_t *)array->buffers[1])[length]);
        list_children(schema->children[i], array, nodes, buffers);
    }
}

static bool put_buffer(WeirBuffer *out, WeirText buffer, IpcCompression compression,
                       WeirError **error)
{
    if (compression == IPC_UNCOMPRESSED || !buffer.size) {
        weir_buffer_append(out, buffer.data, buffer.size);
        return true;
    }
    weir_buffer_append(out, &(int64_t){(int64_t)buffer.size}, sizeof(int64_t));
    return block_compress(compression == IPC_LZ4 ? &block_lz4_frame : &block_zstd, buffer, out,
                          error);
}

/* The extents are known only once the body is written, so they are filled in afterwards. */
static bool put_batch(WeirBuffer *out, int64_t length, GArray *nodes, GArray *buffers,
                      IpcCompression compression, IpcBlock *block, WeirError **error)
{
    OpenMessage message = begin_message(out, HEADER_BATCH);
    FlatSlot slots[] = {[BATCH_LENGTH] = {8, length},
                        [BATCH_NODES] = {FLAT_REFERENCE},
                        [BATCH_BUFFERS] = {FLAT_REFERENCE},
                        [BATCH_COMPRESSION] = {compression ? FLAT_REFERENCE : 0}};
    flat_put_table(out, message.header, slots, G_N_ELEMENTS(slots));
    flat_put_vector(out, slots[BATCH_NODES].position, nodes->data, nodes->len, sizeof(IpcNode));
    size_t extents =
        flat_put_vector(out, slots[BATCH_BUFFERS].position, NULL, buffers->len, sizeof(IpcExtent));
    if (compression)
        flat_put_table(out, slots[BATCH_COMPRESSION].position,
                       &(FlatSlot){1, compression - IPC_LZ4}, 1);
    end_metadata(out, message);

    size_t body = out->size;
    size_t total = 0;
    for (size_t i = 0; i < buffers->len; i++)
        total += g_array_index(buffers, WeirText, i).size + IPC_ALIGNMENT;
    weir_buffer_reserve(out, total);
    for (size_t i = 0; i < buffers->len; i++) {
        size_t start = out->size;
        if (!put_buffer(out, g_array_index(buffers, WeirText, i), compression, error))
            return false;
        IpcExtent extent = {(int64_t)(start - body), (int64_t)(out->size - start)};
        memcpy(out->data + extents + i * sizeof extent, &extent, sizeof extent);
        flat_align(out, IPC_ALIGNMENT);
    }
    *block = (IpcBlock){(int64_t)message.start, (int32_t)(body - message.start),
                        .body_size = (int64_t)(out->size - body)};
    memcpy(out->data + message.body_size, &block->body_size, sizeof block->body_size);
    return true;
}

bool ipc_append_batch(WeirBuffer *out, const WeirBatch *batch, IpcCompression compression,
                      IpcBlock *block, WeirError **error)
{
    struct ArrowArray array;
    if (!weir_arrow_export_batch(batch, &array, error))
        return false;
    struct ArrowSchema schema;
    weir_arrow_export_schema(batch->schema, &schema);
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(IpcNode));
    g_autoptr(GArray) buffers = g_array_new(FALSE, FALSE, sizeof(WeirText));
    list_children(&schema, &array, nodes, buffers);
    bool written = put_batch(out, array.length, nodes, buffers, compression, block, error);
    schema.release(&schema);
    array.release(&array);
    return written;
}

void ipc_append_footer(WeirBuffer *out, const WeirSchema *schema, const IpcBlock *blocks,
                       size_t count)
{
    size_t start = flat_begin(out);
    FlatSlot slots[] = {[FOOTER_VERSION] = {2, IPC_V5},
                        [FOOTER_SCHEMA] = {FLAT_REFERENCE},
                        [FOOTER_DICTIONARIES] = {FLAT_REFERENCE},
                        [FOOTER_BATCHES] = {FLAT_REFERENCE}};
    flat_put_table(out, start, slots, G_N_ELEMENTS(slots));
    put_schema(out, slots[FOOTER_SCHEMA].position, schema);
    flat_put_vector(out, slots[FOOTER_DICTIONARIES].position, NULL, 0, sizeof *blocks);
    flat_put_vector(out, slots[FOOTER_BATCHES].position, blocks, count, sizeof *blocks);
    weir_buffer_append(out, &(int32_t){(int32_t)(out->size - start)}, sizeof(int32_t));
    weir_buffer_append_string(out, IPC_FILE_MAGIC);
}
