/* A split is a stripe, read a batch at a time. */
#include "stripe.h"

#include <weir/foreign.h>

#define BATCH_BYTES ((size_t)384 << 10)
/* A stripe does not say how large its rows are, so its first batches are small and find out. */
#define FIRST_BATCH_ROWS 64
#define GROWTH 8
#define MOST_BATCH_ROWS 16384

typedef struct {
    OrcFile *file;
    WeirSchema *wanted;
    size_t next_stripe;
    int64_t rows; /* in earlier stripes */
} Reader;

typedef struct {
    const OrcStripe *place;
    StripeReader *stripe;
    int64_t next_row;
    uint64_t rows_left;
    size_t batch_rows;
} Split;

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    OrcFile *file = orc_file_open(request->context, request->input, error);
    if (!file)
        return NULL;
    Reader *reader = g_new0(Reader, 1);
    reader->file = file;
    reader->wanted = weir_schema_ref(file->schema);
    return reader;
}

static const WeirSchema *schema(void *self)
{
    return ((Reader *)self)->file->schema;
}

static void hint(void *self, const WeirHints *hints)
{
    Reader *reader = self;
    weir_schema_unref(reader->wanted);
    reader->wanted = weir_hints_select(hints, reader->file->schema);
}

static WeirStep next_split(void *self, void **next, WeirError **error G_GNUC_UNUSED)
{
    Reader *reader = self;
    if (reader->next_stripe == reader->file->stripes->len)
        return WEIR_DONE;
    const OrcStripe *place =
        &g_array_index(reader->file->stripes, OrcStripe, reader->next_stripe++);
    size_t stored_row = place->data_size / MAX(place->rows, 1) + 1;
    Split *split = *next = g_new(Split, 1);
    *split = (Split){place, NULL, reader->rows + 1, place->rows,
                     MIN(BATCH_BYTES / stored_row + 1, FIRST_BATCH_ROWS)};
    reader->rows += (int64_t)place->rows;
    return WEIR_MORE;
}

static WeirStep read_split(void *self, void *data, WeirBatch **next, WeirError **error)
{
    const Reader *reader = self;
    Split *split = data;
    if (!split->rows_left)
        return WEIR_DONE;
    if (!split->stripe && !(split->stripe = stripe_open(reader->file, split->place, error)))
        return WEIR_FAILED;
    size_t rows = MIN(split->batch_rows, split->rows_left);
    g_autoptr(WeirBatch) batch = weir_batch_new(reader->wanted, rows);
    batch->first_row = split->next_row;
    if (!stripe_read_batch(split->stripe, batch, error)) {
        g_prefix_error(error, "rows %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ", ",
                       split->next_row, split->next_row + (int64_t)rows - 1);
        return WEIR_FAILED;
    }
    size_t fitting = BATCH_BYTES * rows / (weir_batch_bytes(batch) + 1) + 1;
    split->batch_rows = MIN(fitting, MIN(rows * GROWTH, MOST_BATCH_ROWS));
    split->next_row += (int64_t)rows;
    split->rows_left -= rows;
    if (split->stripe->broken_text)
        weir_batch_mend_text(&batch);
    *next = g_steal_pointer(&batch);
    return split->rows_left ? WEIR_MORE : WEIR_DONE;
}

static void free_split(void *self G_GNUC_UNUSED, void *data)
{
    Split *split = data;
    stripe_close(split->stripe);
    g_free(split);
}

static void close_reader(void *self)
{
    Reader *reader = self;
    weir_schema_unref(reader->wanted);
    orc_file_close(reader->file);
    g_free(reader);
}

static const WeirSourceClass orc_reader = {
    .size = sizeof orc_reader,
    .open = open_reader,
    .schema = schema,
    .hint = hint,
    .next_split = next_split,
    .read = read_split,
    .free_split = free_split,
    .close = close_reader,
};

static const WeirPlugin orc = {
    .size = sizeof orc,
    .name = "orc",
    .summary = "Apache ORC files",
    .flags = WEIR_FORMAT_RANDOM_ACCESS | WEIR_FORMAT_BINARY,
    .suffixes = "orc",
    .magic = "4f5243",
    .reader = &orc_reader,
};

WEIR_MODULE(&orc)
