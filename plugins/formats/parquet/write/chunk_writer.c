#include "chunk_writer.h"

#include "../encoding/delta.h"
#include "../encoding/hybrid.h"
#include "../encoding/snappy_doubles.h"
#include "statistics.h"

/* A reader holds a page of every column at once, so pages stay small. */
#define PAGE_ENTRIES 32768
#define PAGE_BYTES ((size_t)256 << 10)
#define DELTA_SAMPLES 4
#define DELTA_SAMPLE_SIZE 129

typedef struct {
    ChunkWriter *writer;
    const StoredLeaf *leaf;
    WeirBuffer *out;
    Values values;
    ChunkNote note;
} Chunk;

/* A run of entries that starts with a row, and the values among them. */
typedef struct {
    size_t first;
    size_t count;
    size_t first_value;
    size_t value_count;
} Span;

static double delta_bits_per_value(const Values *values, WeirBuffer *scratch)
{
    size_t count = MIN(values->count, DELTA_SAMPLE_SIZE);
    scratch->size = 0;
    for (size_t i = 0; i < DELTA_SAMPLES; i++) {
        size_t first = (values->count - count) * i / (DELTA_SAMPLES - 1);
        delta_append(scratch, values_at(values, first).data, count, values->width);
    }
    return 8.0 * (double)scratch->size / (double)(count * DELTA_SAMPLES);
}

/* The most entries with which a dictionary is smaller than `bits` for each value. */
static size_t break_even(size_t count, double entry_bits, double bits)
{
    double best = 0;
    for (unsigned width = 1; width < bits && width < 32; width++) {
        double affordable = (bits - width) * (double)count / entry_bits;
        best = MAX(best, MIN(affordable, (double)((size_t)1 << width)));
    }
    return MIN((size_t)best, count / 2);
}

static Encoding choose_encoding(ChunkWriter *writer, const StoredLeaf *leaf, const Values *values)
{
    if (leaf->physical == PHYSICAL_BOOLEAN || !values->count)
        return ENCODING_PLAIN;
    Encoding otherwise = writer->delta && !values->width ? ENCODING_DELTA_LENGTH : ENCODING_PLAIN;
    size_t most = values->count / 2;
    if (writer->delta && (leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64)) {
        double bits = delta_bits_per_value(values, &writer->scratch);
        double plain_bits = 8.0 * (double)values->width;
        if (bits < plain_bits * 0.9) {
            otherwise = ENCODING_DELTA;
            most = break_even(values->count, plain_bits * 0.75, bits);
        }
    }
    return dictionary_build(&writer->dictionary, values, most) ? ENCODING_DICTIONARY : otherwise;
}

static void append_plain(WeirBuffer *out, const Values *values)
{
    if (values->width) {
        weir_buffer_append(out, values->bytes, values_size(values));
        return;
    }
    size_t size = values_size(values) + 4 * values->count;
    char *to = weir_buffer_reserve(out, size);
    out->size += size;
    for (size_t i = 0; i < values->count; i++) {
        WeirText value = values_at(values, i);
        store32(to, (uint32_t)value.size);
        copy_padded(to + 4, value.data, value.size);
        to += 4 + value.size;
    }
}

static void append_booleans(WeirBuffer *out, const Values *values)
{
    size_t size = (values->count + 7) / 8;
    bits_pack32((uint8_t *)weir_buffer_reserve(out, size), (const uint32_t *)values->bytes,
                values->count, 1);
    out->size += size;
}

static void append_delta_length(WeirBuffer *out, const Values *values, WeirBuffer *scratch)
{
    scratch->size = 0;
    uint32_t *sizes = (uint32_t *)weir_buffer_reserve(scratch, values->count * sizeof *sizes);
    for (size_t i = 0; i < values->count; i++)
        sizes[i] = values->offsets[i + 1] - values->offsets[i];
    delta_append(out, sizes, values->count, sizeof *sizes);
    weir_buffer_append(out, values->bytes + values->offsets[0], values_size(values));
}

static void append_indices(WeirBuffer *out, const uint32_t *indices, size_t count)
{
    uint32_t all = 1;
    for (size_t i = 0; i < count; i++)
        all |= indices[i];
    uint8_t width = (uint8_t)bits_needed(all);
    weir_buffer_append(out, &width, 1);
    hybrid_append(out, indices, count, width);
}

static void append_values(Chunk *chunk, Span span)
{
    ChunkWriter *writer = chunk->writer;
    Values values = values_slice(&chunk->values, span.first_value, span.value_count);
    if (chunk->note.encoding == ENCODING_DICTIONARY)
        append_indices(&writer->page, writer->dictionary.indices + span.first_value, values.count);
    else if (chunk->note.encoding == ENCODING_DELTA)
        delta_append(&writer->page, values.bytes, values.count, values.width);
    else if (chunk->note.encoding == ENCODING_DELTA_LENGTH)
        append_delta_length(&writer->page, &values, &writer->scratch);
    else if (chunk->leaf->physical == PHYSICAL_BOOLEAN)
        append_booleans(&writer->page, &values);
    else
        append_plain(&writer->page, &values);
}

static void append_levels(WeirBuffer *out, const WeirBuffer *levels, uint32_t highest, Span span)
{
    if (!highest)
        return;
    size_t start = out->size;
    weir_buffer_append(out, &(uint32_t){0}, 4);
    if (levels->size)
        hybrid_append(out, (const uint32_t *)levels->data + span.first, span.count,
                      bits_needed(highest));
    else
        hybrid_append_repeated(out, highest, span.count, bits_needed(highest));
    store32(out->data + start, (uint32_t)(out->size - start - 4));
}

