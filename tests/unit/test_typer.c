/* Inference and cell decoding. A column is written as its cells with | between them. A cell is bare
 * unless it starts with one of KIND_MARKS. */
#include "batch/typer.h"

#include <string.h>

static const char KIND_MARKS[] = "~ =$&#?^@%"; /* in the order of WeirCellKind */
static const WeirField cells_field = {.name = "v", .type = WEIR_CELLS};
static const CellRules usual = {.infer = true, .shapes = true};

static WeirColumn *cells_of(const char *written)
{
    WeirColumn *column = weir_column_new(WEIR_CELLS, 0);
    g_auto(GStrv) cells = g_strsplit(written, "|", -1);
    for (char **cell = cells; *cell; cell++) {
        const char *mark = **cell && **cell != ' ' ? strchr(KIND_MARKS, **cell) : NULL;
        const char *text = *cell + (mark != NULL);
        weir_column_append_cell(column, mark ? (WeirCellKind)(mark - KIND_MARKS) : WEIR_CELL_BARE,
                                text, strlen(text));
    }
    return column;
}

static void append_shape(const WeirField *field, WeirBuffer *out)
{
    if (!field->child_count)
        weir_field_append_type(field, out);
    for (size_t i = 0; i < field->child_count; i++) {
        bool list = field->shape == WEIR_SHAPE_LIST;
        weir_buffer_printf(out, list ? "[" : i ? ",%s:" : "{%s:", field->children[i].name);
        append_shape(&field->children[i], out);
        weir_buffer_append_string(out, list ? "]" : i + 1 == field->child_count ? "}" : "");
    }
}

static void note_misfit(void *rows, size_t row, G_GNUC_UNUSED const char *message)
{
    *(uint64_t *)rows |= UINT64_C(1) << row;
}

/* "TYPE VALUE|VALUE", with ~ for NULL and ! for a misfit; or NULL after a contradiction. */
static char *convert(const Typer *typer, const WeirField *field, const WeirColumn *column)
{
    uint64_t misfits = 0;
    size_t contradiction = SIZE_MAX;
    g_autoptr(WeirColumn) values =
        typer_convert(typer, field, column, note_misfit, &misfits, &contradiction);
    if (!values) {
        g_assert_cmpuint(contradiction, <, column->length);
        return NULL;
    }
    g_auto(WeirBuffer) out = {0};
    append_shape(typer_field(typer), &out);
    for (size_t row = 0; row < values->length; row++) {
        weir_buffer_append_string(&out, row ? "|" : " ");
        if (weir_column_is_null(values, row))
            weir_buffer_append_string(&out, misfits >> row & 1 ? "!" : "~");
        else
            weir_text_append_value(&out, typer_field(typer), values, row);
    }
    return g_strdup(weir_buffer_string(&out));
}

static WeirField field_of(const char *type)
{
    WeirField field = {.name = "v"};
    g_assert_true(weir_field_parse_type(&field, type, NULL));
    return field;
}

static void expect(const CellRules *rules, const char *wanted, const char *cells,
                   const char *result)
{
    WeirField field = field_of(wanted ? wanted : "text");
    g_autoptr(Typer) typer = typer_new(rules, wanted ? &field : NULL);
    g_autoptr(WeirColumn) column = cells_of(cells);
    g_autoptr(GError) error = NULL;
    typer_observe(typer, &cells_field, column);
    if (!typer_resolve(typer, true, &error) || typer_doubt(typer)) {
        g_assert_true(g_str_has_prefix(result, "--"));
        g_assert_nonnull(strstr(error ? error->message : typer_doubt(typer), result));
        return;
    }
    g_autofree char *converted = convert(typer, &cells_field, column);
    g_assert_cmpstr(converted, ==, result);
}

