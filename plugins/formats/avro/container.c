#include "container.h"

#include <string.h>

#define PART_BYTES ((size_t)256 << 10)
#define LARGE_BYTES ((int64_t)2 << 20)
/* So many rows are large once decompressed, however small they are stored. */
#define LARGE_ROWS ((int64_t)128 << 10)
#define READ_STEP ((size_t)1 << 20)
#define MOST_BLOCK_BYTES ((int64_t)2000 << 20)

static bool fail_cut_short(WeirError **error)
{
    return weir_fail(error, "the Avro file is cut short");
}

/* Memory grows with what is there, and not with what the file claims. */
static bool read_exactly(AvroContainer *container, int64_t size, WeirBuffer *out, WeirError **error)
{
    if (size < 0 || size > MOST_BLOCK_BYTES)
        return avro_fail_damaged(error, "a size is negative or too large");
    weir_buffer_reserve(out, 0);
    for (size_t left = (size_t)size; left;) {
        size_t step = MIN(left, READ_STEP);
        ptrdiff_t got =
            weir_input_read(container->input, weir_buffer_reserve(out, step), step, error);
        if (got < (ptrdiff_t)step)
            return got >= 0 && fail_cut_short(error);
        out->size += step;
        left -= step;
    }
    return true;
}

static bool read_number(AvroContainer *container, int64_t *number, WeirError **error)
{
    uint8_t bytes[VARINT_MAX_SIZE];
    size_t size = 0;
    do {
        ptrdiff_t got = weir_input_read(container->input, &bytes[size], 1, error);
        if (got < 1)
            return got == 0 && fail_cut_short(error);
    } while (bytes[size++] & 0x80 && size < sizeof bytes);
    ByteCursor cursor = cursor_over(bytes, size);
    return varint_read_signed(&cursor, number) || avro_fail_damaged(error, "a number is too long");
}

static bool read_string(AvroContainer *container, WeirBuffer *out, WeirError **error)
{
    int64_t size = 0;
    out->size = 0;
    return read_number(container, &size, error) && read_exactly(container, size, out, error);
}

static bool choose_codec(AvroContainer *container, const char *name, WeirError **error)
{
    for (container->codec = 0; container->codec < AVRO_CODEC_COUNT; container->codec++) {
        if (strcmp(name, avro_codec_name(container->codec)) == 0)
            return true;
    }
    g_autofree char *shown = g_strescape(name, NULL);
    return weir_fail(error, "the Avro codec \"%.40s\" is unknown", shown);
}

static bool read_property(AvroContainer *container, WeirError **error)
{
    g_auto(WeirBuffer) key = {0};
    g_auto(WeirBuffer) value = {0};
    if (!read_string(container, &key, error) || !read_string(container, &value, error))
        return false;
    if (strcmp(weir_buffer_string(&key), AVRO_CODEC_KEY) == 0)
        return choose_codec(container, weir_buffer_string(&value), error);
    if (strcmp(key.data, AVRO_SCHEMA_KEY) != 0)
        return true;
    avro_schema_free(container->types);
    container->types = avro_schema_parse((WeirText){value.data, value.size}, error);
    return container->types;
}

static bool read_sync(AvroContainer *container, char *sync, WeirError **error)
{
    ptrdiff_t got = weir_input_read(container->input, sync, AVRO_SYNC_SIZE, error);
    return got == AVRO_SYNC_SIZE || (got >= 0 && fail_cut_short(error));
}

bool avro_container_open(AvroContainer *container, WeirInput *input, WeirError **error)
{
    *container = (AvroContainer){input};
    char magic[sizeof AVRO_MAGIC] = {0};
    if (weir_input_read(container->input, magic, strlen(AVRO_MAGIC), error) < 0)
        return false;
    if (strcmp(magic, AVRO_MAGIC) != 0)
        return weir_fail(error, "this is not an Avro container file: it does not start with Obj");
    for (int64_t count = 1; count;) {
        int64_t size;
        if (!read_number(container, &count, error) ||
            (count < 0 && !read_number(container, &size, error)))
            return false;
        for (int64_t i = 0; i != count; i += count < 0 ? -1 : 1) {
            if (!read_property(container, error))
                return false;
        }
    }
    return container->types ? read_sync(container, container->sync, error)
                            : avro_fail_damaged(error, "it has no schema");
}

