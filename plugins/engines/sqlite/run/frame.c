#include "run/frame.h"

static Part part_new(const Item *item, const WeirBatch *batch, uint32_t *rows)
{
    return (Part){item, weir_batch_ref(batch), rows, g_new0(WeirColumn *, batch->schema->count)};
}

static void forget_columns(Part *part)
{
    for (size_t i = 0; i < part->batch->schema->count; i++)
        g_clear_pointer(&part->taken[i], weir_column_unref);
}

static uint32_t *chosen_rows(const uint32_t *rows, const uint32_t *chosen, size_t count)
{
    uint32_t *result = g_new(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        result[i] = rows ? rows[chosen[i]] : chosen[i];
    return result;
}

Frame *frame_new(const Item *item, const WeirBatch *batch)
{
    Frame *frame = g_new(Frame, 1);
    *frame = (Frame){batch->length, NULL, 1, g_new(Part, 1)};
    frame->parts[0] = part_new(item, batch, NULL);
    return frame;
}

Frame *frame_join(const Frame *left, const uint32_t *left_rows, const Item *item,
                  const WeirBatch *batch, const uint32_t *rows, size_t length)
{
    Frame *frame = g_new(Frame, 1);
    *frame = (Frame){length, chosen_rows(NULL, left_rows, length), left->count + 1,
                     g_new(Part, left->count + 1)};
    /* Where each row has found exactly one match, the left columns stay as they are. */
    bool same = length == left->length;
    for (size_t i = 0; same && i < length; i++)
        same = left_rows[i] == i;
    for (size_t i = 0; i < left->count; i++) {
        const Part *part = &left->parts[i];
        frame->parts[i] =
            part_new(part->item, part->batch,
                     same && !part->rows ? NULL : chosen_rows(part->rows, left_rows, length));
    }
    frame->parts[left->count] = part_new(item, batch, chosen_rows(NULL, rows, length));
    return frame;
}

void frame_free(Frame *frame)
{
    for (Part *part = frame->parts; part < frame->parts + frame->count; part++) {
        forget_columns(part);
        weir_batch_unref(part->batch);
        g_free(part->rows);
        g_free(part->taken);
    }
    g_free(frame->parts);
    g_free(frame->origins);
    g_free(frame);
}

WeirColumn *frame_column(Frame *frame, const Expr *column)
{
    Part *part = frame->parts;
    while (part->item != column->item)
        part++;
    size_t slot = column_slot(column);
    if (!part->rows)
        return part->batch->columns[slot];
    if (!part->taken[slot])
        part->taken[slot] = weir_column_take(part->batch->columns[slot], part->rows, frame->length);
    return part->taken[slot];
}

static void keep_rows(uint32_t **rows, const uint32_t *kept, size_t count)
{
    g_autofree uint32_t *before = *rows;
    *rows = chosen_rows(before, kept, count);
}

void frame_keep(Frame *frame, const uint32_t *rows, size_t count)
{
    if (count == frame->length)
        return;
    for (Part *part = frame->parts; part < frame->parts + frame->count; part++) {
        forget_columns(part);
        keep_rows(&part->rows, rows, count);
    }
    if (frame->origins)
        keep_rows(&frame->origins, rows, count);
    frame->length = count;
}

WeirBatch *frame_new_batch(const Frame *frame, const WeirSchema *schema)
{
    const Part *part = frame->parts;
    const WeirBatch *origin = part->batch;
    if (!part->rows)
        return weir_batch_new_like(schema, origin);
    WeirBatch *batch = weir_batch_new(schema, frame->length);
    batch->source = origin->source;
    batch->first_row = origin->first_row;
    batch->first_line = origin->first_line;
    if (origin->first_row) {
        g_autofree uint32_t *steps = chosen_rows(origin->row_steps, part->rows, frame->length);
        weir_batch_set_row_steps(batch, steps);
    }
    if (origin->first_line) {
        g_autofree uint32_t *steps = chosen_rows(origin->line_steps, part->rows, frame->length);
        weir_batch_set_line_steps(batch, steps);
    }
    return batch;
}

void frame_blame(const Frame *frame, size_t row, GError **error)
{
    const WeirBatch *batch = frame->count ? frame->parts[0].batch : NULL;
    if (!batch || !batch->source || !batch->first_row || row >= frame->length)
        return;
    row = frame->parts[0].rows ? frame->parts[0].rows[row] : row;
    g_prefix_error(error, "%s, %s %" G_GINT64_FORMAT ": ", batch->source,
                   batch->first_line ? "line" : "row",
                   batch->first_line ? weir_batch_line(batch, row) : weir_batch_row(batch, row));
}
