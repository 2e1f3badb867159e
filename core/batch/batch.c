#include <glib.h>
#include <weir/batch.h>

typedef struct {
    WeirBatch public;
    gatomicrefcount references;
    GArray *faults;        /* of WeirFault; NULL until there is one */
    GStringChunk *strings; /* what the faults point to */
} Batch;

WeirBatch *weir_batch_new(const WeirSchema *schema, size_t length)
{
    Batch *self = g_new0(Batch, 1);
    g_atomic_ref_count_init(&self->references);
    self->public.schema = weir_schema_ref(schema);
    self->public.columns = g_new0(WeirColumn *, schema->count);
    self->public.length = length;
    return &self->public;
}

WeirBatch *weir_batch_new_empty(const WeirSchema *schema, size_t capacity)
{
    WeirBatch *batch = weir_batch_new(schema, 0);
    for (size_t i = 0; i < schema->count; i++)
        batch->columns[i] = weir_column_new(schema->fields[i].type, capacity);
    return batch;
}

static WeirBatch *new_from_same_source(const WeirSchema *schema, const WeirBatch *like,
                                       size_t length)
{
    WeirBatch *batch = weir_batch_new(schema, length);
    batch->source = like->source;
    batch->first_row = like->first_row;
    batch->first_line = like->first_line;
    return batch;
}

WeirBatch *weir_batch_new_like(const WeirSchema *schema, const WeirBatch *like)
{
    WeirBatch *batch = new_from_same_source(schema, like, like->length);
    weir_batch_set_row_steps(batch, like->row_steps);
    weir_batch_set_line_steps(batch, like->line_steps);
    return batch;
}

WeirBatch *weir_batch_ref(const WeirBatch *batch)
{
    g_atomic_ref_count_inc(&((Batch *)batch)->references);
    return (WeirBatch *)batch;
}

void weir_batch_unref(WeirBatch *batch)
{
    Batch *self = (Batch *)batch;
    if (!self || !g_atomic_ref_count_dec(&self->references))
        return;
    for (size_t i = 0; i < batch->schema->count; i++)
        weir_column_unref(batch->columns[i]);
    weir_schema_unref(batch->schema);
    g_free(batch->columns);
    g_free(batch->row_steps);
    g_free(batch->line_steps);
    g_clear_pointer(&self->faults, g_array_unref);
    g_clear_pointer(&self->strings, g_string_chunk_free);
    g_free(self);
}

static void replace_steps(uint32_t **own, const uint32_t *steps, size_t length)
{
    uint32_t *copy = g_memdup2(steps, length * sizeof *steps);
    g_free(*own);
    *own = copy;
}

void weir_batch_set_row_steps(WeirBatch *batch, const uint32_t *steps)
{
    replace_steps(&batch->row_steps, steps, batch->length);
}

void weir_batch_set_line_steps(WeirBatch *batch, const uint32_t *steps)
{
    replace_steps(&batch->line_steps, steps, batch->length);
}

static int64_t position(int64_t first, const uint32_t *steps, size_t index)
{
    return first ? first + (int64_t)(steps ? steps[index] : index) : 0;
}

int64_t weir_batch_row(const WeirBatch *batch, size_t index)
{
    return position(batch->first_row, batch->row_steps, index);
}

int64_t weir_batch_line(const WeirBatch *batch, size_t index)
{
    return position(batch->first_line, batch->line_steps, index);
}

static const char *keep_string(Batch *self, const char *string)
{
    return string ? g_string_chunk_insert(self->strings, string) : NULL;
}

void weir_batch_add_fault(WeirBatch *batch, const WeirFault *fault)
{
    Batch *self = (Batch *)batch;
    if (!self->faults) {
        self->faults = g_array_new(false, false, sizeof(WeirFault));
        self->strings = g_string_chunk_new(1024);
    }
    WeirFault copy = *fault;
    copy.source = keep_string(self, fault->source);
    copy.column = keep_string(self, fault->column);
    copy.message = keep_string(self, fault->message);
    copy.record = keep_string(self, fault->record);
    g_array_append_val(self->faults, copy);
}

const WeirFault *weir_batch_faults(const WeirBatch *batch, size_t *count)
{
    const GArray *faults = ((const Batch *)batch)->faults;
    *count = faults ? faults->len : 0;
    return faults ? (const WeirFault *)faults->data : NULL;
}

static uint32_t *take_steps(const uint32_t *steps, const uint32_t *rows, size_t count)
{
    uint32_t *taken = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        taken[i] = steps ? steps[rows[i]] : rows[i];
    return taken;
}

WeirBatch *weir_batch_take(const WeirBatch *batch, const uint32_t *rows, size_t count)
{
    WeirBatch *taken = new_from_same_source(batch->schema, batch, count);
    taken->unchecked_text = batch->unchecked_text;
    taken->row_steps = take_steps(batch->row_steps, rows, count);
    if (batch->first_line || batch->line_steps)
        taken->line_steps = take_steps(batch->line_steps, rows, count);
    for (size_t i = 0; i < batch->schema->count; i++) {
        if (batch->columns[i])
            taken->columns[i] = weir_column_take(batch->columns[i], rows, count);
    }
    return taken;
}

WeirBatch *weir_batch_slice(const WeirBatch *batch, size_t first, size_t count)
{
    g_autofree uint32_t *rows = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(first + i);
    return weir_batch_take(batch, rows, count);
}

size_t weir_batch_bytes(const WeirBatch *batch)
{
    size_t step_arrays = (batch->row_steps != NULL) + (batch->line_steps != NULL);
    size_t bytes = sizeof(Batch) + step_arrays * batch->length * sizeof(uint32_t);
    for (size_t i = 0; i < batch->schema->count; i++)
        bytes += batch->columns[i] ? weir_column_bytes(batch->columns[i]) : 0;
    return bytes;
}
