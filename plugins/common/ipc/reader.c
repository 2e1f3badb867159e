/* Finds the messages: one after another in a stream, and through the footer in a file. */
#include "decoder.h"

#include <fcntl.h>
#include <string.h>

#define MAGIC_SIZE (sizeof IPC_FILE_MAGIC - 1)
#define MOST_METADATA ((int64_t)256 << 20)
/* One read of a small body costs less than a read for each of its buffers. */
#define SMALL_BODY ((int64_t)128 << 10)

struct IpcReader {
    Decoder decoder;
    Store *store; /* all the bytes; or NULL, and they come from `pipe` */
    WeirInput *pipe;
    int64_t position;
    bool ended;
    bool is_file;
    WeirBuffer footer_bytes;
    Flat footer;
    FlatVector blocks;
    size_t next_block;
};

typedef struct {
    Store *metadata_store;
    WeirBuffer scratch;
    Flat metadata;
    int type; /* 0 at the end of a stream */
    FlatTable header;
    Body body;
} Message;

static void message_clear(Message *message)
{
    store_unref(message->metadata_store);
    store_unref(message->body.store);
    weir_buffer_clear(&message->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)

static Store *take(IpcReader *reader, int64_t size, IpcExtent *extent, WeirError **error)
{
    *extent = (IpcExtent){0, size};
    if (!reader->store)
        return store_new_from(reader->decoder.context, reader->pipe, size,
                              reader->decoder.memory_limit, error);
    if (!store_holds(reader->store, reader->position, size, error))
        return NULL;
    extent->offset = reader->position;
    reader->position += size;
    return store_ref(reader->store);
}

static bool take_number(IpcReader *reader, int32_t *number, WeirError **error)
{
    IpcExtent extent;
    g_autoptr(Store) store = take(reader, sizeof *number, &extent, error);
    return store && store_read(store, extent.offset, number, sizeof *number, error);
}

static bool at_end(IpcReader *reader, bool *ended, WeirError **error)
{
    WeirText head = {0};
    if (!reader->store && !weir_input_peek(reader->pipe, 1, &head, error))
        return false;
    *ended = reader->store ? reader->position == reader->store->size : !head.size;
    return true;
}

static bool take_body(IpcReader *reader, Body *body, int64_t size, WeirError **error)
{
    body->store = take(reader, size, &body->extent, error);
    if (!body->store || body->store->memory || size > SMALL_BODY)
        return body->store;
    g_autoptr(Store) file = body->store;
    char *copy = g_malloc((size_t)size + 1);
    int64_t offset = body->extent.offset;
    body->store = store_new_over((WeirText){copy, (size_t)size});
    body->store->owned = copy;
    body->extent.offset = 0;
    return store_read(file, offset, copy, (size_t)size, error);
}

/* Before Arrow 0.15 the size came without the continuation mark. */
static bool read_message(IpcReader *reader, Message *message, WeirError **error)
{
    int32_t size;
    if (!take_number(reader, &size, error) ||
        (size == IPC_CONTINUATION && !take_number(reader, &size, error)))
        return false;
    if (!size)
        return true;
    if (size < 0 || size > MOST_METADATA)
        return weir_fail(error, "this is not Arrow data, or it is damaged: a message has no "
                                "plausible size");
    IpcExtent extent;
    message->metadata_store = take(reader, size, &extent, error);
    if (!message->metadata_store || !store_view(message->metadata_store, extent.offset, size,
                                                &message->scratch, &message->metadata.bytes, error))
        return false;
    FlatTable root = flat_root(&message->metadata);
    message->type = (int)flat_integer(root, MESSAGE_HEADER_TYPE, 1, 0);
    message->header = flat_table(root, MESSAGE_HEADER);
    message->body.version = (int)flat_integer(root, MESSAGE_VERSION, 2, 0);
    int64_t body_size = flat_integer(root, MESSAGE_BODY_SIZE, 8, 0);
    if (message->metadata.damaged || !message->type || body_size < 0)
        return ipc_fail_metadata(error);
    if (message->body.version < IPC_V4 || message->body.version > IPC_V5)
        return weir_fail(error, "Arrow metadata version %d cannot be read, only 4 and 5",
                         message->body.version + 1);
    return take_body(reader, &message->body, body_size, error);
}

static bool read_block(IpcReader *reader, FlatVector blocks, size_t index, int type,
                       Message *message, WeirError **error)
{
    IpcBlock block;
    flat_item(blocks, index, &block, sizeof block);
    reader->position = block.offset;
    return read_message(reader, message, error) &&
           (message->type == type || ipc_fail_metadata(error));
}

static bool open_file(IpcReader *reader, WeirError **error)
{
    struct __attribute__((packed)) {
        int32_t footer_size;
        char magic[MAGIC_SIZE];
    } tail;
    int64_t end = reader->store->size - (int64_t)sizeof tail;
    if (!store_read(reader->store, end, &tail, sizeof tail, error))
        return false;
    if (memcmp(tail.magic, IPC_FILE_MAGIC, MAGIC_SIZE) != 0)
        return weir_fail(error, "the Arrow file is cut short: it has no footer");
    if (!store_view(reader->store, end - tail.footer_size, tail.footer_size, &reader->footer_bytes,
                    &reader->footer.bytes, error))
        return false;
    FlatTable footer = flat_root(&reader->footer);
    FlatVector dictionaries = flat_vector(footer, FOOTER_DICTIONARIES, sizeof(IpcBlock));
    reader->blocks = flat_vector(footer, FOOTER_BATCHES, sizeof(IpcBlock));
    if (!decoder_take_schema(&reader->decoder, flat_table(footer, FOOTER_SCHEMA), error))
        return false;
    for (size_t i = 0; i < dictionaries.count; i++) {
        g_auto(Message) message = {0};
        if (!read_block(reader, dictionaries, i, HEADER_DICTIONARY, &message, error) ||
            !decoder_take_dictionary(&reader->decoder, message.header, &message.body, error))
            return false;
    }
    return true;
}

int ipc_probe_stream(WeirText head)
{
    int32_t start[2];
    if (head.size < sizeof start)
        return 0;
    memcpy(start, head.data, sizeof start);
    size_t prefix = start[0] == IPC_CONTINUATION ? sizeof start : sizeof *start;
    Flat metadata = {{head.data + prefix, head.size - prefix}};
    FlatTable root = flat_root(&metadata);
    int64_t version = flat_integer(root, MESSAGE_VERSION, 2, 0);
    bool schema = flat_integer(root, MESSAGE_HEADER_TYPE, 1, 0) == HEADER_SCHEMA;
    return schema && version >= IPC_V4 && version <= IPC_V5 && !metadata.damaged ? 90 : 0;
}

static bool open_reader(IpcReader *reader, WeirText head, WeirError **error)
{
    if (!head.size)
        return weir_fail(error, "the input is empty, and Arrow data has at least a schema");
    if (head.size >= 4 && memcmp(head.data, "FEA1", 4) == 0)
        return weir_fail(error, "this is a Feather version 1 file; only version 2 can be read");
    /* A stream starts with a multiple of 4, which this letter is not; a pipe may pause after it. */
    reader->is_file = head.data[0] == IPC_FILE_MAGIC[0];
    if (reader->is_file && !reader->store)
        reader->store = store_new_from(reader->decoder.context, reader->pipe, -1, 0, error);
    if (reader->is_file)
        return reader->store && open_file(reader, error);
    g_auto(Message) message = {0};
    if (!read_message(reader, &message, error))
        return false;
    return message.type == HEADER_SCHEMA
               ? decoder_take_schema(&reader->decoder, message.header, error)
               : weir_fail(error, "the Arrow stream does not start with a schema");
}

IpcReader *ipc_reader_new(WeirContext *context, WeirInput *input, WeirError **error)
{
    g_autoptr(IpcReader) reader = g_new0(IpcReader, 1);
    decoder_init(&reader->decoder, context);
    reader->pipe = input;
    const WeirInputInfo *info = weir_input_info(input);
    int descriptor =
        info->local_path && info->size >= 0 ? open(info->local_path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0)
        reader->store = store_new_file(descriptor, info->size);
    WeirText head;
    return weir_input_peek(input, MAGIC_SIZE, &head, error) && open_reader(reader, head, error)
               ? g_steal_pointer(&reader)
               : NULL;
}

const WeirSchema *ipc_reader_schema(const IpcReader *reader)
{
    return weir_arrow_importer_schema(reader->decoder.table.importer);
}

/* Passes dictionaries to the decoder, and stops at a batch or the end. */
static bool read_to_batch(IpcReader *reader, Message *message, WeirError **error)
{
    while (true) {
        if (!at_end(reader, &reader->ended, error))
            return false;
        if (reader->ended) {
            weir_warn(reader->decoder.context,
                      "the Arrow stream stops without an end mark, so it may have been cut short");
            return true;
        }
        if (!read_message(reader, message, error))
            return false;
        if (!message->type)
            return at_end(reader, &reader->ended, error) &&
                   (reader->ended || weir_fail(error, "more data follows the Arrow stream's end"));
        if (message->type != HEADER_DICTIONARY)
            return message->type == HEADER_BATCH ||
                   weir_fail(error, "the Arrow stream holds a second schema, or a tensor");
        if (!decoder_take_dictionary(&reader->decoder, message->header, &message->body, error))
            return false;
        message_clear(message);
        *message = (Message){0};
    }
}

bool ipc_reader_next(IpcReader *reader, const WeirSchema *columns, IpcBatch **batch,
                     WeirError **error)
{
    *batch = NULL;
    if (reader->is_file ? reader->next_block == reader->blocks.count : reader->ended)
        return true;
    g_auto(Message) message = {0};
    if (reader->is_file ? !read_block(reader, reader->blocks, reader->next_block++, HEADER_BATCH,
                                      &message, error)
                        : !read_to_batch(reader, &message, error))
        return false;
    if (reader->ended)
        return true;
    *batch = decoder_open_batch(&reader->decoder, &reader->decoder.table, message.header,
                                &message.body, columns, error);
    return *batch;
}

void ipc_reader_free(IpcReader *reader)
{
    if (!reader)
        return;
    decoder_clear(&reader->decoder);
    store_unref(reader->store);
    weir_buffer_clear(&reader->footer_bytes);
    g_free(reader);
}
