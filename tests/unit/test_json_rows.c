/* The row decoder against jansson, and the vector scanner against its portable twin. */
#include "jsonrows/decoder.h"
#include "jsonrows/scan.h"
#include <jansson.h>

enum { SEED = 20240131, ROUNDS = 4000 };
static const size_t jansson_flags = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;

#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static void append_space(WeirBuffer *out, GRand *random)
{
    static const char *const spaces[] = {"", "", "", "", " ", "\t", "\r\n  "};
    weir_buffer_append_string(out, PICK(random, spaces));
}

static void append_string(WeirBuffer *out, GRand *random)
{
    static const char *const pieces[] = {"a",
                                         " ",
                                         "é",
                                         "名",
                                         "\\\"",
                                         "\\\\",
                                         "\\n",
                                         "\\/",
                                         "\\u00e9",
                                         "\\u0000",
                                         "[{,",
                                         "}]:",
                                         "\\ud83d\\ude00",
                                         "a run longer than a vector is"};
    weir_buffer_append_string(out, "\"");
    for (int count = g_rand_int_range(random, 0, 7); count--;)
        weir_buffer_append_string(out, PICK(random, pieces));
    weir_buffer_append_string(out, "\"");
}

static void append_value(WeirBuffer *out, GRand *random, int depth);

static void append_container(WeirBuffer *out, GRand *random, int depth, bool is_object)
{
    static const char *const stems[] = {
        "k",
        "k",
        "k",
        "\\u00e9",
        "a key longer than one vector is",
        "a key that is longer than the sixty-four bytes of a label"};
    weir_buffer_append_string(out, is_object ? "{" : "[");
    for (int i = 0, count = g_rand_int_range(random, 0, 5); i < count; i++) {
        weir_buffer_append(out, ",", i > 0);
        append_space(out, random);
        if (is_object) {
            weir_buffer_printf(out, "\"%s %d\":", PICK(random, stems), i);
            append_space(out, random);
        }
        append_value(out, random, depth + 1);
        append_space(out, random);
    }
    weir_buffer_append_string(out, is_object ? "}" : "]");
}

static void append_value(WeirBuffer *out, GRand *random, int depth)
{
    static const char *const words[] = {"true",
                                        "false",
                                        "null",
                                        "0",
                                        "-0",
                                        "17",
                                        "-2.50",
                                        "1.5e-3",
                                        "0.1E+2",
                                        "1e5",
                                        "1234567890123456789012345678901234567890.5"};
    int choice = g_rand_int_range(random, 0, depth < 3 ? 6 : 4);
    if (choice < 2)
        weir_buffer_append_string(out, PICK(random, words));
    else if (choice < 4)
        append_string(out, random);
    else
        append_container(out, random, depth, choice == 4);
}

static void spoil(WeirBuffer *text, GRand *random)
{
    static const char bytes[] = "\"\\{}[],:.-+e01 \n\tu\x01";
    size_t at = (size_t)g_rand_int_range(random, 0, (int)text->size);
    if (g_rand_int_range(random, 0, 8) == 0)
        text->size = at;
    else if ((uint8_t)text->data[at] < 0x80)
        text->data[at] = bytes[g_rand_int_range(random, 0, sizeof bytes - 1)];
}

static bool accepts(const JsonScanner *scanner, WeirBuffer *text, JsonScan *scan)
{
    const char *start = weir_buffer_string(text), *end = start + text->size;
    const char *after = scanner->value(scan, json_skip_space_until(start, end));
    return after && json_skip_space_until(after, end) == end;
}

static void test_accepts_what_jansson_accepts(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_auto(WeirBuffer) text = {0};
    size_t refused = 0;
    for (int round = 0; round < ROUNDS * 5; round++) {
        text.size = 0;
        append_value(&text, random, 0);
        spoil(&text, random);
        json_error_t error;
        json_t *expected = json_loadb(text.data, text.size, jansson_flags, &error);
        bool is_valid = expected;
        json_decref(expected);
        if (!is_valid && (json_error_code(&error) == json_error_numeric_overflow ||
                          json_error_code(&error) == json_error_null_byte_in_key))
            continue;
        JsonScan chosen = {0}, portable = {0};
        g_assert_cmpint(accepts(json_scanner(), &text, &chosen), ==, is_valid);
        g_assert_cmpint(accepts(&json_scanner_portable, &text, &portable), ==, is_valid);
        g_assert_true(chosen.stop == portable.stop);
        refused += !is_valid;
    }
    g_assert_cmpuint(refused, >, ROUNDS);
}

