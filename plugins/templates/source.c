/* A source of rows, for example:// URLs. It counts: replace that with your system's rows. */
#include <stdio.h>
#include <stdlib.h>
#include <weir/plugin.h>

enum { BATCH_ROWS = 4096 };

typedef struct {
    int64_t rows;
} Config;

typedef struct {
    const Config *config;
    WeirSchema *schema;
    int64_t next;
} Source;

/* Each is a flag, a YAML key and a URL parameter. */
static const WeirOption options[] = {
    {.name = "rows",
     .type = WEIR_OPTION_INTEGER,
     .offset = offsetof(Config, rows),
     .fallback = "10",
     .help = "How many rows to give"},
    {0},
};

/* Connect here; request->url says to what. */
static void *open_source(const WeirSourceRequest *request, WeirError **error)
{
    static const WeirField fields[] = {{.name = "id", .type = WEIR_INT64},
                                       {.name = "label", .type = WEIR_TEXT}};
    Source *source = calloc(1, sizeof *source);
    if (!source) {
        weir_fail(error, "out of memory");
        return NULL;
    }
    source->config = request->config;
    source->schema = weir_schema_new(fields, 2);
    return source;
}

static const WeirSchema *source_schema(void *self)
{
    return ((Source *)self)->schema;
}

/* Called until it returns WEIR_DONE. On a failure, call weir_fail() and return WEIR_FAILED. */
static WeirStep read_batch(void *self, void *split, WeirBatch **out, WeirError **error)
{
    Source *source = self;
    WeirBatch *batch = *out = weir_batch_new_empty(source->schema, BATCH_ROWS);
    for (; batch->length < BATCH_ROWS && source->next < source->config->rows; batch->length++) {
        char label[32];
        int size = snprintf(label, sizeof label, "row %lld", (long long)++source->next);
        weir_column_append_integer(batch->columns[0], source->next);
        weir_column_append(batch->columns[1], label, (size_t)size);
    }
    return source->next < source->config->rows ? WEIR_MORE : WEIR_DONE;
}

static void close_source(void *self)
{
    weir_schema_unref(((Source *)self)->schema);
    free(self);
}

static const WeirSourceClass source_class = {
    .size = sizeof source_class,
    .options = options,
    .config_size = sizeof(Config),
    .open = open_source,
    .schema = source_schema,
    .read = read_batch,
    .close = close_source,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "example",
    .summary = "Counts rows",
    .schemes = "example",
    .source = &source_class,
};

WEIR_MODULE(&plugin)
