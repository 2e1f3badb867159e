/* Rows on their way through a pipeline. A frame only points at rows of batches, one batch for each
 * joined item, so a column is copied when it is first needed, and only for the rows still left. */
#pragma once

#include "query.h"

typedef struct {
    const Item *item;
    WeirBatch *batch;
    uint32_t *rows;     /* NULL: all, in order */
    WeirColumn **taken; /* for each of the batch's columns, or NULL */
} Part;

typedef struct {
    size_t length;
    uint32_t *origins; /* after a join, each row's place in the frame that was joined */
    size_t count;
    Part *parts;
} Frame;

Frame *frame_new(const Item *item, const WeirBatch *batch);
/* Row i is `left_rows[i]` of the frame with `rows[i]` of the item's batch. */
Frame *frame_join(const Frame *left, const uint32_t *left_rows, const Item *item,
                  const WeirBatch *batch, const uint32_t *rows, size_t length);
void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

/* Valid until the frame changes. */
WeirColumn *frame_column(Frame *frame, const Expr *column);
void frame_keep(Frame *frame, const uint32_t *rows, size_t count);
/* A batch with no columns set yet, which knows where its rows came from. */
WeirBatch *frame_new_batch(const Frame *frame, const WeirSchema *schema);
/* Puts the row's file and line before the message. */
void frame_blame(const Frame *frame, size_t row, GError **error);
