#include "footer_writer.h"

#include <stdio.h>
#include <unistd.h>

/* More of the row groups' metadata than this moves to a temporary file. */
#define MOST_IN_MEMORY ((size_t)2 << 20)
#define FORMAT_VERSION 2
#define CREATED_BY "weir version " WEIR_VERSION

struct FooterWriter {
    WeirContext *context;
    const Plan *plan;
    Codec codec;
    int64_t rows;
    size_t group_count;
    WeirBuffer groups; /* the items of a Thrift list, after those in `spill` */
    FILE *spill;
};

FooterWriter *footer_writer_new(WeirContext *context, const Plan *plan, Codec codec)
{
    return g_memdup2(&(FooterWriter){context, plan, codec}, sizeof(FooterWriter));
}

void footer_writer_free(FooterWriter *footer)
{
    if (footer->spill)
        (void)fclose(footer->spill);
    weir_buffer_clear(&footer->groups);
    g_free(footer);
}

static void put_chunk(FooterWriter *footer, const StoredLeaf *leaf, const ChunkNote *note,
                      const uint8_t *statistics, int64_t position)
{
    WeirBuffer *out = &footer->groups;
    ThriftWriter chunk = {out};
    thrift_put_i64(&chunk, 2, 0);
    ThriftWriter metadata = thrift_put_struct(&chunk, 3);
    thrift_put_i32(&metadata, 1, leaf->physical);
    thrift_put_list(&metadata, 2, THRIFT_I32, note->dictionary_size ? 3 : 2);
    if (note->dictionary_size)
        varint_append_signed(out, ENCODING_PLAIN);
    varint_append_signed(out, ENCODING_RLE);
    varint_append_signed(out, note->encoding);
    thrift_put_list(&metadata, 3, THRIFT_BINARY, leaf->path_length);
    weir_buffer_append(out, leaf->path.data, leaf->path.size);
    thrift_put_i32(&metadata, 4, footer->codec);
    thrift_put_i64(&metadata, 5, note->entry_count);
    thrift_put_i64(&metadata, 6, note->unpacked_size);
    thrift_put_i64(&metadata, 7, note->size);
    thrift_put_i64(&metadata, 9, position + note->dictionary_size);
    if (note->dictionary_size)
        thrift_put_i64(&metadata, 11, position);
    thrift_put_struct(&metadata, 12);
    weir_buffer_append(out, statistics, note->statistics_size);
    thrift_end(&metadata);
    thrift_end(&chunk);
}

/* Returns where the group ends in the file. */
static int64_t put_row_group(FooterWriter *footer, ByteCursor *notes, int64_t start)
{
    int64_t rows = (int64_t)load64(cursor_take(notes, sizeof rows));
    int64_t position = start;
    int64_t unpacked_size = 0;
    ThriftWriter group = {&footer->groups};
    thrift_put_list(&group, 1, THRIFT_STRUCT, footer->plan->leaves->len);
    for (size_t i = 0; i < footer->plan->leaves->len; i++) {
        ChunkNote note;
        memcpy(&note, notes->at, sizeof note);
        put_chunk(footer, plan_leaf(footer->plan, i), &note, notes->at + sizeof note, position);
        notes->at += sizeof note + note.statistics_size;
        position += note.size;
        unpacked_size += note.unpacked_size;
    }
    thrift_put_i64(&group, 2, unpacked_size);
    thrift_put_i64(&group, 3, rows);
    thrift_put_i64(&group, 5, start);
    thrift_put_i64(&group, 6, position - start);
    thrift_end(&group);
    footer->rows += rows;
    footer->group_count++;
    return position;
}

static bool fail_spill(WeirError **error)
{
    return weir_fail_errno(error, "cannot keep the Parquet footer in a temporary file");
}

static bool spill(FooterWriter *footer, WeirError **error)
{
    if (!footer->spill) {
        int descriptor = weir_temporary_file(footer->context, error);
        if (descriptor < 0)
            return false;
        footer->spill = fdopen(descriptor, "w+");
        if (!footer->spill) {
            close(descriptor);
            return fail_spill(error);
        }
    }
    size_t size = footer->groups.size;
    footer->groups.size = 0;
    return fwrite(footer->groups.data, 1, size, footer->spill) == size || fail_spill(error);
}

bool footer_writer_add(FooterWriter *footer, const WeirBuffer *notes, int64_t position,
                       WeirError **error)
{
    for (ByteCursor rest = cursor_over(notes->data, notes->size); cursor_left(&rest);)
        position = put_row_group(footer, &rest, position);
    return footer->groups.size < MOST_IN_MEMORY || spill(footer, error);
}

static bool write_spilled(FILE *spilled, WeirOutput *output, WeirError **error)
{
    if (fseek(spilled, 0, SEEK_SET) != 0)
        return fail_spill(error);
    char block[1 << 14];
    for (size_t size; (size = fread(block, 1, sizeof block, spilled));)
        if (!weir_output_write(output, block, size, error))
            return false;
    return !ferror(spilled) || fail_spill(error);
}

bool footer_writer_finish(FooterWriter *footer, WeirOutput *output, WeirError **error)
{
    const Plan *plan = footer->plan;
    int64_t start = weir_output_position(output);
    g_auto(WeirBuffer) head = {0};
    ThriftWriter file = {&head};
    thrift_put_i32(&file, 1, FORMAT_VERSION);
    thrift_put_list(&file, 2, THRIFT_STRUCT, plan->element_count);
    weir_buffer_append(&head, plan->elements.data, plan->elements.size);
    thrift_put_i64(&file, 3, footer->rows);
    thrift_put_list(&file, 4, THRIFT_STRUCT, footer->group_count);
    if (!weir_output_write(output, head.data, head.size, error) ||
        (footer->spill && !write_spilled(footer->spill, output, error)))
        return false;

    WeirBuffer *rest = file.out = &footer->groups;
    thrift_put_bytes(&file, 6, CREATED_BY, strlen(CREATED_BY));
    thrift_put_list(&file, 7, THRIFT_STRUCT, plan->leaves->len);
    for (size_t i = 0; i < plan->leaves->len; i++) {
        ThriftWriter order = {rest};
        thrift_put_empty_struct(&order, ORDER_OF_TYPE);
        thrift_end(&order);
    }
    thrift_end(&file);
    int64_t size = weir_output_position(output) + (int64_t)rest->size - start;
    if (size > INT32_MAX)
        return weir_fail(error, "the Parquet footer would pass 2 GiB: set --max-file-size");
    weir_buffer_append(rest, &(uint32_t){(uint32_t)size}, 4);
    weir_buffer_append(rest, MARKER, MARKER_SIZE);
    return weir_output_write(output, rest->data, rest->size, error);
}
