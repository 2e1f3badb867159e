/* The container is read in order, a few blocks to a split; splits are decompressed and decoded in
 * parallel. */
#include "types.h"

#include <string.h>
#include <weir/foreign.h>

#define SPLIT_BYTES ((size_t)256 << 10)
#define READ_STEP ((size_t)1 << 20)
#define MOST_BLOCK_BYTES ((int64_t)2000 << 20)
#define BATCH_VALUES ((size_t)48 << 10)
#define FEWEST_BATCH_ROWS 64

typedef struct {
    WeirInput *input;
    AvroSchema *types;
    WeirSchema *wanted;
    AvroCodec codec;
    char sync[AVRO_SYNC_SIZE];
    int64_t rows; /* in earlier splits */
    /* The stored bytes and the rows left of an uncompressed block that is too large for a split. */
    int64_t large_bytes;
    int64_t large_rows;
    WeirBuffer carried; /* the start of its next row */
} Reader;

typedef struct {
    int64_t rows;
    size_t size;
} Block;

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

static bool fail_cut_short(WeirError **error)
{
    return weir_fail(error, "the Avro file is cut short");
}

static bool fail_damaged(WeirError **error, const char *fault)
{
    return weir_fail(error, "the Avro file is damaged: %s", fault);
}

/* Memory grows with what is there, and not with what the file claims. */
static bool read_exactly(Reader *reader, int64_t size, WeirBuffer *out, WeirError **error)
{
    if (size < 0 || size > MOST_BLOCK_BYTES)
        return fail_damaged(error, "a size is negative or too large");
    weir_buffer_reserve(out, 0);
    for (size_t left = (size_t)size; left;) {
        size_t step = MIN(left, READ_STEP);
        ptrdiff_t got = weir_input_read(reader->input, weir_buffer_reserve(out, step), step, error);
        if (got < (ptrdiff_t)step)
            return got >= 0 && fail_cut_short(error);
        out->size += step;
        left -= step;
    }
    return true;
}

static bool read_number(Reader *reader, int64_t *number, WeirError **error)
{
    uint8_t bytes[VARINT_MAX_SIZE];
    size_t size = 0;
    do {
        ptrdiff_t got = weir_input_read(reader->input, &bytes[size], 1, error);
        if (got < 1)
            return got == 0 && fail_cut_short(error);
    } while (bytes[size++] & 0x80 && size < sizeof bytes);
    ByteCursor cursor = cursor_over(bytes, size);
    return varint_read_signed(&cursor, number) || fail_damaged(error, "a number is too long");
}

static bool read_string(Reader *reader, WeirBuffer *out, WeirError **error)
{
    int64_t size = 0;
    out->size = 0;
    return read_number(reader, &size, error) && read_exactly(reader, size, out, error);
}

static bool choose_codec(Reader *reader, const char *name, WeirError **error)
{
    for (reader->codec = 0; reader->codec < AVRO_CODEC_COUNT; reader->codec++) {
        if (strcmp(name, avro_codec_name(reader->codec)) == 0)
            return true;
    }
    g_autofree char *shown = g_strescape(name, NULL);
    return weir_fail(error, "the Avro codec \"%.40s\" is unknown", shown);
}

static bool read_property(Reader *reader, WeirError **error)
{
    g_auto(WeirBuffer) key = {0};
    g_auto(WeirBuffer) value = {0};
    if (!read_string(reader, &key, error) || !read_string(reader, &value, error))
        return false;
    if (strcmp(weir_buffer_string(&key), AVRO_CODEC_KEY) == 0)
        return choose_codec(reader, weir_buffer_string(&value), error);
    if (strcmp(key.data, AVRO_SCHEMA_KEY) != 0)
        return true;
    avro_schema_free(reader->types);
    reader->types = avro_schema_parse((WeirText){value.data, value.size}, error);
    return reader->types;
}

static bool read_sync(Reader *reader, char *sync, WeirError **error)
{
    ptrdiff_t got = weir_input_read(reader->input, sync, AVRO_SYNC_SIZE, error);
    return got == AVRO_SYNC_SIZE || (got >= 0 && fail_cut_short(error));
}

static bool read_header(Reader *reader, WeirError **error)
{
    char magic[sizeof AVRO_MAGIC] = {0};
    if (weir_input_read(reader->input, magic, strlen(AVRO_MAGIC), error) < 0)
        return false;
    if (strcmp(magic, AVRO_MAGIC) != 0)
        return weir_fail(error, "this is not an Avro container file: it does not start with Obj");
    for (int64_t count = 1; count;) {
        int64_t size;
        if (!read_number(reader, &count, error) ||
            (count < 0 && !read_number(reader, &size, error)))
            return false;
        for (int64_t i = 0; i != count; i += count < 0 ? -1 : 1) {
            if (!read_property(reader, error))
                return false;
        }
    }
    return reader->types ? read_sync(reader, reader->sync, error)
                         : fail_damaged(error, "it has no schema");
}

static void close_reader(void *self)
{
    Reader *reader = self;
    avro_schema_free(reader->types);
    weir_schema_unref(reader->wanted);
    weir_buffer_clear(&reader->carried);
    g_free(reader);
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    Reader *reader = g_new0(Reader, 1);
    reader->input = request->input;
    if (!read_header(reader, error)) {
        close_reader(reader);
        return NULL;
    }
    reader->wanted = weir_schema_ref(reader->types->schema);
    return reader;
}

static const WeirSchema *schema(void *self)
{
    return ((Reader *)self)->types->schema;
}

