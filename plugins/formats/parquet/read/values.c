#include "values.h"

#include "gather.h"

static bool fail_values(WeirError **error)
{
    return fail_damaged(error, "a page's values are malformed or cut short");
}

static bool is_kept_as_bytes(const Leaf *leaf)
{
    return leaf->physical == PHYSICAL_BYTES && leaf->conversion == CONVERT_NOTHING;
}

static uint8_t *scratch(ValueDecoder *decoder, size_t size)
{
    return (uint8_t *)weir_buffer_reserve(&decoder->scratch, size);
}

static bool read_booleans(ValueDecoder *decoder, WeirColumn *column, size_t count,
                          WeirError **error)
{
    uint32_t bits[VALUES_STEP];
    if (!hybrid_read(&decoder->runs, bits, count))
        return fail_values(error);
    uint8_t *bytes = scratch(decoder, count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)bits[i];
    return leaf_append(decoder->leaf, column, bytes, count, error);
}

/* Finds where each length-prefixed value ends, were they end to end from ends[0]. */
static bool measure_plain(ByteCursor bytes, size_t count, int32_t *ends)
{
    const uint8_t *at = bytes.at;
    int64_t left = (int64_t)cursor_left(&bytes);
    int64_t end = ends[0];
    for (size_t i = 0; i < count; i++) {
        uint32_t size = load32(at);
        left -= (int64_t)size + 4;
        if (left < 0)
            return false;
        at += (size_t)size + 4;
        end += size;
        ends[i + 1] = (int32_t)end;
    }
    return end <= INT32_MAX;
}

static bool read_plain_bytes(ValueDecoder *decoder, WeirColumn *column, size_t count,
                             WeirError **error)
{
    int32_t ends[VALUES_STEP + 1] = {(int32_t)column->data.size};
    ByteCursor *bytes = &decoder->bytes;
    while (!measure_plain(*bytes, count, ends)) {
        if (!decoder->pages->parts.left)
            return fail_values(error);
        if (!pages_extend(decoder->pages, bytes, cursor_left(bytes) * 5 / 4 + 1, error))
            return false;
    }
    const char *from = (const char *)bytes->at + 4;
    bytes->at += (size_t)(ends[count] - ends[0]) + count * 4;
    if (!is_kept_as_bytes(decoder->leaf)) {
        for (size_t i = 0; i < count; i++) {
            WeirText value = {from + i * 4 + (ends[i] - ends[0]), (size_t)(ends[i + 1] - ends[i])};
            if (!leaf_append_bytes(decoder->leaf, column, value, error))
                return false;
        }
        return true;
    }
    char *to = column_extend(column, ends, count);
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)(ends[i + 1] - ends[i]);
        copy_padded(to, from, size);
        to += size;
        from += size + 4;
    }
    return true;
}

static bool read_plain(ValueDecoder *decoder, WeirColumn *column, size_t count, WeirError **error)
{
    const Leaf *leaf = decoder->leaf;
    if (leaf->physical == PHYSICAL_BOOLEAN)
        return read_booleans(decoder, column, count, error);
    if (leaf->physical == PHYSICAL_BYTES)
        return read_plain_bytes(decoder, column, count, error);
    if (!pages_extend(decoder->pages, &decoder->bytes, count * leaf->width, error))
        return false;
    const uint8_t *stored = cursor_take(&decoder->bytes, count * leaf->width);
    return stored ? leaf_append(leaf, column, stored, count, error) : fail_values(error);
}

static bool read_indices(ValueDecoder *decoder, WeirColumn *column, size_t count, WeirError **error)
{
    uint32_t indices[VALUES_STEP];
    return (hybrid_read(&decoder->runs, indices, count) &&
            column_gather(column, decoder->dictionary, indices, count)) ||
           fail_values(error);
}

static bool read_delta(ValueDecoder *decoder, WeirColumn *column, size_t count, WeirError **error)
{
    uint64_t numbers[VALUES_STEP];
    if (!delta_read(&decoder->numbers, numbers, count))
        return fail_values(error);
    if (decoder->leaf->physical == PHYSICAL_INT64)
        return leaf_append(decoder->leaf, column, (const uint8_t *)numbers, count, error);
    uint32_t narrow[VALUES_STEP];
    for (size_t i = 0; i < count; i++)
        narrow[i] = (uint32_t)numbers[i];
    return leaf_append(decoder->leaf, column, (const uint8_t *)narrow, count, error);
}

