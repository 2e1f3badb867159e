/* Numbers and dates as people write them. Each has two conventions, and a cell may suit both. */
#pragma once

#include "moment.h"
#include "number.h"

typedef enum { DECIMAL_POINT, DECIMAL_COMMA } NumberSpelling;
typedef enum { DAY_FIRST, MONTH_FIRST } DateOrder;
#define SPELLINGS 2

typedef struct {
    Number number; /* its text may point into `plain` */
    bool grouped;
    bool like_code; /* could as well be an IP address or a telephone number */
    char plain[96];
} SpeltNumber;

WeirText spelling_trim(WeirText text);
/* Reads 1234.5, 1,234.5, 1 234.5 and 1'234.5, or the same with point and comma swapped. */
bool spelling_read_number(WeirText text, NumberSpelling spelling, SpeltNumber *spelt);

typedef enum {
    DATE_UNREAD,
    DATE_CERTAIN,    /* the order does not matter */
    DATE_BY_ORDER,   /* read in the order given */
    DATE_SHORT_YEAR, /* and with a guess at the century, which only the user may ask for */
} DateReading;

/* `format` is the user's date format, or NULL. One that names an order overrides `order`. */
DateReading spelling_read_moment(WeirText text, DateOrder order, const char *format,
                                 Moment *moment);
bool spelling_is_date_format(const char *format);
