#include "chunk_reader.h"

#include "gather.h"

static bool fail_levels(WeirError **error)
{
    return fail_damaged(error, "a page's levels are malformed or cut short");
}

void chunk_reader_init(ChunkReader *reader, const Leaf *leaf, const ColumnChunk *chunk)
{
    *reader = (ChunkReader){
        .pages = {.bytes.chunk = chunk, .takes_parts = leaf->physical != PHYSICAL_BOOLEAN},
        .decoder = {leaf, &reader->pages},
        .left = chunk->value_count,
    };
}

void chunk_reader_clear(ChunkReader *reader)
{
    pages_clear(&reader->pages);
    values_clear(&reader->decoder);
    weir_buffer_clear(&reader->definitions.bytes);
    weir_buffer_clear(&reader->repetitions.bytes);
}

/* Steps over the start of a version 1 page's values. */
static const uint8_t *take(ChunkReader *reader, Page *page, size_t size, WeirError **error)
{
    if (!pages_extend(&reader->pages, &page->values, size, error))
        return NULL;
    const uint8_t *taken = cursor_take(&page->values, size);
    if (!taken)
        fail_levels(error);
    return taken;
}

/* The oldest files pack levels high bit first. Turned around, they are one packed run. */
static bool repack_levels(ChunkReader *reader, Levels *levels, Page *page, WeirError **error)
{
    size_t width = levels->runs.width;
    size_t bits = (size_t)page->value_count * width;
    const uint8_t *from = take(reader, page, (bits + 7) / 8, error);
    if (!from)
        return false;
    uint8_t *to = memset(weir_buffer_reserve(&levels->bytes, bits / 8 + 1), 0, bits / 8 + 1);
    for (size_t bit = 0; bit < bits; bit++) {
        size_t mirror = bit / width * width + (width - 1 - bit % width);
        to[mirror / 8] |= (from[bit / 8] >> (7 - bit % 8) & 1) << mirror % 8;
    }
    levels->runs.packed = to;
    levels->runs.left = (size_t)page->value_count;
    return true;
}

static bool start_levels(ChunkReader *reader, Levels *levels, Page *page, int64_t encoding,
                         WeirError **error)
{
    levels->bytes.size = 0;
    if (!levels->runs.width || page->type == PAGE_DATA_V2)
        return true;
    if (encoding == ENCODING_BIT_PACKED)
        return repack_levels(reader, levels, page, error);
    if (encoding != ENCODING_RLE)
        return fail_levels(error);
    const uint8_t *prefix = take(reader, page, 4, error);
    size_t size = prefix ? load32(prefix) : 0;
    const uint8_t *runs = prefix ? take(reader, page, size, error) : NULL;
    if (!runs)
        return false;
    weir_buffer_append(&levels->bytes, runs, size);
    levels->runs.bytes = cursor_over(levels->bytes.data, size);
    return true;
}

static bool next_page(ChunkReader *reader, WeirError **error)
{
    Page page;
    if (!pages_next(&reader->pages, &page, error))
        return false;
    size_t count = (size_t)page.value_count;
    if (page.type == PAGE_DICTIONARY) {
        if (page.encoding != ENCODING_PLAIN && page.encoding != ENCODING_PLAIN_DICTIONARY)
            return fail_damaged(error, "a dictionary has an unknown encoding");
        /* The pages of indices that follow need a far smaller buffer. */
        g_auto(WeirBuffer) body = reader->pages.body;
        reader->pages.body = (WeirBuffer){0};
        return values_read_dictionary(&reader->decoder, page.values, count, error);
    }
    if (page.value_count > reader->left)
        return fail_damaged(error, "a column has more values than declared");
    if (!count)
        return true;
    const Leaf *leaf = reader->decoder.leaf;
    reader->repetitions.runs = (HybridDecoder){page.repetitions, bits_needed(leaf->max_repetition)};
    reader->definitions.runs = (HybridDecoder){page.definitions, bits_needed(leaf->max_definition)};
    if (!start_levels(reader, &reader->repetitions, &page, page.repetition_encoding, error) ||
        !start_levels(reader, &reader->definitions, &page, page.definition_encoding, error))
        return false;
    reader->left_in_page = count;
    return values_start_page(&reader->decoder, page.encoding, page.values, count, error);
}

/* Claims up to `most` entries of one page, whose values take about `room` bytes at most beyond the
 * page's own. Returns their count, or 0 on failure. */
static size_t next_step(ChunkReader *reader, size_t most, size_t room, WeirError **error)
{
    while (!reader->left_in_page)
        if (!next_page(reader, error))
            return 0;
    size_t step = MIN(MIN(most, reader->left_in_page), room / (reader->decoder.longest + 1) + 1);
    reader->left_in_page -= step;
    reader->left -= (int64_t)step;
    return step;
}

WeirColumn *chunk_read_rows(ChunkReader *reader, size_t rows, size_t room, WeirError **error)
{
    const Leaf *leaf = reader->decoder.leaf;
    g_autoptr(WeirColumn) column = weir_column_new(leaf->field->type, rows);
    g_autofree uint8_t *bitmap = g_malloc0(rows / 8 + WEIR_PADDING);
    size_t length = 0;
    while (length < rows && column->data.size < room) {
        size_t step = next_step(reader, MIN(rows - length, VALUES_STEP), room, error);
        size_t present = step;
        if (!step)
            return NULL;
        if (leaf->max_definition &&
            !hybrid_read_bitmap(&reader->definitions.runs, bitmap, length, step, &present)) {
            fail_levels(error);
            return NULL;
        }
        if (!values_read(&reader->decoder, column, present, error))
            return NULL;
        /* The first step tells how much the rest will take, which saves growing in stages. */
        if (!length && step == VALUES_STEP && column->data.size)
            weir_buffer_reserve(&column->data, MIN(column->data.size / step * rows, room));
        length += step;
    }
    if (column->length < length)
        column_spread(column, bitmap, length);
    return g_steal_pointer(&column);
}

/* Counts the levels that are the highest. */
static bool read_levels(HybridDecoder *decoder, uint32_t highest, uint16_t *out, size_t count,
                        size_t *at_highest)
{
    uint32_t levels[VALUES_STEP];
    if (!highest)
        memset(levels, 0, count * sizeof *levels);
    else if (!hybrid_read(decoder, levels, count))
        return false;
    uint32_t found = 0;
    uint32_t beyond = 0;
    for (size_t i = 0; i < count; i++) {
        found += levels[i] == highest;
        beyond |= levels[i] > highest;
        out[i] = (uint16_t)levels[i];
    }
    *at_highest = found;
    return !beyond;
}

bool chunk_read_entries(ChunkReader *reader, Entries *entries, size_t room, WeirError **error)
{
    entries->count = 0;
    if (!reader->left)
        return true;
    const Leaf *leaf = reader->decoder.leaf;
    size_t step = next_step(reader, G_N_ELEMENTS(entries->definitions), room, error);
    if (!step)
        return false;
    size_t present;
    if (!read_levels(&reader->repetitions.runs, leaf->max_repetition, entries->repetitions, step,
                     &present) ||
        !read_levels(&reader->definitions.runs, leaf->max_definition, entries->definitions, step,
                     &present))
        return fail_levels(error);
    weir_column_unref(entries->values);
    entries->values = weir_column_new(leaf->field->type, present);
    entries->count = step;
    return values_read(&reader->decoder, entries->values, present, error);
}
