#include <glib.h>
#include <snappy-c.h>
#include <string.h>
#include <weir/autoptr.h>

#include "blocks/blocks.h"
#include "blocks/varint.h"

static const BlockCodec *const codecs[] = {
    &block_snappy, &block_deflate, &block_zlib,      &block_gzip,  &block_zstd,
    &block_brotli, &block_lz4,     &block_lz4_frame, &block_bzip2, &block_xz,
};

static WeirText text_of(const WeirBuffer *buffer)
{
    return (WeirText){buffer->data, buffer->size};
}

/* Noise and repeats of every length, near and far, some of which overlap themselves. */
static void make_data(WeirBuffer *data, GRand *random, size_t size)
{
    char *bytes = weir_buffer_reserve(data, size);
    for (size_t at = 0; at < size;) {
        size_t run = (size_t)g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 0, 9));
        size_t back = (size_t)g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 0, 16));
        bool repeat = back <= at && g_rand_boolean(random);
        for (; run && at < size; run--, at++)
            bytes[at] = (char)(repeat ? bytes[at - back] : (int)g_rand_int(random));
    }
    data->size = size;
}

static void check_round_trip(const BlockCodec *codec, const WeirBuffer *data)
{
    g_auto(WeirBuffer) packed = {0};
    g_auto(WeirBuffer) out = {0};
    g_assert_true(block_compress(codec, text_of(data), &packed, NULL));
    g_assert_true(block_decompress_up_to(codec, text_of(&packed), data->size, &out, NULL));
    g_assert_cmpmem(out.data, out.size, data->data, data->size);

    g_autofree char *exact = g_malloc(data->size + 1);
    g_assert_true(block_decompress(codec, text_of(&packed), exact, data->size, NULL));
    g_assert_cmpmem(exact, data->size, data->data, data->size);
    g_assert_false(block_decompress(codec, text_of(&packed), exact, data->size + 1, NULL));
    if (!data->size)
        return;
    g_assert_false(block_decompress_up_to(codec, text_of(&packed), data->size - 1, &out, NULL));
    packed.size /= 2;
    g_assert_false(block_decompress(codec, text_of(&packed), exact, data->size, NULL));
}

static void test_blocks_come_back_whole_or_not_at_all(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(WeirBuffer) mixed = {0};
    g_auto(WeirBuffer) zeros = {0};
    make_data(&mixed, random, 70000);
    memset(weir_buffer_reserve(&zeros, 300000), 0, 300000);
    zeros.size = 300000;
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
        check_round_trip(codecs[i], &mixed);
        check_round_trip(codecs[i], &zeros);
        check_round_trip(codecs[i], &(WeirBuffer){0});
    }
}

static void test_gzip_members_are_joined(void)
{
    g_auto(WeirBuffer) packed = {0};
    g_assert_true(block_compress(&block_gzip, (WeirText){"one ", 4}, &packed, NULL));
    g_assert_true(block_compress(&block_gzip, (WeirText){"two", 3}, &packed, NULL));
    char out[7];
    g_assert_true(block_decompress(&block_gzip, text_of(&packed), out, sizeof out, NULL));
    g_assert_cmpmem(out, sizeof out, "one two", 7);
}

/* The buffers have no spare bytes, so that a sanitizer sees any step outside them. */
static void check_against_libsnappy(const WeirBuffer *packed, size_t size)
{
    g_autofree char *block = g_memdup2(packed->data, packed->size);
    g_autofree char *ours = g_malloc(size);
    g_autofree char *theirs = g_malloc(size);
    size_t found = size;
    bool valid =
        snappy_uncompress(block, packed->size, theirs, &found) == SNAPPY_OK && found == size;
    g_assert_cmpint(
        block_decompress(&block_snappy, (WeirText){block, packed->size}, ours, size, NULL), ==,
        valid);
    if (valid)
        g_assert_cmpmem(ours, size, theirs, size);
}

static void test_snappy_decodes_as_the_library_does(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 600; round++) {
        g_auto(WeirBuffer) data = {0};
        g_auto(WeirBuffer) packed = {0};
        make_data(&data, random, (size_t)g_rand_int_range(random, 1, 4 << round % 16));
        g_assert_true(block_compress(&block_snappy, text_of(&data), &packed, NULL));
        for (int damage = 0; damage < 4; damage++) {
            check_against_libsnappy(&packed, data.size);
            packed.data[g_rand_int_range(random, 0, (int)packed.size)] = (char)g_rand_int(random);
        }
    }
}

static void test_snappy_takes_four_byte_offsets(void)
{
    char out[8];
    g_assert_true(
        block_decompress(&block_snappy, (WeirText){"\10\10abc\23\3\0\0\0", 10}, out, 8, NULL));
    g_assert_cmpmem(out, 8, "abcabcab", 8);
}

static void test_varints_keep_their_value_and_their_bounds(void)
{
    static const int64_t numbers[] = {0, -1, 63, -64, 64, INT32_MAX, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_auto(WeirBuffer) bytes = {0};
        varint_append_signed(&bytes, numbers[i]);
        int64_t found;
        ByteCursor cursor = cursor_over(bytes.data, bytes.size);
        g_assert_true(varint_read_signed(&cursor, &found));
        g_assert_cmpint(found, ==, numbers[i]);
        cursor = cursor_over(bytes.data, bytes.size - 1);
        g_assert_false(varint_read_signed(&cursor, &found));
    }
    ByteCursor too_wide = cursor_over("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10);
    g_assert_false(varint_read(&too_wide, &(uint64_t){0}));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/blocks/whole-or-not-at-all", test_blocks_come_back_whole_or_not_at_all);
    g_test_add_func("/blocks/gzip-members", test_gzip_members_are_joined);
    g_test_add_func("/blocks/snappy-as-the-library", test_snappy_decodes_as_the_library_does);
    g_test_add_func("/blocks/snappy-four-byte-offsets", test_snappy_takes_four_byte_offsets);
    g_test_add_func("/blocks/varints", test_varints_keep_their_value_and_their_bounds);
    return g_test_run();
}
