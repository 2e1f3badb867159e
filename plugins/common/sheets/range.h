/* Cell references and ranges, as Excel spells them. */
#pragma once

#include "book.h"

/* Rows and columns from 1, both ends included; 0 leaves that side open. */
typedef struct {
    int64_t top, bottom;
    uint32_t left, right;
} Range;

/* Takes B3:D20, B3:D, B3, B:D or 3:20. */
bool range_parse(const char *text, Range *range, GError **error);

/* Writes the letters of a column, counted from 0, and returns `out`. */
const char *column_letters(uint32_t column, char out[4]);

/* Moves past the letters at `*at`, and returns their column, from 1; 0 if there are none. */
static inline uint32_t read_column_letters(const char **at)
{
    uint32_t column = 0;
    for (; g_ascii_isalpha(**at) && column <= SHEET_MOST_COLUMNS; ++*at)
        column = column * 26 + (**at & 31);
    return column;
}
