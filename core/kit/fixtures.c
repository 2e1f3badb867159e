#include "kit/trial.h"

#include <string.h>

static const struct {
    const char *type;
    const char *values[8];
} samples[] = {
    {"bool", {"true", "false"}},
    {"int8", {"-128", "127"}},
    {"int16", {"-32768", "32767"}},
    {"int32", {"-2147483648", "2147483647"}},
    {"int64", {"-9223372036854775808", "9223372036854775807", "0"}},
    {"uint8", {"0", "255"}},
    {"uint16", {"0", "65535"}},
    {"uint32", {"0", "4294967295"}},
    {"uint64", {"0", "18446744073709551615"}},
    {"float32", {"0.1", "-3.4028235e+38", "1e-45"}},
    {"float64", {"0.1", "0.30000000000000004", "-1.7976931348623157e+308", "Infinity", "NaN"}},
    {"decimal(38,10)", {"9999999999999999999999999999.9999999999", "-0.0000000001", "1.5"}},
    {"text",
     {"plain", "", " two  words ", "a \"b\", c=d;\te\\n", "two\nlines", "é名😀", "007", "NULL"}},
    {"binary", {"AP8K", "YQ=="}},
    {"date", {"0001-01-01", "2024-02-29", "9999-12-31"}},
    {"time", {"00:00:00", "23:59:59.999999"}},
    {"timestamp", {"0001-01-01T00:00:00", "9999-12-31T23:59:59.999999"}},
    {"timestamp(9)", {"1969-12-31T23:59:59.999999999"}},
    {"timestamptz", {"2024-03-31T01:30:00.5Z"}},
    {"uuid", {"00112233-4455-6677-8899-aabbccddeeff"}},
    {"json", {"{\"a\":[1,null,\"x\"]}", "[]"}},
};

const char *const *trial_types(void)
{
    static const char *types[G_N_ELEMENTS(samples) + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        types[i] = samples[i].type;
    return types;
}

WeirBatch *trial_values(const char *type)
{
    size_t index = 0;
    while (!g_str_equal(samples[index].type, type))
        index++;
    WeirField fields[] = {{"id", WEIR_INT64}, {"v"}};
    weir_field_parse_type(&fields[1], type, NULL);
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, G_N_ELEMENTS(fields));
    WeirBatch *batch = weir_batch_new_empty(schema, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(samples->values) && samples[index].values[i]; i++) {
        const char *text = samples[index].values[i];
        if (!weir_column_append_parsed(batch->columns[1], &fields[1],
                                       (WeirText){text, strlen(text)}))
            g_error("%s is no %s", text, type);
    }
    weir_column_append_null(batch->columns[1]);
    while (batch->length < batch->columns[1]->length)
        weir_column_append_integer(batch->columns[0], (int64_t)++batch->length);
    return batch;
}

WeirBatch *trial_table(size_t first, size_t count)
{
    static const WeirField fields[] = {{"id", WEIR_INT64}, {"n", WEIR_INT64}, {"s", WEIR_TEXT}};
    g_autoptr(WeirSchema) schema = weir_schema_new(fields, G_N_ELEMENTS(fields));
    WeirBatch *batch = weir_batch_new_empty(schema, count);
    for (size_t id = first; id < first + count; id++) {
        g_autofree char *text = g_strdup_printf("row%zu", id % 97);
        weir_column_append_integer(batch->columns[0], (int64_t)id);
        if (id % 5 == 4)
            weir_column_append_null(batch->columns[1]);
        else
            weir_column_append_integer(batch->columns[1], (int64_t)(id * 7919 % 1000) - 500);
        weir_column_append(batch->columns[2], text, strlen(text));
    }
    batch->length = count;
    return batch;
}
