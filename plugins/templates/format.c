/* A format, for .example files. As it stands it has a JSON object on each line: change parse_line()
 * and append_row() to make it yours. The core deals with storage, compression and types. */
#include <weir/plugin.h>

/* Adds a cell for each of the line's values. Returns what is wrong with the line, or NULL. */
static const char *parse_line(WeirText line, WeirRecords *records, WeirBuffer scratch[3])
{
    scratch[0].size = 0;
    if (!weir_json_append_compact(&scratch[0], line) || scratch[0].data[0] != '{')
        return "the line is not a JSON object";
    WeirText rest = {scratch[0].data, scratch[0].size}, key, value;
    while (weir_json_next(&rest, &key, &value)) {
        WeirCellKind kind = weir_json_kind(value);
        if (kind == WEIR_CELL_STRING)
            value = weir_json_string(value, &scratch[1]);
        weir_records_add(records, weir_json_string(key, &scratch[2]), kind, value);
    }
    return NULL;
}

static void append_row(WeirBuffer *out, const WeirBatch *batch, size_t row)
{
    weir_json_append_row(out, batch, row);
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    return weir_chunker_new(request->context, request->input, weir_cut_lines, NULL, error);
}

static WeirStep next_chunk(void *chunker, void **split, WeirError **error)
{
    if (!weir_chunker_next(chunker, (WeirChunk **)split, error))
        return WEIR_FAILED;
    return *split ? WEIR_MORE : WEIR_DONE;
}

/* Runs on many threads at once, each with a chunk of whole lines. */
static WeirStep read_chunk(void *chunker, void *split, WeirBatch **batch, WeirError **error)
{
    WeirChunk *chunk = split;
    if (!weir_chunk_load(chunk, error))
        return WEIR_FAILED;
    WeirRecords *records = weir_records_new(chunk);
    WeirBuffer scratch[3] = {0};
    for (WeirText rest = {chunk->data, chunk->size}, line; weir_next_line(&rest, &line);)
        weir_records_end(records, line, line.size ? parse_line(line, records, scratch) : NULL);
    for (int i = 0; i < 3; i++)
        weir_buffer_clear(&scratch[i]);
    *batch = weir_records_finish(records);
    return WEIR_DONE;
}

static void free_chunk(void *chunker, void *split)
{
    weir_chunk_unref(split);
}

static void close_reader(void *chunker)
{
    weir_chunker_free(chunker);
}

/* The writer has no state of its own, so its request serves. */
static void *open_writer(const WeirSinkRequest *request, WeirError **error)
{
    return (void *)request;
}

/* Runs on many threads at once; the core writes the pieces in order. */
static bool encode(void *request, WeirPiece *piece, WeirError **error)
{
    for (size_t row = 0; row < piece->batches[0]->length; row++) {
        append_row(&piece->bytes, piece->batches[0], row);
        weir_buffer_append_string(&piece->bytes, "\n");
    }
    return true;
}

static void close_writer(void *request)
{
}

static const WeirSourceClass reader = {
    .size = sizeof reader,
    .open = open_reader,
    .next_split = next_chunk,
    .read = read_chunk,
    .free_split = free_chunk,
    .close = close_reader,
};

static const WeirWriterClass writer = {
    .size = sizeof writer,
    .open = open_writer,
    .encode = encode,
    .close = close_writer,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "example",
    .summary = "A record on each line",
    .suffixes = "example",
    .reader = &reader,
    .writer = &writer,
};

WEIR_MODULE(&plugin)
