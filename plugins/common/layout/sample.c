#include "sample.h"

enum { USUAL_CELLS = 256, USUAL_ROWS = 32 };

void sample_add_row(Sample *sample)
{
    if (!sample->length) {
        weir_buffer_reserve(&sample->cells, USUAL_CELLS * sizeof(SampleCell));
        weir_buffer_reserve(&sample->rows, USUAL_ROWS * sizeof(SampleRow));
    }
    SampleRow row = {.first = sample->cells.size / sizeof(SampleCell)};
    weir_buffer_append(&sample->rows, &row, sizeof row);
    sample->length++;
}

void sample_add_cell(Sample *sample, WeirCellKind kind, WeirText text)
{
    SampleCell cell = {text_without_spaces(text), kind};
    weir_buffer_append(&sample->cells, &cell, sizeof cell);
    SampleRow *row = (SampleRow *)sample->rows.data + sample->length - 1;
    row->count++;
    row->filled += cell.text.size > 0;
}

void sample_clear(Sample *sample)
{
    weir_buffer_clear(&sample->cells);
    weir_buffer_clear(&sample->rows);
    sample->length = 0;
}

SampleCell sample_cell(const Sample *sample, size_t row, size_t column)
{
    const SampleRow *found = sample_row(sample, row);
    if (column >= found->count)
        return (SampleCell){{"", 0}, WEIR_CELL_NULL};
    return ((const SampleCell *)sample->cells.data)[found->first + column];
}

size_t sample_width(const Sample *sample)
{
    size_t width = 1, most = 0;
    for (size_t row = 0; row < sample->length; row++) {
        size_t count = sample_row(sample, row)->count, alike = 0;
        if (count < 2 || count == width)
            continue;
        for (size_t other = row; other < sample->length; other++)
            alike += sample_row(sample, other)->count == count;
        /* A tie goes to the wider rows, since titles are narrower than their table. */
        if (alike > most || (alike == most && count > width)) {
            most = alike;
            width = count;
        }
    }
    return width;
}