static const BlockCodec *page_codec(const Chunk *chunk, int type)
{
    bool doubles = chunk->leaf->physical == PHYSICAL_DOUBLE &&
                   (type == PAGE_DICTIONARY || chunk->note.encoding == ENCODING_PLAIN);
    Codec codec = chunk->writer->codec;
    return doubles && codec == CODEC_SNAPPY ? &snappy_doubles : codec_blocks(codec);
}

/* Compresses and appends the writer's page. */
static bool finish_page(Chunk *chunk, int type, size_t count, WeirError **error)
{
    ChunkWriter *writer = chunk->writer;
    const WeirBuffer *stored = &writer->page;
    if (writer->codec != CODEC_NONE) {
        writer->scratch.size = 0;
        if (!block_compress(page_codec(chunk, type), (WeirText){stored->data, stored->size},
                            &writer->scratch, error))
            return false;
        stored = &writer->scratch;
    }
    size_t start = chunk->out->size;
    ThriftWriter header = {chunk->out};
    thrift_put_i32(&header, 1, type);
    thrift_put_i32(&header, 2, (int64_t)writer->page.size);
    thrift_put_i32(&header, 3, (int64_t)stored->size);
    ThriftWriter details = thrift_put_struct(&header, type == PAGE_DATA ? 5 : 7);
    thrift_put_i32(&details, 1, (int64_t)count);
    thrift_put_i32(&details, 2, type == PAGE_DATA ? chunk->note.encoding : ENCODING_PLAIN);
    if (type == PAGE_DATA) {
        thrift_put_i32(&details, 3, ENCODING_RLE);
        thrift_put_i32(&details, 4, ENCODING_RLE);
    }
    thrift_end(&details);
    thrift_end(&header);
    chunk->note.unpacked_size += (int64_t)(chunk->out->size - start + writer->page.size);
    weir_buffer_append(chunk->out, stored->data, stored->size);
    chunk->note.size += (int64_t)(chunk->out->size - start);
    writer->page.size = 0;
    return true;
}

static void count_values(const Chunk *chunk, Span *span)
{
    const WeirBuffer *definitions = &chunk->writer->shreds.definitions;
    span->value_count = span->count;
    if (!definitions->size)
        return;
    const uint32_t *levels = (const uint32_t *)definitions->data + span->first;
    uint32_t highest = chunk->leaf->max_definition;
    uint32_t found = 0;
    for (size_t i = 0; i < span->count; i++)
        found += levels[i] == highest;
    span->value_count = found;
}

/* Sets the counts of the span that makes the next page. */
static void measure_page(const Chunk *chunk, Span *span)
{
    const Shreds *shreds = &chunk->writer->shreds;
    size_t left = shreds->entry_count - span->first;
    span->count = MIN(left, PAGE_ENTRIES);
    while (true) {
        count_values(chunk, span);
        Values values = values_slice(&chunk->values, span->first_value, span->value_count);
        if (span->count == 1 || chunk->note.encoding == ENCODING_DICTIONARY ||
            values_size(&values) <= PAGE_BYTES)
            break;
        span->count /= 2;
    }
    if (!chunk->leaf->max_repetition)
        return;
    const uint32_t *repetitions = (const uint32_t *)shreds->repetitions.data + span->first;
    while (span->count < left && repetitions[span->count])
        span->count++;
    count_values(chunk, span);
}

static bool write_data_pages(Chunk *chunk, WeirError **error)
{
    ChunkWriter *writer = chunk->writer;
    const Shreds *shreds = &writer->shreds;
    for (Span span = {0}; span.first < shreds->entry_count;) {
        measure_page(chunk, &span);
        append_levels(&writer->page, &shreds->repetitions, chunk->leaf->max_repetition, span);
        append_levels(&writer->page, &shreds->definitions, chunk->leaf->max_definition, span);
        append_values(chunk, span);
        if (!finish_page(chunk, PAGE_DATA, span.count, error))
            return false;
        span.first += span.count;
        span.first_value += span.value_count;
    }
    return true;
}

bool chunk_write(ChunkWriter *writer, const StoredLeaf *leaf, WeirPiece *piece, WeirError **error)
{
    Chunk chunk = {writer, leaf, &piece->bytes, shreds_values(&writer->shreds, leaf)};
    chunk.note.entry_count = (int64_t)writer->shreds.entry_count;
    chunk.note.encoding = choose_encoding(writer, leaf, &chunk.values);
    const Values *distinct = &chunk.values;
    if (chunk.note.encoding == ENCODING_DICTIONARY) {
        distinct = &writer->dictionary.entries;
        append_plain(&writer->page, distinct);
        if (!finish_page(&chunk, PAGE_DICTIONARY, distinct->count, error))
            return false;
        chunk.note.dictionary_size = chunk.note.size;
    }
    if (!write_data_pages(&chunk, error))
        return false;
    WeirBuffer *statistics = &writer->scratch;
    statistics->size = 0;
    statistics_append(statistics, leaf, &chunk.values, distinct,
                      writer->shreds.entry_count - chunk.values.count);
    chunk.note.statistics_size = (uint32_t)statistics->size;
    weir_buffer_append(&piece->notes, &chunk.note, sizeof chunk.note);
    weir_buffer_append(&piece->notes, statistics->data, statistics->size);
    return true;
}

void chunk_writer_clear(ChunkWriter *writer)
{
    shreds_clear(&writer->shreds);
    dictionary_clear(&writer->dictionary);
    weir_buffer_clear(&writer->page);
    weir_buffer_clear(&writer->scratch);
}