static bool read_delta_length(ValueDecoder *decoder, WeirColumn *column, size_t count,
                              WeirError **error)
{
    uint64_t sizes[VALUES_STEP];
    if (!delta_read(&decoder->numbers, sizes, count))
        return fail_values(error);
    int32_t ends[VALUES_STEP + 1];
    size_t end = column->data.size;
    ends[0] = (int32_t)end;
    for (size_t i = 0; i < count; i++)
        ends[i + 1] = (int32_t)(end += (uint32_t)sizes[i]);
    size_t total = end - column->data.size;
    const uint8_t *from = cursor_take(&decoder->bytes, total);
    if (!from || end > INT32_MAX)
        return fail_values(error);
    memcpy(column_extend(column, ends, count), from, total);
    return true;
}

/* Serves DELTA_LENGTH_BYTE_ARRAY too, as values that share no prefix. The scratch buffer holds the
 * last value. */
static bool read_delta_bytes(ValueDecoder *decoder, WeirColumn *column, size_t count,
                             WeirError **error)
{
    uint64_t prefixes[VALUES_STEP] = {0};
    uint64_t sizes[VALUES_STEP];
    if (!delta_read(&decoder->numbers, sizes, count) ||
        (decoder->encoding == ENCODING_DELTA_BYTES &&
         !delta_read(&decoder->prefixes, prefixes, count)))
        return fail_values(error);
    const Leaf *leaf = decoder->leaf;
    WeirBuffer *value = &decoder->scratch;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *suffix = cursor_take(&decoder->bytes, (uint32_t)sizes[i]);
        if (!suffix || (uint32_t)prefixes[i] > value->size)
            return fail_values(error);
        value->size = (uint32_t)prefixes[i];
        weir_buffer_append(value, suffix, (uint32_t)sizes[i]);
        if (leaf->width && value->size != leaf->width)
            return fail_values(error);
        if (!leaf_append_bytes(leaf, column, (WeirText){value->data, value->size}, error))
            return false;
    }
    return true;
}

static bool read_stream_split(ValueDecoder *decoder, WeirColumn *column, size_t count,
                              WeirError **error)
{
    size_t width = decoder->leaf->width;
    size_t total = cursor_left(&decoder->bytes) / width;
    if (count > total - decoder->position)
        return fail_values(error);
    uint8_t *joined = scratch(decoder, count * width);
    for (size_t byte = 0; byte < width; byte++) {
        const uint8_t *stream = decoder->bytes.at + byte * total + decoder->position;
        for (size_t i = 0; i < count; i++)
            joined[i * width + byte] = stream[i];
    }
    decoder->position += count;
    return leaf_append(decoder->leaf, column, joined, count, error);
}

/* The decoder's bytes are what is left of the last vector. */
static bool read_alp(ValueDecoder *decoder, WeirColumn *column, size_t count, WeirError **error)
{
    size_t width = decoder->leaf->width;
    for (size_t step; count; count -= step) {
        if (!cursor_left(&decoder->bytes)) {
            if (!alp_read_vector(&decoder->vectors, width, &decoder->scratch))
                return fail_values(error);
            decoder->bytes = cursor_over(decoder->scratch.data, decoder->scratch.size);
        }
        step = MIN(count, cursor_left(&decoder->bytes) / width);
        if (!read_plain(decoder, column, step, error))
            return false;
    }
    return true;
}

bool values_read(ValueDecoder *decoder, WeirColumn *column, size_t count, WeirError **error)
{
    if (!count)
        return true;
    switch (decoder->encoding) {
    case ENCODING_DICTIONARY:
        return read_indices(decoder, column, count, error);
    case ENCODING_DELTA:
        return read_delta(decoder, column, count, error);
    case ENCODING_DELTA_LENGTH:
        return is_kept_as_bytes(decoder->leaf) ? read_delta_length(decoder, column, count, error)
                                               : read_delta_bytes(decoder, column, count, error);
    case ENCODING_DELTA_BYTES:
        return read_delta_bytes(decoder, column, count, error);
    case ENCODING_STREAM_SPLIT:
        return read_stream_split(decoder, column, count, error);
    case ENCODING_ALP:
        return read_alp(decoder, column, count, error);
    default:
        return read_plain(decoder, column, count, error);
    }
}

/* Starts on the lengths at the head of the decoder's bytes, and steps the bytes over them. */
static bool start_lengths(ValueDecoder *decoder, DeltaDecoder *lengths, size_t most,
                          size_t *longest)
{
    if (!delta_start(lengths, decoder->bytes) || lengths->left > most)
        return false;
    DeltaDecoder ahead = *lengths;
    uint32_t all = 0;
    while (ahead.left) {
        uint64_t sizes[VALUES_STEP];
        size_t count = MIN(ahead.left, VALUES_STEP);
        if (!delta_read(&ahead, sizes, count))
            return false;
        for (size_t i = 0; i < count; i++)
            all |= (uint32_t)sizes[i];
    }
    decoder->bytes = ahead.bytes;
    *longest = all;
    return true;
}

