/* The first rows of a text table or a sheet, as cells. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct {
    WeirText text; /* borrowed, and without the spaces around it */
    WeirCellKind kind;
} SampleCell;

typedef struct {
    size_t first;  /* in Sample.cells */
    size_t count;  /* of its cells */
    size_t filled; /* cells that are not empty */
} SampleRow;

/* All zeros is an empty sample. */
typedef struct {
    WeirBuffer cells;
    WeirBuffer rows;
    size_t length;
} Sample;

void sample_add_row(Sample *sample);
/* Adds to the last row. */
void sample_add_cell(Sample *sample, WeirCellKind kind, WeirText text);
void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* An empty cell past the row's end. */
SampleCell sample_cell(const Sample *sample, size_t row, size_t column);
/* The commonest count of cells among rows that have several; 1 if none has. */
size_t sample_width(const Sample *sample);

static inline const SampleRow *sample_row(const Sample *sample, size_t row)
{
    return (const SampleRow *)sample->rows.data + row;
}

static inline WeirText text_without_spaces(WeirText text)
{
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    while (text.size && *text.data == ' ') {
        text.data++;
        text.size--;
    }
    return text;
}
