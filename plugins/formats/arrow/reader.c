/* A split is some rows of a record batch, or all of one that is decompressed in memory. */
#include "arrow.h"

typedef struct {
    IpcReader *messages;
    WeirSchema *columns;
    IpcBatch *batch; /* being divided */
    int64_t divided;
    int64_t rows; /* in earlier splits */
} Reader;

typedef struct {
    IpcBatch *batch;
    int64_t next;
    int64_t end;
    int64_t rows_before; /* the record batch */
    size_t step;
} Split;

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    IpcReader *messages = ipc_reader_new(request->context, request->input, error);
    if (!messages)
        return NULL;
    Reader *reader = g_new0(Reader, 1);
    reader->messages = messages;
    reader->columns = weir_schema_ref(ipc_reader_schema(messages));
    return reader;
}

static const WeirSchema *schema(void *self)
{
    return ipc_reader_schema(((Reader *)self)->messages);
}

static void hint(void *self, const WeirHints *hints)
{
    Reader *reader = self;
    weir_schema_unref(reader->columns);
    reader->columns = weir_hints_select(hints, schema(self));
}

static WeirStep next_split(void *self, void **next, WeirError **error)
{
    Reader *reader = self;
    while (!reader->batch || reader->divided == ipc_batch_length(reader->batch)) {
        ipc_batch_unref(reader->batch);
        reader->divided = 0;
        if (!ipc_reader_next(reader->messages, reader->columns, &reader->batch, error))
            return WEIR_FAILED;
        if (!reader->batch)
            return WEIR_DONE;
    }
    size_t step = ipc_batch_step(reader->batch);
    int64_t count = ipc_batch_length(reader->batch) - reader->divided;
    if (count > INT64_MAX - 1 - reader->rows) {
        weir_fail(error, "the Arrow data is damaged: it claims too many rows");
        return WEIR_FAILED;
    }
    if (ipc_batch_is_divisible(reader->batch))
        count = MIN(count, (int64_t)step);
    Split *split = *next = g_new(Split, 1);
    *split = (Split){ipc_batch_ref(reader->batch), reader->divided, reader->divided + count,
                     reader->rows - reader->divided, step};
    reader->divided += count;
    reader->rows += count;
    return WEIR_MORE;
}

static WeirStep read_split(void *self G_GNUC_UNUSED, void *data, WeirBatch **batch,
                           WeirError **error)
{
    Split *split = data;
    size_t count = MIN(split->step, (size_t)(split->end - split->next));
    int64_t first_row = split->rows_before + split->next + 1;
    *batch = ipc_batch_read(split->batch, split->next, count, error);
    if (!*batch) {
        g_prefix_error(error, "rows %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ", ", first_row,
                       first_row + (int64_t)count - 1);
        return WEIR_FAILED;
    }
    (*batch)->first_row = first_row;
    split->next += (int64_t)(*batch)->length;
    split->step = (*batch)->length;
    return split->next < split->end ? WEIR_MORE : WEIR_DONE;
}

static void free_split(void *self G_GNUC_UNUSED, void *data)
{
    Split *split = data;
    ipc_batch_unref(split->batch);
    g_free(split);
}

static void close_reader(void *self)
{
    Reader *reader = self;
    ipc_batch_unref(reader->batch);
    ipc_reader_free(reader->messages);
    weir_schema_unref(reader->columns);
    g_free(reader);
}

const WeirSourceClass arrow_reader = {
    .size = sizeof arrow_reader,
    .open = open_reader,
    .schema = schema,
    .hint = hint,
    .next_split = next_split,
    .read = read_split,
    .free_split = free_split,
    .close = close_reader,
};