static const char *const inferred[][2] = {
    {"1|-20||=|  3 |123456789012345678", "int64 1|-20|~|~|3|123456789012345678"},
    {"-9223372036854775808|9223372036854775807", "int64 -9223372036854775808|9223372036854775807"},
    {"5|18446744073709551615", "uint64 5|18446744073709551615"},
    {"-5|18446744073709551615", "decimal(38,0) -5|18446744073709551615"},
    {"3|2.75|.5|1.5e-7|1e+20|NaN|-Infinity", "float64 3.0|2.75|0.5|1.5e-07|1e+20|NaN|-Infinity"},
    {"0.30000000000000004|0.10000000000000001", "float64 0.30000000000000004|0.1"},
    {"1.5|91234567890123456.789", "decimal(38,3) 1.500|91234567890123456.789"},
    {"#0.5|#9007199254740995", "decimal(38,1) 0.5|9007199254740995.0"},
    {"#1E5|#1e400", "text 1E5|1e400"},
    {"1|007", "text 1|007"},
    {"1|+4930123456", "text 1|+4930123456"},
    {"1|1E5", "text 1|1E5"},
    {"1.|2.", "text 1.|2."},
    {"0|1", "int64 0|1"},
    {"TRUE|false|", "bool true|false|~"},
    {"true|1", "text true|1"},
    {"1,234.50|7", "float64 1234.5|7.0"},
    {"1.234,50|1.000|-2,5", "float64 1234.5|1000.0|-2.5"},
    {"1.234|2.345", "float64 1.234|2.345"},
    {"1'234'567|1 000", "int64 1234567|1000"},
    {"1,234|5,678", "--decimal-separator"},
    {"1.5|2,5", "text 1.5|2,5"},
    {"192.168.100.200|10.100.100.100", "text 192.168.100.200|10.100.100.100"},
    {"601 234 567", "text 601 234 567"},
    {"2024-02-29|2024/1/5|31 Jan 2024|March 3, 2024",
     "date 2024-02-29|2024-01-05|2024-01-31|2024-03-03"},
    {"2024-02-29|2023-02-29", "text 2024-02-29|2023-02-29"},
    {"03.04.2024", "date 2024-04-03"},
    {"3/4/2024|1/31/2024", "date 2024-03-04|2024-01-31"},
    {"3/4/2024|31/1/2024", "date 2024-04-03|2024-01-31"},
    {"03/04/2024|05/06/2024", "--date-format"},
    {"31/01/24", "--date-format"},
    {"31/1/2024|1/31/2024", "text 31/1/2024|1/31/2024"},
    {"1.2.10|2024.1.3|12345-01-02", "text 1.2.10|2024.1.3|12345-01-02"},
    {"2024-01-31|1/31/2024 12:05 AM", "timestamp 2024-01-31T00:00:00|2024-01-31T00:05:00"},
    {"2024-01-31T10:00:00Z|2024-01-31 10:00:00.25+02:00",
     "timestamptz 2024-01-31T10:00:00Z|2024-01-31T08:00:00.25Z"},
    {"$2024-01-31T10:00:00.123456789", "timestamp 2024-01-31T10:00:00.123456789"},
    {"2024-01-31T10:00:00.123456789|9999-12-31", "text 2024-01-31T10:00:00.123456789|9999-12-31"},
    {"9:30|23:59:59.5", "time 09:30:00|23:59:59.5"},
    {"9:30|2024-01-31", "text 9:30|2024-01-31"},
    {"a||=", "text a|~|"},
    {"~NA|a|~null|b", "text ~|a|~|b"},
    {"~null|^[1]", "[int64] ~|[1]"},
    {"~7|1", "int64 ~|1"},
    {"~|~", "text ~|~"},
    {"$1|$2", "text 1|2"},
    {"$2024-01-31|$", "text 2024-01-31|"},
    {"#1.5|$NaN", "float64 1.5|NaN"},
    {"#1|$a|?true|~", "json 1|\"a\"|true|~"},
    {"#1|&a", "text 1|a"},
    {"#1|@2024-01-31", "text 1|2024-01-31"},
    {"%hi|&hi", "binary aGk=|aGk="},
    {"^[1]|a", "json [1]|\"a\""},
    {"^[1]|^[2.5,null]|^[]", "[float64] [1]|[2.5,null]|[]"},
    {"^{\"a\":1}|^{\"b\":[\"x\"],\"a\":\"y\"}",
     "{a:json,b:[text]} {\"a\":1}|{\"b\":[\"x\"],\"a\":\"y\"}"},
    {"^{\"a\":1,\"a\":2}", "json {\"a\":1,\"a\":2}"},
    {"^{}", "json {}"},
};

static void a_column_gets_the_type_that_keeps_every_value(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(inferred); i++)
        expect(&usual, NULL, inferred[i][0], inferred[i][1]);
}