static void assert_row_is(const WeirBatch *batch, size_t row, json_t *expected)
{
    size_t values = 0;
    for (size_t i = 0; i < batch->schema->count; i++) {
        WeirCell cell = ((const WeirCell *)batch->columns[i]->values)[row];
        WeirText text = weir_cell_text(batch->columns[i], cell);
        json_t *member = json_object_get(expected, batch->schema->fields[i].name);
        values += member != NULL;
        json_t *found = weir_cell_kind(cell) == WEIR_CELL_NULL ? json_null()
                        : weir_cell_kind(cell) == WEIR_CELL_STRING
                            ? json_stringn(text.data, text.size)
                            : json_loadb(text.data, text.size, jansson_flags, NULL);
        g_assert_true(json_equal(found, member ? member : json_null()));
        json_decref(found);
    }
    g_assert_cmpuint(values, ==, json_object_size(expected));
}

static void test_decodes_what_jansson_decodes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_auto(WeirBuffer) text = {0};
    for (int row = 0; row < ROUNDS; row++) {
        weir_buffer_append_string(&text, row ? "," : "[");
        append_container(&text, random, 0, true);
    }
    weir_buffer_append_string(&text, "]");
    json_t *expected = json_loadb(text.data, text.size, jansson_flags, NULL);

    g_autoptr(JsonDecoder) decoder = json_decoder_new(NULL, NULL);
    json_decoder_start(decoder, &(JsonText){text.data, text.size, 1, 1});
    size_t rows = 0;
    for (WeirStep step = WEIR_MORE; step == WEIR_MORE;) {
        g_autoptr(WeirBatch) batch = NULL;
        step = json_decoder_read(decoder, NULL, &batch, NULL);
        for (size_t row = 0; batch && row < batch->length; row++)
            assert_row_is(batch, row, json_array_get(expected, rows++));
    }
    g_assert_cmpuint(rows, ==, ROUNDS);
    json_decref(expected);
}

static void test_a_search_can_pause_anywhere(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_auto(WeirBuffer) text = {0};
    for (int round = 0; round < ROUNDS; round++) {
        text.size = 0;
        append_container(&text, random, 0, false);
        json_t *list = json_loadb(text.data, text.size, jansson_flags, NULL);
        const char *end = text.data + text.size;
        const char *pause = text.data + g_rand_int_range(random, 1, (int)text.size);
        const JsonScanner *scanner = round % 2 ? json_scanner() : &json_scanner_portable;
        JsonSearch search = {0};
        g_assert_null(scanner->search(&search, text.data + 1, pause));
        g_assert_true(scanner->search(&search, pause, end) == end - 1);
        g_assert_cmpint(search.commas + 1, ==, MAX(json_array_size(list), 1));
        json_decref(list);
    }
}

static void test_unique_keys_do_not_make_batches_of_nulls(void)
{
    enum { ROWS = 20000 };
    g_auto(WeirBuffer) text = {0};
    for (int row = 0; row < ROWS; row++)
        weir_buffer_printf(&text, "{\"k%d\":1}\n", row);
    g_autoptr(JsonDecoder) decoder = json_decoder_new(NULL, NULL);
    json_decoder_start(decoder, &(JsonText){text.data, text.size, 1, 1, .is_lines = true});
    size_t rows = 0, cells = 0;
    for (WeirStep step = WEIR_MORE; step == WEIR_MORE;) {
        g_autoptr(WeirBatch) batch = NULL;
        step = json_decoder_read(decoder, NULL, &batch, NULL);
        g_assert_cmpint(weir_batch_row(batch, 0), ==, rows + 1);
        rows += batch->length;
        cells += batch->length * batch->schema->count;
    }
    g_assert_cmpuint(rows, ==, ROWS);
    g_assert_cmpuint(cells, <, ROWS * 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/accepts-what-jansson-accepts", test_accepts_what_jansson_accepts);
    g_test_add_func("/json/decodes-what-jansson-decodes", test_decodes_what_jansson_decodes);
    g_test_add_func("/json/a-search-can-pause-anywhere", test_a_search_can_pause_anywhere);
    g_test_add_func("/json/unique-keys-do-not-make-batches-of-nulls",
                    test_unique_keys_do_not_make_batches_of_nulls);
    return g_test_run();
}
