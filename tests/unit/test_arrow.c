#include <glib.h>
#include <string.h>
#include <weir/arrow.h>
#include <weir/autoptr.h>
#include <weir/foreign.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirArrowImporter, weir_arrow_importer_free)

static const WeirField members[] = {{"day", WEIR_DATE},
                                    {"cost", WEIR_DECIMAL, .precision = 5, .scale = 2}};
static const WeirField point = {"item", WEIR_JSON, .shape = WEIR_SHAPE_STRUCT, members, 2};
static const WeirField entry[] = {{"key", WEIR_INT8}, {"value", WEIR_JSON}};
static const WeirField fields[] = {
    {"count", WEIR_INT64},
    {"word", WEIR_TEXT},
    {"flag", WEIR_BOOL},
    {"clock", WEIR_TIME, .unit = WEIR_MILLIS},
    {"id", WEIR_UUID},
    {"points", WEIR_JSON, .shape = WEIR_SHAPE_LIST, &point, 1},
    {"by_number", WEIR_JSON, .shape = WEIR_SHAPE_MAP, entry, 2},
};
static const char *const values[G_N_ELEMENTS(fields)] = {
    "-7",
    "\"a\\\"b\"",
    "true",
    "\"01:02:03.004\"",
    "\"00112233-4455-6677-8899-aabbccddeeff\"",
    "[{\"day\":\"2024-01-31\",\"cost\":1.50},null,{\"day\":null,\"cost\":null}]",
    "[{\"key\":1,\"value\":{\"any\":[true]}}]",
};

static WeirText text_of(const char *string)
{
    return (WeirText){string, strlen(string)};
}

/* Every third row is NULL. */
static WeirBatch *sample_batch(size_t length)
{
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, G_N_ELEMENTS(fields));
    WeirBatch *batch = weir_batch_new_empty(schema, length);
    for (; batch->length < length; batch->length++) {
        for (size_t i = 0; i < schema->count; i++) {
            if (batch->length % 3 == 1)
                weir_column_append_null(batch->columns[i]);
            else
                g_assert_true(
                    weir_column_append_json(batch->columns[i], &fields[i], text_of(values[i])));
        }
    }
    return batch;
}

static char *rows_as_json(const WeirBatch *batch, size_t first, size_t count)
{
    g_auto(WeirBuffer) out = {0};
    for (size_t row = first; row < first + count; row++)
        weir_json_append_row(&out, batch, row);
    return g_strdup(weir_buffer_string(&out));
}

static void test_export_shares_columns_and_outlives_the_batch(void)
{
    WeirBatch *batch = sample_batch(3);
    struct ArrowArray array;
    g_assert_true(weir_arrow_export_batch(batch, &array, NULL));
    g_assert_true(array.children[0]->buffers[1] == batch->columns[0]->values);
    g_assert_true(array.children[1]->buffers[2] == batch->columns[1]->data.data);
    weir_batch_unref(batch);

    struct ArrowArray moved = *array.children[0];
    array.children[0]->release = NULL;
    g_assert_cmpint(*(const uint8_t *)array.children[2]->buffers[1], ==, 0x5);
    g_assert_cmpint(*(const int32_t *)array.children[3]->buffers[1], ==, 3723004);
    array.release(&array);
    g_assert_null(array.release);
    g_assert_cmpint(moved.null_count, ==, 1);
    g_assert_cmpint(((const int64_t *)moved.buffers[1])[2], ==, -7);
    moved.release(&moved);
}

static void test_a_slice_of_an_export_imports_as_the_same_rows(void)
{
    g_autoptr(WeirBatch) batch = sample_batch(30);
    struct ArrowSchema schema;
    struct ArrowArray array;
    weir_arrow_export_schema(batch->schema, &schema);
    g_assert_true(weir_arrow_export_batch(batch, &array, NULL));
    g_autoptr(WeirArrowImporter) importer = weir_arrow_importer_new(&schema, NULL);
    schema.release(&schema);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        g_assert_true(
            weir_field_same_type(&weir_arrow_importer_schema(importer)->fields[i], &fields[i]));

    array.offset = 5;
    array.length = 20;
    g_autoptr(WeirBatch) imported = weir_arrow_import_batch(importer, &array, NULL);
    array.release(&array);
    g_autofree char *expected = rows_as_json(batch, 5, 20);
    g_autofree char *found = rows_as_json(imported, 0, imported->length);
    g_assert_cmpstr(found, ==, expected);
}