static void hint(void *self, const WeirHints *hints)
{
    Reader *reader = self;
    weir_schema_unref(reader->wanted);
    reader->wanted = weir_hints_select(hints, reader->types->schema);
}

static void add_block(Reader *reader, Split *split, Block block)
{
    g_array_append_val(split->blocks, block);
    split->rows_left += block.rows;
    reader->rows += block.rows;
}

static bool end_block(Reader *reader, WeirError **error)
{
    char sync[AVRO_SYNC_SIZE];
    return read_sync(reader, sync, error) &&
           (memcmp(sync, reader->sync, sizeof sync) == 0 ||
            fail_damaged(error, "a block does not end with the file's marker"));
}

/* Takes the whole rows among the next bytes of a large block, found by passing over them. */
static bool read_part(Reader *reader, Split *split, WeirError **error)
{
    WeirBuffer *bytes = &reader->carried;
    int64_t size = MIN(reader->large_bytes, (int64_t)MAX(SPLIT_BYTES, bytes->size));
    if (!read_exactly(reader, size, bytes, error))
        return false;
    reader->large_bytes -= size;
    Block block = {reader->large_rows, bytes->size};
    if (reader->large_bytes) {
        const char *fault = avro_measure_rows(reader->types, (WeirText){bytes->data, bytes->size},
                                              &block.rows, &block.size);
        if (fault || block.rows == reader->large_rows || bytes->size > MOST_BLOCK_BYTES)
            return fail_damaged(error, fault ? fault : "a block is longer than its rows");
    }
    weir_buffer_append(&split->stored, bytes->data, block.size);
    memmove(bytes->data, bytes->data + block.size, bytes->size - block.size);
    bytes->size -= block.size;
    reader->large_rows -= block.rows;
    add_block(reader, split, block);
    return reader->large_bytes || end_block(reader, error);
}

static bool read_block(Reader *reader, Split *split, WeirError **error)
{
    int64_t rows = 0;
    int64_t size = 0;
    if (!read_number(reader, &rows, error) || !read_number(reader, &size, error))
        return false;
    if (rows < 0 || rows > INT64_MAX - 1 - reader->rows)
        return fail_damaged(error, "a block's count of rows is out of range");
    if (reader->codec == AVRO_UNCOMPRESSED && size > (int64_t)(8 * SPLIT_BYTES)) {
        reader->large_bytes = size;
        reader->large_rows = rows;
        return true;
    }
    if (!read_exactly(reader, size, &split->stored, error))
        return false;
    add_block(reader, split, (Block){rows, (size_t)size});
    return end_block(reader, error);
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

static bool fill_split(Reader *reader, Split *split, WeirError **error)
{
    size_t target = reader->codec == AVRO_UNCOMPRESSED ? SPLIT_BYTES : SPLIT_BYTES / 2;
    while (split->stored.size + split->blocks->len * sizeof(Block) < target) {
        WeirText ahead = {0};
        if (!reader->large_bytes && !weir_input_peek(reader->input, 1, &ahead, error))
            return false;
        if (!reader->large_bytes && !ahead.size)
            return true;
        if (!(reader->large_bytes ? read_part : read_block)(reader, split, error))
            return false;
    }
    return true;
}

static WeirStep next_split(void *self, void **next, WeirError **error)
{
    Reader *reader = self;
    Split *split = g_new0(Split, 1);
    split->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    split->next_row = reader->rows + 1;
    bool filled = fill_split(reader, split, error);
    if (filled && split->blocks->len) {
        *next = split;
        return WEIR_MORE;
    }
    free_split(self, split);
    return filled ? WEIR_DONE : WEIR_FAILED;
}

static bool open_block(const Reader *reader, Split *split, WeirError **error)
{
    Block block = g_array_index(split->blocks, Block, split->next_block++);
    WeirText bytes = {split->stored.data + split->next_offset, block.size};
    split->next_offset += block.size;
    split->block_rows_left = block.rows;
    if (reader->codec != AVRO_UNCOMPRESSED && bytes.size) {
        split->expanded.size = 0;
        if (!avro_decompress(reader->codec, bytes, &split->expanded, error))
            return false;
        bytes = (WeirText){split->expanded.data, split->expanded.size};
    }
    split->decoder.bytes = cursor_over(bytes.data, bytes.size);
    return true;
}

static bool fill_batch(const Reader *reader, Split *split, WeirBatch *batch, size_t capacity,
                       WeirError **error)
{
    const WeirSchema *all = reader->types->schema;
    g_autofree WeirColumn **columns = g_new0(WeirColumn *, all->count + 1);
    for (size_t i = 0; i < batch->schema->count; i++)
        columns[weir_schema_find(all, batch->schema->fields[i].name)] = batch->columns[i];
    AvroDecoder *decoder = &split->decoder;
    decoder->full = false;
    while (split->block_rows_left ? batch->length < capacity && !decoder->full
                                  : split->next_block < split->blocks->len) {
        if (!split->block_rows_left && !open_block(reader, split, error))
            return false;
        size_t rows =
            avro_decode_rows(decoder, reader->types, columns, batch->length,
                             MIN(capacity - batch->length, (size_t)split->block_rows_left));
        batch->length += rows;
        split->block_rows_left -= (int64_t)rows;
        if (decoder->fault)
            return weir_fail(error, "row %" G_GINT64_FORMAT ", column \"%s\": %s",
                             batch->first_row + (int64_t)batch->length,
                             all->fields[decoder->fault_column].name, decoder->fault);
        if (!split->block_rows_left && cursor_left(&decoder->bytes))
            return fail_damaged(error, "a block is longer than its rows");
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
