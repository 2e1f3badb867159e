/* Spelling and parsing values, against libc, GLib and jansson. Every random run has a fixed seed.
 */
#include "batch/utf8.h"

#include <float.h>
#include <glib.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <weir/autoptr.h>

enum { ROUNDS = 20000 };
static GRand *dice;

static WeirText text_of(const char *string)
{
    return (WeirText){string, strlen(string)};
}

static uint64_t random_bits(void)
{
    return (uint64_t)g_rand_int(dice) << 32 | g_rand_int(dice);
}

static int64_t random_integer(void)
{
    return (int64_t)random_bits() >> g_rand_int_range(dice, 0, 64);
}

static WeirField field_of(const char *type)
{
    WeirField field = {.name = "v"};
    g_assert_true(weir_field_parse_type(&field, type, NULL));
    return field;
}

static char *spell(const WeirField *field, const WeirColumn *column, size_t row)
{
    g_autoptr(WeirColumn) text = weir_column_to_text(field, column);
    WeirText value = weir_column_text(text, row);
    return weir_column_is_null(text, row) ? NULL : g_strndup(value.data, value.size);
}

static void integers_match_printf(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        int64_t value = random_integer(), parsed;
        char ours[WEIR_FORMAT_SIZE], theirs[32];
        ours[weir_format_int64(ours, value)] = '\0';
        snprintf(theirs, sizeof theirs, "%" G_GINT64_FORMAT, value);
        g_assert_cmpstr(ours, ==, theirs);
        g_assert_true(weir_parse_int64(text_of(ours), &parsed) && parsed == value);
    }
}

static double random_double(int round)
{
    uint64_t bits = random_bits();
    double value;
    memcpy(&value, &bits, sizeof value);
    if (round % 3 == 0 && isfinite(value))
        return value;
    if (round % 3 == 1)
        return ldexp((double)(bits >> g_rand_int_range(dice, 11, 64)),
                     g_rand_int_range(dice, -70, 0));
    return (double)random_integer() / pow(10, g_rand_int_range(dice, 0, 20));
}

static int significant_digits(const char *text)
{
    int count = 0, kept = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        kept = *text > '0' ? count : kept;
    }
    return kept;
}

static void floats_are_shortest_and_read_back(void)
{
    WeirField field = field_of("float64");
    g_autoptr(WeirColumn) column = weir_column_new(WEIR_FLOAT64, 0);
    for (int i = 0; i < ROUNDS; i++) {
        double value = random_double(i);
        char ours[WEIR_FORMAT_SIZE], shorter[40];
        ours[weir_format_float64(ours, value)] = '\0';
        g_assert_cmpfloat(strtod(ours, NULL), ==, value);
        snprintf(shorter, sizeof shorter, "%.16e", value);
        if (significant_digits(ours) == 17)
            g_assert_true(strtold(ours, NULL) == strtold(shorter, NULL));
        if (significant_digits(ours) > 1) {
            snprintf(shorter, sizeof shorter, "%.*e", significant_digits(ours) - 2, value);
            g_assert_cmpfloat(strtod(shorter, NULL), !=, value);
        }
        g_assert_true(weir_column_append_parsed(column, &field, text_of(ours)));
        g_assert_cmpfloat(((double *)column->values)[i], ==, value);
    }
}

static void a_float_is_refused_unless_it_prints_back(void)
{
    WeirField field = field_of("float64");
    g_autoptr(WeirColumn) column = weir_column_new(WEIR_FLOAT64, 0);
    for (int i = 0; i < ROUNDS; i++) {
        char digits[32], text[48], again[48];
        snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT, random_bits() | UINT64_C(1) << 63);
        int decimals = g_rand_int_range(dice, 13, 17);
        snprintf(text, sizeof text, "%c.%.*s7e%+03d", *digits, decimals, digits + 1,
                 g_rand_int_range(dice, -8, 18));
        double nearest = strtod(text, NULL), parsed;
        snprintf(again, sizeof again, "%.*e", decimals + 1, nearest);
        g_assert_true(weir_parse_float64(text_of(text), &parsed) && parsed == nearest);
        bool taken = weir_column_append_parsed(column, &field, text_of(text));
        g_assert_cmpint(taken, ==, g_str_equal(text, again));
        g_assert_true(!taken || ((double *)column->values)[column->length - 1] == nearest);
    }
}

