/* The container is read in order, a few blocks to a split; splits are decompressed and decoded in
 * parallel. */
#include "container.h"

#include <weir/foreign.h>

#define SPLIT_BYTES ((size_t)192 << 10)
#define BATCH_VALUES ((size_t)48 << 10)
#define FEWEST_BATCH_ROWS 64

typedef struct {
    AvroContainer container;
    WeirSchema *wanted;
} Reader;

typedef struct {
    WeirBuffer stored; /* the blocks, end to end */
    GArray *blocks;
    size_t next_block;
    size_t next_offset;
    int64_t next_row;
    int64_t rows_left;
    int64_t block_rows_left;
    WeirBuffer expanded;
    AvroDecoder decoder;
} Split;

static void close_reader(void *self)
{
    Reader *reader = self;
    avro_container_clear(&reader->container);
    weir_schema_unref(reader->wanted);
    g_free(reader);
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    Reader *reader = g_new0(Reader, 1);
    if (!avro_container_open(&reader->container, request->input, error)) {
        close_reader(reader);
        return NULL;
    }
    reader->wanted = weir_schema_ref(reader->container.types->schema);
    return reader;
}

static const WeirSchema *schema(void *self)
{
    return ((Reader *)self)->container.types->schema;
}

static void hint(void *self, const WeirHints *hints)
{
    Reader *reader = self;
    weir_schema_unref(reader->wanted);
    reader->wanted = weir_hints_select(hints, reader->container.types->schema);
}

static void free_split(void *self G_GNUC_UNUSED, void *data)
{
    Split *split = data;
    weir_buffer_clear(&split->stored);
    weir_buffer_clear(&split->expanded);
    g_array_unref(split->blocks);
    avro_decoder_clear(&split->decoder);
    g_free(split);
}

static WeirStep next_split(void *self, void **next, WeirError **error)
{
    Reader *reader = self;
    Split *split = g_new0(Split, 1);
    split->blocks = g_array_new(FALSE, FALSE, sizeof(AvroBlock));
    split->next_row = reader->container.rows + 1;
    WeirStep step = WEIR_MORE;
    for (AvroBlock block; split->stored.size + split->blocks->len * sizeof block < SPLIT_BYTES;) {
        step = avro_container_next(&reader->container, &split->stored, &block, error);
        if (step != WEIR_MORE)
            break;
        g_array_append_val(split->blocks, block);
        split->rows_left += block.rows;
    }
    if (step != WEIR_FAILED && split->blocks->len) {
        *next = split;
        return WEIR_MORE;
    }
    free_split(self, split);
    return step;
}

static bool open_block(Split *split, WeirError **error)
{
    AvroBlock block = g_array_index(split->blocks, AvroBlock, split->next_block++);
    WeirText bytes = {split->stored.data + split->next_offset, block.size};
    split->next_offset += block.size;
    split->block_rows_left = block.rows;
    if (block.codec != AVRO_UNCOMPRESSED && bytes.size) {
        split->expanded.size = 0;
        if (!avro_decompress(block.codec, bytes, &split->expanded, error))
            return false;
        bytes = (WeirText){split->expanded.data, split->expanded.size};
    }
    split->decoder.bytes = cursor_over(bytes.data, bytes.size);
    return true;
}

static bool fill_batch(const Reader *reader, Split *split, WeirBatch *batch, size_t capacity,
                       WeirError **error)
{
    const WeirSchema *all = reader->container.types->schema;
    g_autofree WeirColumn **columns = g_new0(WeirColumn *, all->count + 1);
    for (size_t i = 0; i < batch->schema->count; i++)
        columns[weir_schema_find(all, batch->schema->fields[i].name)] = batch->columns[i];
    AvroDecoder *decoder = &split->decoder;
    decoder->full = false;
    while (split->block_rows_left ? batch->length < capacity && !decoder->full
                                  : split->next_block < split->blocks->len) {
        if (!split->block_rows_left && !open_block(split, error))
            return false;
        size_t rows =
            avro_decode_rows(decoder, reader->container.types, columns, batch->length,
                             MIN(capacity - batch->length, (size_t)split->block_rows_left));
        batch->length += rows;
        split->block_rows_left -= (int64_t)rows;
        if (decoder->fault)
            return weir_fail(error, "row %" G_GINT64_FORMAT ", column \"%s\": %s",
                             batch->first_row + (int64_t)batch->length,
                             all->fields[decoder->fault_column].name, decoder->fault);
        if (!split->block_rows_left && cursor_left(&decoder->bytes))
            return avro_fail_damaged(error, "a block is longer than its rows");
    }
    return true;
}

static WeirStep read_split(void *self, void *data, WeirBatch **next, WeirError **error)
{
    const Reader *reader = self;
    Split *split = data;
    size_t capacity = MAX(BATCH_VALUES / MAX(reader->wanted->count, 4), FEWEST_BATCH_ROWS);
    capacity = MIN(capacity, (size_t)split->rows_left);
    g_autoptr(WeirBatch) batch = weir_batch_new_empty(reader->wanted, capacity);
    batch->first_row = split->next_row;
    if (!fill_batch(reader, split, batch, capacity, error))
        return WEIR_FAILED;
    bool broken_text = false;
    for (size_t i = 0; i < batch->schema->count; i++) {
        WeirColumn *column = batch->columns[i];
        column->length = batch->length;
        if (column->type == WEIR_TEXT || column->type == WEIR_JSON)
            broken_text |= !weir_column_is_utf8(column);
    }
    split->next_row += (int64_t)batch->length;
    split->rows_left -= (int64_t)batch->length;
    if (broken_text)
        weir_batch_mend_text(&batch);
    *next = g_steal_pointer(&batch);
    return split->rows_left ? WEIR_MORE : WEIR_DONE;
}

const WeirSourceClass avro_reader = {
    .size = sizeof avro_reader,
    .open = open_reader,
    .schema = schema,
    .hint = hint,
    .next_split = next_split,
    .read = read_split,
    .free_split = free_split,
    .close = close_reader,
};