static void test_a_value_that_is_not_of_its_shape_is_refused(void)
{
    g_autoptr(WeirSchema) schema = weir_schema_new(&point, 1);
    g_autoptr(WeirBatch) batch = weir_batch_new_empty(schema, 1);
    weir_column_append(batch->columns[0], "{\"tip\":1}", strlen("{\"tip\":1}"));
    batch->length = 1;
    struct ArrowArray array;
    g_autoptr(GError) error = NULL;
    g_assert_false(weir_arrow_export_batch(batch, &array, &error));
    g_assert_nonnull(strstr(error->message, "{\"tip\":1}"));
}

/* Rows that all name one large entry of a dictionary. */
static void test_import_gives_fewer_rows_where_they_are_large(void)
{
    enum { ROWS = 1000, SIZE = 1 << 20 };
    g_autofree char *bytes = g_strnfill(SIZE + 1, 'x');
    g_autofree uint8_t *indices = g_malloc(ROWS);
    memset(indices, 1, ROWS);
    struct ArrowSchema words = {"u"};
    struct ArrowSchema field = {"C", "word", .dictionary = &words};
    struct ArrowSchema schema = {"+s", .n_children = 1, (struct ArrowSchema *[]){&field}};
    struct ArrowArray entries = {
        2, .n_buffers = 3, .buffers = (const void *[]){NULL, (int32_t[]){0, 1, SIZE + 1}, bytes}};
    struct ArrowArray column = {ROWS, .n_buffers = 2, .buffers = (const void *[]){NULL, indices},
                                .dictionary = &entries};
    struct ArrowArray array = {ROWS, .n_children = 1, .children = (struct ArrowArray *[]){&column}};

    g_autoptr(WeirArrowImporter) importer = weir_arrow_importer_new(&schema, NULL);
    g_autoptr(WeirBatch) batch =
        weir_arrow_import_rows(importer, &array, &(WeirArrowRows){0, ROWS}, NULL);
    g_assert_cmpuint(batch->length, >=, 1);
    g_assert_cmpuint(batch->length, <=, 16);
    g_assert_cmpuint(weir_column_text(batch->columns[0], batch->length - 1).size, ==, SIZE);
}

static void test_bytes_under_a_null_are_dropped_unjudged(void)
{
    struct ArrowSchema field = {"u", "word"};
    struct ArrowSchema schema = {"+s", .n_children = 1, (struct ArrowSchema *[]){&field}};
    struct ArrowArray column = {3, -1, .n_buffers = 3,
                                .buffers =
                                    (const void *[]){"\5", (int32_t[]){0, 1, 3, 5}, "a\xff\xffyz"}};
    struct ArrowArray array = {3, .n_children = 1, .children = (struct ArrowArray *[]){&column}};
    g_autoptr(WeirArrowImporter) importer = weir_arrow_importer_new(&schema, NULL);
    g_autoptr(WeirBatch) batch = weir_arrow_import_batch(importer, &array, NULL);
    g_autofree char *found = rows_as_json(batch, 0, 3);
    g_assert_cmpstr(found, ==, "{\"word\":\"a\"}{\"word\":null}{\"word\":\"yz\"}");
    g_assert_cmpuint(weir_column_text(batch->columns[0], 1).size, ==, 0);
}

static void test_wide_decimals_keep_every_digit(void)
{
    static const struct {
        WeirText bytes;
        int scale;
        const char *text;
    } cases[] = {
        {{"", 0}, 2, "0.00"},
        {{"\xff", 1}, 3, "-0.001"},
        {{"\x3b\x9a\xca\x00", 4}, 0, "1000000000"},
        {{"\x0c", 1}, -2, "1200"},
        {{"\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 17},
         1,
         "-4355614296588012332331194975126633106636.8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(WeirBuffer) out = {0};
        g_assert_true(weir_append_wide_decimal(&out, cases[i].bytes, cases[i].scale));
        g_assert_cmpstr(weir_buffer_string(&out), ==, cases[i].text);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/arrow/export-shares-columns",
                    test_export_shares_columns_and_outlives_the_batch);
    g_test_add_func("/arrow/slice-round-trip", test_a_slice_of_an_export_imports_as_the_same_rows);
    g_test_add_func("/arrow/wrong-shape", test_a_value_that_is_not_of_its_shape_is_refused);
    g_test_add_func("/arrow/large-rows", test_import_gives_fewer_rows_where_they_are_large);
    g_test_add_func("/arrow/bytes-under-null", test_bytes_under_a_null_are_dropped_unjudged);
    g_test_add_func("/arrow/wide-decimals", test_wide_decimals_keep_every_digit);
    return g_test_run();
}