static bool suits(int64_t encoding, Physical physical)
{
    switch (encoding) {
    case ENCODING_PLAIN:
    case ENCODING_DICTIONARY:
        return true;
    case ENCODING_RLE:
        return physical == PHYSICAL_BOOLEAN;
    case ENCODING_DELTA:
        return physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64;
    case ENCODING_DELTA_LENGTH:
    case ENCODING_DELTA_BYTES:
        return physical >= PHYSICAL_BYTES;
    case ENCODING_STREAM_SPLIT:
        return physical != PHYSICAL_BOOLEAN && physical != PHYSICAL_BYTES;
    case ENCODING_ALP:
        return physical == PHYSICAL_FLOAT || physical == PHYSICAL_DOUBLE;
    default:
        return false;
    }
}

static bool start_encoding(ValueDecoder *decoder, size_t most)
{
    ByteCursor bytes = decoder->bytes;
    switch (decoder->encoding) {
    case ENCODING_DICTIONARY:
        decoder->runs = (HybridDecoder){{bytes.at + 1, bytes.end}, *bytes.at};
        decoder->longest = decoder->longest_entry;
        return decoder->dictionary && *bytes.at <= HYBRID_MAX_WIDTH;
    case ENCODING_RLE:
        decoder->runs = (HybridDecoder){bytes, 1};
        return cursor_take(&decoder->runs.bytes, 4);
    case ENCODING_DELTA:
        return delta_start(&decoder->numbers, bytes);
    case ENCODING_DELTA_LENGTH:
        return start_lengths(decoder, &decoder->numbers, most, &(size_t){0});
    case ENCODING_DELTA_BYTES:
        return start_lengths(decoder, &decoder->prefixes, most, &decoder->longest) &&
               start_lengths(decoder, &decoder->numbers, most, &(size_t){0});
    case ENCODING_STREAM_SPLIT:
        return cursor_left(&bytes) % decoder->leaf->width == 0;
    case ENCODING_ALP:
        decoder->bytes = cursor_over(NULL, 0);
        return alp_start(&decoder->vectors, bytes);
    default:
        return true;
    }
}

/* Plain booleans are one packed run without a header. */
static void start_plain(ValueDecoder *decoder, ByteCursor bytes)
{
    decoder->encoding = ENCODING_PLAIN;
    decoder->bytes = bytes;
    decoder->position = 0;
    decoder->runs = (HybridDecoder){cursor_over(NULL, 0), 1, cursor_left(&bytes) * 8, bytes.at};
}

bool values_start_page(ValueDecoder *decoder, int64_t encoding, ByteCursor bytes, size_t most,
                       WeirError **error)
{
    if (encoding == ENCODING_PLAIN_DICTIONARY)
        encoding = ENCODING_DICTIONARY;
    if (!suits(encoding, decoder->leaf->physical))
        return weir_fail(error, "weir does not read encoding %" G_GINT64_FORMAT " for this type",
                         encoding);
    start_plain(decoder, bytes);
    decoder->longest = decoder->pages->parts.size / most;
    /* A page of NULLs may lack even its encoding's header. */
    if (!cursor_left(&bytes) && encoding != ENCODING_PLAIN)
        return true;
    decoder->encoding = (Encoding)encoding;
    decoder->doubtful |= encoding != ENCODING_DICTIONARY;
    return start_encoding(decoder, most) || fail_values(error);
}

bool values_read_dictionary(ValueDecoder *decoder, ByteCursor bytes, size_t count,
                            WeirError **error)
{
    if (decoder->dictionary)
        return fail_damaged(error, "a column has two dictionaries");
    WeirColumn *entries =
        weir_column_new(decoder->leaf->field->type, MIN(count, cursor_left(&bytes) / 4));
    decoder->dictionary = entries;
    start_plain(decoder, bytes);
    while (entries->length < count)
        if (!read_plain(decoder, entries, MIN(count - entries->length, VALUES_STEP), error))
            return false;
    if (!weir_type_has_offsets(entries->type))
        return true;
    weir_buffer_reserve(&entries->data, 0);
    for (size_t i = 0; i < count; i++)
        decoder->longest_entry = MAX(decoder->longest_entry, weir_column_text(entries, i).size);
    decoder->doubtful |= entries->type == WEIR_TEXT && !weir_column_is_utf8(entries);
    return true;
}

void values_clear(ValueDecoder *decoder)
{
    weir_column_unref(decoder->dictionary);
    weir_buffer_clear(&decoder->scratch);
}