static void a_wanted_type_drives_the_parsing(void)
{
    static const char *const cases[][3] = {
        {"text", "1.50|#2|", "text 1.50|2|~"},
        {"decimal(5,1)", "1.50|1.55|12345|x|-7", "decimal(5,1) 1.5|!|!|!|-7.0"},
        {"decimal(9,2)", "1.234,50|oops|2,5|1.000", "decimal(9,2) 1234.50|!|2.50|1000.00"},
        {"int32", "3.0|007|2147483648|true|=|1.234", "int32 3|7|!|1|~|!"},
        {"int64", "1,234", "--decimal-separator"},
        {"float64", "9007199254740993|1E5|$2", "float64 !|100000.0|2.0"},
        {"bool", "0|1|t|No|2", "bool false|true|true|false|!"},
        {"date", "03/04/2024|nonsense|13/04/2024", "date 2024-04-03|!|2024-04-13"},
        {"date", "03/04/2024", "--date-format"},
        {"timestamp(0)", "2024-01-31 10:00:00.5|2024-01-31 10:00:00.0",
         "timestamp !|2024-01-31T10:00:00"},
        {"json", "{\"a\": 1}|abc|$abc", "json {\"a\":1}|!|\"abc\""},
        {"binary", "aGk=|hi|%hi", "binary aGk=|!|aGk="},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect(&usual, cases[i][0], cases[i][1], cases[i][2]);
}

static void options_settle_spellings(void)
{
    const char *const nulls[] = {"NA", NULL};
    expect(&(CellRules){.infer = true, .nulls = nulls}, NULL, "1|NA", "int64 1|~");
    expect(&(CellRules){.infer = true, .nulls = nulls}, NULL, "=NA|NA", "text NA|~");
    expect(&(CellRules){.infer = false}, NULL, "1|2", "text 1|2");
    expect(&(CellRules){.infer = false}, NULL, "#1|#2", "int64 1|2");
    expect(&(CellRules){.infer = true, .decimal_separator = ","}, NULL, "1,234|1.000",
           "float64 1.234|1000.0");
    expect(&(CellRules){.infer = true, .decimal_separator = "."}, NULL, "1,234", "int64 1234");
    expect(&(CellRules){.infer = true, .date_format = "mdy"}, NULL, "03/04/24", "date 2024-03-04");
    expect(&(CellRules){.infer = true, .date_format = "%Y%m%d"}, NULL, "20240131",
           "date 2024-01-31");
    expect(&(CellRules){.infer = true, .date_format = "%Y%m%d"}, NULL, "123411", "int64 123411");
    expect(&(CellRules){.infer = true, .date_format = "%Y-%d-%m %H.%M.%S,%f"}, NULL,
           "2024-01-02 03.04.05,6", "timestamp 2024-02-01T03:04:05.6");
    expect(&(CellRules){.infer = true, .timezone = "Europe/Berlin"}, "timestamptz",
           "2024-07-01 12:00:00|2024-03-31 02:30:00", "timestamptz 2024-07-01T10:00:00Z|!");
}

static void typed_columns_widen_without_loss(void)
{
    static const char *const cases[][5] = {
        {"int32", "1", "int64", "2", "int64 1"},
        {"uint8", "255", "int8", "-1", "int16 255"},
        {"int64", "-1", "uint64", "1", "decimal(20,0) -1"},
        {"int64", "4", "float32", "4.5", "float64 4.0"},
        {"int64", "9007199254740993", "float64", "4.5", "text 9007199254740993"},
        {"decimal(5,1)", "1.5", "decimal(4,3)", "1", "decimal(7,3) 1.500"},
        {"decimal(38,0)", "1e30", "decimal(38,10)", "1", "text 1000000000000000000000000000000"},
        {"date", "2024-01-31", "timestamp(3)", "2024-01-31", "timestamp 2024-01-31T00:00:00"},
        {"date", "9999-12-31", "timestamp(9)", "2024-01-31", "text 9999-12-31"},
        {"bool", "true", "int8", "1", "text true"},
        {"int64", "4", NULL, "#4.5", "float64 4.0"},
        {"int64", "4", NULL, "#4.5|&n/a", "text 4"},
        {"int32", "4", NULL, "~|~", "int32 4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Typer) typer = typer_new(&usual, NULL);
        WeirField fields[2];
        WeirColumn *columns[2];
        for (int side = 0; side < 2; side++) {
            const char *type = cases[i][2 * side], *value = cases[i][2 * side + 1];
            fields[side] = type ? field_of(type) : cells_field;
            columns[side] = type ? weir_column_new(fields[side].type, 1) : cells_of(value);
            g_assert_true(!type || weir_column_append_parsed(columns[side], &fields[side],
                                                             (WeirText){value, strlen(value)}));
            typer_observe(typer, &fields[side], columns[side]);
        }
        g_assert_true(typer_resolve(typer, false, NULL));
        g_autofree char *converted = convert(typer, &fields[0], columns[0]);
        g_assert_cmpstr(converted, ==, cases[i][4]);
        weir_column_unref(columns[0]);
        weir_column_unref(columns[1]);
    }
}

/* Cells of the table above, now and then with one character changed. */
static WeirColumn *random_cells(GRand *dice, size_t family)
{
    static const char characters[] = "0123456789.,-: TZe";
    g_autoptr(WeirColumn) pool = cells_of(inferred[family][0]);
    WeirColumn *column = weir_column_new(WEIR_CELLS, 0);
    for (int count = g_rand_int_range(dice, 1, 3); count > 0; count--) {
        weir_column_append_rows(column, pool, g_rand_int(dice) % pool->length, 1);
        WeirCell cell = ((WeirCell *)column->values)[column->length - 1];
        size_t size = weir_cell_text(column, cell).size;
        if (size && weir_cell_kind(cell) == WEIR_CELL_BARE && g_rand_int(dice) % 3 == 0)
            column->data.data[cell.offset + g_rand_int(dice) % size] =
                characters[g_rand_int(dice) % strlen(characters)];
    }
    return column;
}

static void a_sample_gives_the_whole_inputs_result_or_a_contradiction(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int trusted = 0;
    for (int round = 0; round < 30000; round++) {
        g_autoptr(Typer) sampled = typer_new(&usual, NULL);
        g_autoptr(Typer) whole = typer_new(&usual, NULL);
        g_autoptr(GPtrArray) parts =
            g_ptr_array_new_with_free_func((GDestroyNotify)weir_column_unref);
        size_t family = g_rand_int(dice) % G_N_ELEMENTS(inferred);
        for (int i = 0; i < 3; i++) {
            if (g_rand_int(dice) % 4 == 0)
                family = g_rand_int(dice) % G_N_ELEMENTS(inferred);
            g_ptr_array_add(parts, random_cells(dice, family));
            g_autoptr(Typer) part = typer_new(&usual, NULL);
            typer_observe(part, &cells_field, parts->pdata[i]);
            typer_merge(whole, part);
        }
        typer_observe(sampled, &cells_field, parts->pdata[0]);
        g_assert_true(typer_resolve(sampled, false, NULL) && typer_resolve(whole, true, NULL));
        g_auto(WeirBuffer) early = {0}, late = {0};
        bool contradicted = false;
        for (int i = 0; i < 3; i++) {
            g_autofree char *guess = convert(sampled, &cells_field, parts->pdata[i]);
            g_autofree char *truth = convert(whole, &cells_field, parts->pdata[i]);
            g_assert_null(strchr(truth, '!'));
            contradicted |= !guess;
            weir_buffer_printf(&early, "%s; ", guess ? guess : "");
            weir_buffer_printf(&late, "%s; ", truth);
        }
        trusted += !contradicted;
        if (!contradicted)
            g_assert_cmpstr(weir_buffer_string(&early), ==, weir_buffer_string(&late));
    }
    g_assert_cmpint(trusted, >, 5000);
}

static char *infer(const WeirColumn *column)
{
    g_autoptr(Typer) typer = typer_new(&usual, NULL);
    typer_observe(typer, &cells_field, column);
    g_assert_true(typer_resolve(typer, true, NULL));
    return convert(typer, &cells_field, column);
}

/* A blank before a cell keeps it from the readers of plain spellings. */
static void quick_and_careful_readers_agree(void)
{
    static const char *const models[] = {"-12345.678",
                                         "0.1234567890123456",
                                         "123456789012345678",
                                         "1.5",
                                         "2024-02-28",
                                         "2024-12-31 23:59:59.125",
                                         "0000-01-01T00:00:00Z",
                                         "1969-12-31T10:00:00.5-05:30",
                                         "2024-01-31 10:00:00+02",
                                         "false"};
    static const char characters[] = "00112345678999.-+:/ TZe\xB1";
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    for (int round = 0; round < 40000; round++) {
        const char *model = models[round % G_N_ELEMENTS(models)];
        g_autofree char *cell = g_strdup(model);
        size_t size = strlen(cell);
        for (int changes = g_rand_int_range(dice, 0, 3); changes > 0; changes--)
            cell[g_rand_int(dice) % size] = characters[g_rand_int(dice) % strlen(characters)];
        if (g_rand_int(dice) % 3 == 0)
            cell[1 + g_rand_int(dice) % size] = '\0';
        g_autofree char *plain = g_strdup_printf("%s|%s", model, cell);
        g_autofree char *padded = g_strdup_printf(" %s| %s", model, cell);
        g_autoptr(WeirColumn) plain_cells = cells_of(plain), padded_cells = cells_of(padded);
        g_autofree char *quick = infer(plain_cells), *careful = infer(padded_cells);
        if (!g_str_has_prefix(quick, "text") || !g_str_has_prefix(careful, "text"))
            g_assert_cmpstr(quick, ==, careful);
        char *end;
        double nearest = strtod(cell, &end);
        if (g_str_has_prefix(quick, "float64") && !*end)
            g_assert_cmpfloat(strtod(strchr(quick, '|') + 1, NULL), ==, nearest);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/typer/" #test, test)
    ADD(a_column_gets_the_type_that_keeps_every_value);
    ADD(a_wanted_type_drives_the_parsing);
    ADD(options_settle_spellings);
    ADD(typed_columns_widen_without_loss);
    ADD(a_sample_gives_the_whole_inputs_result_or_a_contradiction);
    ADD(quick_and_careful_readers_agree);
    return g_test_run();
}