static bool end_block(AvroContainer *container, WeirError **error)
{
    char sync[AVRO_SYNC_SIZE];
    return read_sync(container, sync, error) &&
           (memcmp(sync, container->sync, sizeof sync) == 0 ||
            avro_fail_damaged(error, "a block does not end with the file's marker"));
}

static bool take_stored(AvroContainer *container, size_t most, WeirBuffer *out, WeirError **error)
{
    int64_t size = MIN(container->stored_left, (int64_t)most);
    container->stored_left -= size;
    return read_exactly(container, size, out, error);
}

/* Adds about `size` bytes to what is carried, or ends the large block. */
static bool carry_more(AvroContainer *container, size_t size, WeirError **error)
{
    WeirBuffer *carried = &container->carried;
    if (!container->inflater) {
        bool taken = take_stored(container, size, carried, error);
        container->in_parts = container->stored_left > 0;
        return taken;
    }
    for (size_t end = carried->size + size; carried->size < end && container->in_parts;) {
        if (!container->to_inflate.size) {
            container->stored.size = 0;
            if (!take_stored(container, PART_BYTES, &container->stored, error))
                return false;
            container->to_inflate = (WeirText){container->stored.data, container->stored.size};
        }
        size_t progress = carried->size - container->to_inflate.size;
        bool ended = false;
        if (!avro_inflate(container->inflater, &container->to_inflate, carried, end - carried->size,
                          &ended) ||
            (!ended && progress == carried->size - container->to_inflate.size))
            return avro_fail_damaged(error, "a block cannot be decompressed");
        container->in_parts = !ended || container->to_inflate.size || container->stored_left;
    }
    return true;
}

/* Gives the whole rows among the next bytes of a large block, found by passing over them. */
static bool read_part(AvroContainer *container, WeirBuffer *out, AvroBlock *block,
                      WeirError **error)
{
    WeirBuffer *bytes = &container->carried;
    if (!carry_more(container, MAX(PART_BYTES, bytes->size), error))
        return false;
    *block = (AvroBlock){container->rows_left, bytes->size, AVRO_UNCOMPRESSED};
    if (container->in_parts) {
        const char *fault = avro_measure_rows(
            container->types, (WeirText){bytes->data, bytes->size}, &block->rows, &block->size);
        bool spare = block->rows == container->rows_left && block->size < bytes->size;
        if (fault || spare || bytes->size > MOST_BLOCK_BYTES / 2)
            return avro_fail_damaged(error, fault ? fault : "a block is longer than its rows");
    }
    weir_buffer_append(out, bytes->data, block->size);
    memmove(bytes->data, bytes->data + block->size, bytes->size - block->size);
    bytes->size -= block->size;
    container->rows_left -= block->rows;
    return container->in_parts || end_block(container, error);
}

static bool read_block(AvroContainer *container, WeirBuffer *out, AvroBlock *block,
                       WeirError **error)
{
    int64_t rows = 0;
    int64_t size = 0;
    if (!read_number(container, &rows, error) || !read_number(container, &size, error))
        return false;
    if (rows < 0 || size < 0 || rows > INT64_MAX - 1 - container->rows)
        return avro_fail_damaged(error, "a block's count or size is out of range");
    g_clear_pointer(&container->inflater, avro_inflater_free);
    if (size > LARGE_BYTES || rows > LARGE_ROWS) {
        container->inflater = avro_inflater_new(container->codec);
        container->in_parts = container->inflater || container->codec == AVRO_UNCOMPRESSED;
        container->stored_left = size;
        container->rows_left = rows;
    }
    if (container->in_parts)
        return read_part(container, out, block, error);
    *block = (AvroBlock){rows, (size_t)size, container->codec};
    return read_exactly(container, size, out, error) && end_block(container, error);
}

WeirStep avro_container_next(AvroContainer *container, WeirBuffer *out, AvroBlock *block,
                             WeirError **error)
{
    if (!container->in_parts) {
        WeirText ahead;
        if (!weir_input_peek(container->input, 1, &ahead, error))
            return WEIR_FAILED;
        if (!ahead.size)
            return WEIR_DONE;
    }
    if (!(container->in_parts ? read_part : read_block)(container, out, block, error))
        return WEIR_FAILED;
    container->rows += block->rows;
    return WEIR_MORE;
}

void avro_container_clear(AvroContainer *container)
{
    avro_schema_free(container->types);
    avro_inflater_free(container->inflater);
    weir_buffer_clear(&container->stored);
    weir_buffer_clear(&container->carried);
}
