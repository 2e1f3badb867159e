#include "zip_writer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zlib.h>

enum {
    LOCAL_HEADER = 0x04034b50,
    DESCRIPTOR = 0x08074b50,
    DIRECTORY_ENTRY = 0x02014b50,
    DIRECTORY_END = 0x06054b50,
    VERSION = 20,
    SIZES_FOLLOW = 1 << 3,
    DEFLATED = 8,
    FIRST_DATE = 0x21, /* 1980-01-01, so that the same rows give the same bytes */
};

/* Sizes and offsets have 32 bits, less a margin for the small members. */
#define LARGEST_MEMBER 0xff000000u

bool zip_deflate(WeirText text, WeirBuffer *out, Stretch *stretch, GError **error)
{
    if (text.size > LARGEST_MEMBER / 2)
        return weir_fail(error, "a batch of rows is too large for a sheet");
    g_autofree uint8_t *scratch = g_malloc(ISAL_DEF_LVL1_DEFAULT);
    g_autofree struct isal_zstream *stream = g_new(struct isal_zstream, 1);
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = scratch;
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)text.data;
    stream->avail_in = (uint32_t)text.size;
    stream->avail_out = (uint32_t)(text.size + text.size / 8 + 1024);
    stream->next_out = (uint8_t *)weir_buffer_reserve(out, stream->avail_out);
    if (isal_deflate_stateless(stream) != COMP_OK)
        return weir_fail(error, "cannot compress the sheet");
    out->size += stream->total_out;
    *stretch = (Stretch){text.size, crc32_gzip_refl(0, (const uint8_t *)text.data, text.size)};
    return true;
}

static void put(WeirBuffer *out, uint64_t value, size_t size)
{
    uint64_t little = GUINT64_TO_LE(value);
    weir_buffer_append(out, &little, size);
}

static void put_sizes(WeirBuffer *out, Stretch whole, uint64_t deflated_size)
{
    put(out, whole.checksum, 4);
    put(out, deflated_size, 4);
    put(out, whole.size, 4);
}

/* The part that a member's header and its directory entry share. */
static void put_description(WeirBuffer *out, const ZipWriter *zip, uint64_t deflated_size)
{
    put(out, VERSION, 2);
    put(out, SIZES_FOLLOW, 2);
    put(out, DEFLATED, 2);
    put(out, 0, 2); /* time */
    put(out, FIRST_DATE, 2);
    put_sizes(out, zip->whole, deflated_size);
    put(out, strlen(zip->name), 2);
    put(out, 0, 2); /* extra fields */
}

bool zip_begin_member(ZipWriter *zip, const char *name, GError **error)
{
    zip->name = name;
    zip->whole = (Stretch){0};
    zip->start = weir_output_position(zip->output);
    g_auto(WeirBuffer) header = {0};
    put(&header, LOCAL_HEADER, 4);
    put_description(&header, zip, 0);
    weir_buffer_append_string(&header, name);
    zip->data_start = zip->start + (int64_t)header.size;
    return weir_output_write(zip->output, header.data, header.size, error);
}

bool zip_add_deflated(ZipWriter *zip, WeirText deflated, Stretch stretch, GError **error)
{
    zip->whole.checksum =
        (uint32_t)crc32_combine(zip->whole.checksum, stretch.checksum, (z_off_t)stretch.size);
    zip->whole.size += stretch.size;
    if (zip->whole.size > LARGEST_MEMBER)
        return weir_fail(error, "the sheet would hold more than 4 GB of XML; "
                                "split it with --max-file-size or --partition-by");
    return weir_output_write(zip->output, deflated.data, deflated.size, error);
}

bool zip_add_text(ZipWriter *zip, const char *text, GError **error)
{
    g_auto(WeirBuffer) deflated = {0};
    Stretch stretch;
    return zip_deflate((WeirText){text, strlen(text)}, &deflated, &stretch, error) &&
           zip_add_deflated(zip, (WeirText){deflated.data, deflated.size}, stretch, error);
}

bool zip_end_member(ZipWriter *zip, GError **error)
{
    g_auto(WeirBuffer) end = {0};
    put(&end, 3, 2); /* an empty block, marked as the last */
    uint64_t deflated_size =
        (uint64_t)(weir_output_position(zip->output) - zip->data_start) + end.size;
    put(&end, DESCRIPTOR, 4);
    put_sizes(&end, zip->whole, deflated_size);

    put(&zip->directory, DIRECTORY_ENTRY, 4);
    put(&zip->directory, VERSION, 2);
    put_description(&zip->directory, zip, deflated_size);
    put(&zip->directory, 0, 4); /* comment and disk */
    put(&zip->directory, 0, 6); /* attributes */
    put(&zip->directory, (uint64_t)zip->start, 4);
    weir_buffer_append_string(&zip->directory, zip->name);
    zip->members++;
    return weir_output_write(zip->output, end.data, end.size, error);
}

bool zip_finish(ZipWriter *zip, GError **error)
{
    WeirBuffer *out = &zip->directory;
    size_t size = out->size;
    put(out, DIRECTORY_END, 4);
    put(out, 0, 4); /* disks */
    put(out, zip->members, 2);
    put(out, zip->members, 2);
    put(out, size, 4);
    put(out, (uint64_t)weir_output_position(zip->output), 4);
    put(out, 0, 2); /* comment */
    return weir_output_write(zip->output, out->data, out->size, error);
}

void zip_writer_clear(ZipWriter *zip)
{
    weir_buffer_clear(&zip->directory);
}
