/* One row's element as it is parsed, and its conversion to cells. */
#pragma once

#include "jsonrows/cell_rows.h"
#include "repeats.h"

/* Start with `repeats` and zeros. */
typedef struct {
    Repeats *repeats;
    const Node *overturned; /* a list that earlier rows gave as a single value, or NULL */
    WeirBuffer items;       /* the row's element and all in it, in the document's order */
    WeirBuffer text;        /* of its elements, likewise */
    WeirBuffer attribute_text;
    WeirBuffer json;
    size_t open; /* the innermost open item */
} Record;

void record_clear(Record *record);

/* The first element opened is the row. */
void record_open(Record *record, Node *node);
void record_attribute(Record *record, Node *node, WeirText value);
void record_text(Record *record, WeirText text, bool is_cdata);
/* For xsi:nil="true" and xml:space="preserve" on the open element. */
void record_set_nil(Record *record);
void record_keep_space(Record *record);
/* Returns whether that was the row's own element. */
bool record_close(Record *record);

bool record_is_open(const Record *record);
bool record_check_size(const Record *record, GError **error);
/* Adds the closed record's cells to the open row. */
bool record_add_cells(Record *record, CellRows *rows, GError **error);
void record_reset(Record *record);