static void timestamps_match_gmtime(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        time_t seconds = (time_t)(random_bits() % 284012524800) - 30610224000; /* 1000 to 9999 */
        struct tm parts;
        char ours[WEIR_FORMAT_SIZE], theirs[32];
        strftime(theirs, sizeof theirs, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
        ours[weir_format_timestamp(ours, seconds * 1000, WEIR_MILLIS, true)] = '\0';
        g_assert_cmpstr(ours, ==, theirs);
    }
}

static void every_timestamp_and_date_reads_back(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        int64_t value = i < 4 ? INT64_MIN : i < 8 ? INT64_MAX : random_integer(), parsed;
        WeirUnit unit = (WeirUnit)(i % 4 * 3);
        char text[WEIR_FORMAT_SIZE];
        bool zoned;
        size_t size = weir_format_timestamp(text, value, unit, i % 3 == 0);
        g_assert_true(weir_parse_timestamp((WeirText){text, size}, unit, &parsed, &zoned));
        g_assert_true(parsed == value && zoned == (i % 3 == 0));
        int32_t days = (int32_t)(value >> 32), parsed_days;
        g_assert_true(
            weir_parse_date((WeirText){text, weir_format_date(text, days)}, &parsed_days));
        g_assert_cmpint(parsed_days, ==, days);
    }
}

