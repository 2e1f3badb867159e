/* Tells column names from values, by comparing a row with those below it. */
#pragma once

#include "sample.h"

typedef enum {
    ROW_NAMES,      /* such as words above numbers */
    ROW_PLAIN,      /* nothing tells: text above text */
    ROW_VALUES,     /* like the rows below it */
    ROW_CONFLICTED, /* mostly like the rows below, but with a word where they have none */
} RowVerdict;

RowVerdict header_judge(const Sample *sample, size_t row);
/* Whether it is a word such as "Total". */
bool header_names_totals(WeirText text);
/* Whether it looks like a number, a date or a truth value. */
bool header_is_value(SampleCell cell);
/* Whether the row has a number or a date in a column where the rows from `body` on have them. */
bool header_row_fits_body(const Sample *sample, size_t row, size_t body);
