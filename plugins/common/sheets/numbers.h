/* A sheet stores numbers, dates and times alike as doubles. The cell's style tells them apart. */
#pragma once

#include "book.h"

typedef enum { STYLE_NUMBER, STYLE_DATE, STYLE_UTC, STYLE_TIME, STYLE_DURATION } NumberStyle;

/* What weir's writer ends a format with to mark a timestamp as zoned. */
#define UTC_MARK "\" UTC\""

enum {
    UNIX_EPOCH_SERIAL = 25569,
    PHANTOM_LEAP_DAY = 60, /* Excel counts a 29 February 1900 that never was */
    LAST_SERIAL = 2958465, /* 9999-12-31 */
    DAY_MILLIS = 86400000,
};

NumberStyle style_of_builtin(uint32_t format_id);
NumberStyle style_of_code(const char *code);

/* Appends the value as its style means it, and returns the kind of cell that this makes. */
WeirCellKind number_append(const Book *book, NumberStyle style, double value, WeirBuffer *out);

static inline NumberStyle book_style(const Book *book, uint64_t index)
{
    return index < book->styles->len ? book->styles->data[index] : STYLE_NUMBER;
}