static void text_fits_a_type_only_without_loss(void)
{
    static const char *const cases[][3] = {
        {"int8", "-128", "-128"},
        {"int8", "128", NULL},
        {"int64", "-9223372036854775808", "-9223372036854775808"},
        {"int64", "9223372036854775808", NULL},
        {"uint64", "18446744073709551615", "18446744073709551615"},
        {"uint64", "-1", NULL},
        {"int32", "+3.0", "3"},
        {"int32", "3.5", NULL},
        {"float64", "2", "2.0"},
        {"float64", "-0.0", "-0.0"},
        {"float64", "5e-324", "5e-324"},
        {"float64", "1e999", NULL},
        {"float64", "1e-999", NULL},
        {"float64", "-inf", "-Infinity"},
        {"float32", "0.1", "0.1"},
        {"float32", "1e15", "1000000000000000.0"},
        {"float32", "3.4028235e38", "3.4028235e+38"},
        {"float32", "16777217", NULL},
        {"decimal(5,1)", "1.50", "1.5"},
        {"decimal(5,1)", "1.55", NULL},
        {"decimal(5,1)", "10000", NULL},
        {"decimal(38,38)", "-.00000000000000000000000000000000000001",
         "-0.00000000000000000000000000000000000001"},
        {"decimal(38,0)", "99999999999999999999999999999999999999",
         "99999999999999999999999999999999999999"},
        {"decimal(38,0)", "1e38", NULL},
        {"date", "2023-02-29", NULL},
        {"date", "-0001-12-31", "-0001-12-31"},
        {"date", "2024-01-31 00:00:00", "2024-01-31"},
        {"date", "2024-01-31 00:00:01", NULL},
        {"time", "24:00:00", "24:00:00"},
        {"time(9)", "01:02:03.000000001", "01:02:03.000000001"},
        {"time", "01:02:03.0000001", NULL},
        {"timestamptz", "2024-01-01 00:30:00.50+01", "2023-12-31T23:30:00.5Z"},
        {"timestamp(9)", "9999-12-31", NULL},
        {"uuid", "{00112233-4455-6677-8899-AABBCCDDEEFF}", "00112233-4455-6677-8899-aabbccddeeff"},
        {"binary", "aGk=", "aGk="},
        {"binary", "hi there", NULL},
        {"json", " [1, {\"a\" : \" b\"}] ", "[1,{\"a\":\" b\"}]"},
        {"text", "\xC0\x80", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeirField field = field_of(cases[i][0]);
        g_autoptr(WeirColumn) column = weir_column_new(field.type, 0);
        bool fits = weir_column_append_parsed(column, &field, text_of(cases[i][1]));
        g_autofree char *spelt = fits ? spell(&field, column, 0) : NULL;
        g_assert_cmpstr(spelt, ==, cases[i][2]);
        g_assert_cmpuint(column->length, ==, fits);
    }
}

static void count_misfit(void *count, G_GNUC_UNUSED size_t row, const char *message)
{
    g_assert_true(*message == '"');
    ++*(int *)count;
}

static void casts_report_what_they_cannot_keep(void)
{
    static const char *const cases[][4] = {
        {"int64", "300", "uint8", NULL},
        {"int64", "9007199254740993", "float64", NULL},
        {"int64", "12", "decimal(4,2)", "12.00"},
        {"int64", "1234", "binary", NULL},
        {"int64", "2", "bool", NULL},
        {"bool", "true", "int8", "1"},
        {"decimal(10,2)", "1.10", "float64", "1.1"},
        {"decimal(10,2)", "1.15", "decimal(10,1)", NULL},
        {"float64", "0.1", "float32", "0.1"},
        {"float64", "0.123456789", "float32", NULL},
        {"float64", "0.1", "decimal(5,3)", "0.100"},
        {"float64", "2.5", "int64", NULL},
        {"float64", "NaN", "int64", NULL},
        {"date", "2024-07-01", "timestamptz", "2024-06-30T22:00:00Z"},
        {"timestamp", "2024-03-31 02:30:00", "timestamptz", NULL},
        {"timestamptz", "2024-01-01 00:00:00Z", "timestamp", "2024-01-01T01:00:00"},
        {"timestamp", "2024-01-01 00:00:00.5", "timestamp(0)", NULL},
        {"text", "not json", "json", NULL},
        {"json", "\"2024-01-31\"", "date", "2024-01-31"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeirField from = field_of(cases[i][0]), to = field_of(cases[i][2]);
        g_autoptr(WeirColumn) column = weir_column_new(from.type, 0);
        weir_column_append_null(column);
        g_assert_true(weir_column_append_parsed(column, &from, text_of(cases[i][1])));
        int misfits = 0;
        g_autoptr(WeirColumn) cast =
            weir_column_cast(column, &from, &to, "Europe/Berlin", count_misfit, &misfits);
        g_autofree char *spelt = spell(&to, cast, 1);
        g_assert_cmpstr(spelt, ==, cases[i][3]);
        g_assert_true(weir_column_is_null(cast, 0) && misfits == !cases[i][3]);
    }
}

static void utf8_twins_agree_with_glib(void)
{
    static const uint8_t edges[] = {'a',  0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1,
                                    0xC2, 0xDF, 0xE0, 0xE1, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xFF};
    size_t count = sizeof edges;
    for (size_t pick = 0; pick < count * count * count * count; pick++) {
        char text[72];
        memset(text, 'x', sizeof text);
        size_t at = (size_t)g_rand_int_range(dice, 26, 66), size = at + 4 + pick % 3;
        for (size_t i = 0, rest = pick; i < 4; i++, rest /= count)
            text[at + i] = (char)edges[rest % count];
        bool valid = g_utf8_validate_len(text, size, NULL);
        text[3] = '\0';
        g_assert_true(weir_utf8_is_valid(text, size) == valid);
        g_assert_true(utf8_is_valid_portable(text, size) == valid);
    }
}

static WeirColumn *random_texts(size_t length)
{
    static const char *const pieces[] = {"\"", "\\", "\n", "\x01", "é", "plain words, a good many"};
    WeirColumn *column = weir_column_new(WEIR_TEXT, 0);
    while (column->length < length) {
        int count = g_rand_int_range(dice, -1, 5);
        for (int i = 0; i < count; i++)
            weir_buffer_append_string(&column->data,
                                      pieces[g_rand_int(dice) % G_N_ELEMENTS(pieces)]);
        (count < 0 ? weir_column_append_null : weir_column_end_value)(column);
    }
    return column;
}

static void jansson_reads_joined_rows(void)
{
    WeirField field = field_of("text");
    g_autoptr(WeirColumn) texts = random_texts(3000);
    g_autoptr(WeirColumn) json = weir_column_to_json(&field, texts);
    g_auto(WeirBuffer) joined = {0}, single = {0};
    WeirRowPart part = {text_of("{\"a label of more than sixteen bytes\":"), json, text_of("null")};
    weir_buffer_append_string(&joined, "[");
    weir_rows_join(&joined, &part, 1, texts->length, text_of("},"));
    joined.data[joined.size - 1] = ']';
    json_auto_t *rows = json_loadb(joined.data, joined.size, 0, NULL);
    g_assert_cmpuint(json_array_size(rows), ==, texts->length);
    for (size_t row = 0; row < texts->length; row++) {
        json_t *value = json_object_iter_value(json_object_iter(json_array_get(rows, row)));
        g_assert_true(json_is_null(value) == weir_column_is_null(texts, row));
        if (json_is_null(value))
            continue;
        WeirText text = weir_column_text(texts, row), quoted = weir_column_text(json, row);
        g_assert_cmpmem(json_string_value(value), json_string_length(value), text.data, text.size);
        single.size = 0;
        weir_json_append_value(&single, &field, texts, row);
        g_assert_cmpmem(single.data, single.size, quoted.data, quoted.size);
    }
}

static void json_is_valid_exactly_when_jansson_says_so(void)
{
    static const char *const tokens[] = {"[",
                                         "]",
                                         "{",
                                         "}",
                                         ",",
                                         ":",
                                         " ",
                                         "\"k\":",
                                         "\"",
                                         "1",
                                         "0",
                                         "-",
                                         ".5",
                                         "e1",
                                         "true",
                                         "null",
                                         "\\",
                                         "\"\\u00e9\"",
                                         "\"\\ud83d\\ude00\"",
                                         "\"\\ud83d\"",
                                         "[]",
                                         "{}"};
    int valid = 0;
    for (int i = 0; i < 5 * ROUNDS; i++) {
        g_auto(WeirBuffer) text = {0}, compact = {0};
        for (int count = g_rand_int_range(dice, 1, 6); count > 0; count--)
            weir_buffer_append_string(&text, tokens[g_rand_int(dice) % G_N_ELEMENTS(tokens)]);
        json_auto_t *theirs = json_loadb(text.data, text.size, JSON_DECODE_ANY, NULL);
        bool taken = weir_json_append_compact(&compact, (WeirText){text.data, text.size});
        json_auto_t *ours =
            taken ? json_loadb(compact.data, compact.size, JSON_DECODE_ANY, NULL) : NULL;
        g_assert_true(theirs ? json_equal(ours, theirs) : !taken && !compact.size);
        valid += taken;
    }
    g_assert_cmpint(valid, >, 1000);
}

static void assert_same_row(const WeirColumn *a, size_t a_row, const WeirColumn *b, size_t b_row)
{
    g_assert_true(weir_column_is_null(a, a_row) == weir_column_is_null(b, b_row));
    g_assert_cmpint(weir_column_compare(a, a_row, b, b_row), ==, 0);
}

static void taken_and_appended_rows_keep_values_and_nulls(void)
{
    g_autoptr(WeirColumn) texts = random_texts(200);
    g_autoptr(WeirColumn) appended = weir_column_new(WEIR_TEXT, 0);
    uint32_t rows[2000];
    size_t nulls = 0;
    while (appended->length < 1900) {
        size_t first = g_rand_int(dice) % 150, count = g_rand_int(dice) % 50;
        for (size_t i = 0; i < count; i++)
            rows[appended->length + i] = (uint32_t)(first + i);
        weir_column_append_rows(appended, texts, first, count);
    }
    g_autoptr(WeirColumn) taken = weir_column_take(texts, rows, appended->length);
    for (size_t i = 0; i < taken->length; i++) {
        assert_same_row(taken, i, texts, rows[i]);
        assert_same_row(appended, i, texts, rows[i]);
        nulls += weir_column_is_null(texts, rows[i]);
    }
    g_assert_cmpuint(weir_column_null_count(taken), ==, nulls);
}

static void made_up_names_never_displace_real_ones(void)
{
    const WeirField fields[] = {{"a"}, {"a"}, {"a_2"}, {" "}, {"a"}};
    const char *const names[] = {"a", "a_3", "a_2", "_c3", "a_4"};
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, G_N_ELEMENTS(fields));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmpint(weir_schema_find(schema, names[i]), ==, (ptrdiff_t)i);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    dice = g_rand_new_with_seed(1);
#define ADD(test) g_test_add_func("/values/" #test, test)
    ADD(integers_match_printf);
    ADD(floats_are_shortest_and_read_back);
    ADD(a_float_is_refused_unless_it_prints_back);
    ADD(timestamps_match_gmtime);
    ADD(every_timestamp_and_date_reads_back);
    ADD(text_fits_a_type_only_without_loss);
    ADD(casts_report_what_they_cannot_keep);
    ADD(utf8_twins_agree_with_glib);
    ADD(jansson_reads_joined_rows);
    ADD(json_is_valid_exactly_when_jansson_says_so);
    ADD(taken_and_appended_rows_keep_values_and_nulls);
    ADD(made_up_names_never_displace_real_ones);
    return g_test_run();
}
