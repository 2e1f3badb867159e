/* Dates, times and timestamps, apart from any unit or spelling. */
#pragma once

#include "calendar.h"

#include <weir/values.h>

/* How far from 1970, either way, a whole day fits in 64 bits of each unit. */
enum { NANOS_LAST_DAY = 106749, MICROS_LAST_DAY = 106751989 };

typedef struct {
    int64_t days;
    int32_t seconds; /* since midnight; an offset may take it below zero or past a day */
    int32_t nanos;
    bool has_date;
    bool has_time;
    bool zoned; /* then it is in UTC */
} Moment;

/* What is left of a text being read. */
typedef struct {
    const char *at;
    const char *end;
} Cursor;

static inline bool cursor_take(Cursor *cursor, char expected)
{
    bool found = cursor->at < cursor->end && *cursor->at == expected;
    cursor->at += found;
    return found;
}

/* In any letter case. */
bool cursor_take_word(Cursor *cursor, const char *word, size_t size);
/* Takes up to `most` digits, and returns how many there were. */
int cursor_take_digits(Cursor *cursor, int most, int64_t *value);

/* Each of these adds a part to a moment, and leaves the cursor anywhere if it fails. */
bool moment_set_date(Moment *moment, int64_t year, int64_t month, int64_t day);
bool moment_take_fraction(Moment *moment, Cursor *cursor);
/* H:MM[:SS[.fraction]][ AM] */
bool moment_take_time(Moment *moment, Cursor *cursor);
/* Z, UTC, GMT or an offset. */
bool moment_take_zone(Moment *moment, Cursor *cursor);
/* All that may follow a date: nothing, or a time and perhaps a zone. */
bool moment_take_rest(Moment *moment, Cursor *cursor);

/* An ISO 8601 date, time or timestamp. */
bool moment_scan_iso(WeirText text, Moment *moment);
Moment moment_of_value(const WeirField *field, int64_t value);
/* The value in a date, time or timestamp field, unless that would lose any of it. One that gains
 * or loses a zone is local to `zone`, or to UTC if that is NULL. */
bool moment_to_value(Moment moment, const WeirField *field, GTimeZone *zone, int64_t *value);
/* An IANA name or an offset. Returns NULL for an unknown one, and for NULL. */
GTimeZone *moment_zone_new(const char *name);
