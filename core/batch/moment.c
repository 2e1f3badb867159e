#include "moment.h"

#include "number.h"

int32_t weir_days_from_civil(int year, int month, int day)
{
    return (int32_t)days_from_civil((CivilDate){year, (uint32_t)month, (uint32_t)day});
}

void weir_civil_from_days(int32_t days, int *year, int *month, int *day)
{
    CivilDate date = civil_from_days(days);
    *year = (int)date.year;
    *month = (int)date.month;
    *day = (int)date.day;
}

bool cursor_take_word(Cursor *cursor, const char *word, size_t size)
{
    if ((size_t)(cursor->end - cursor->at) < size || g_ascii_strncasecmp(cursor->at, word, size))
        return false;
    cursor->at += size;
    return true;
}

int cursor_take_digits(Cursor *cursor, int most, int64_t *value)
{
    const char *first = cursor->at, *at = first, *end = first + MIN(cursor->end - first, most);
    int64_t number = 0;
    for (; at < end && (unsigned char)(*at - '0') <= 9; at++)
        number = number * 10 + (*at - '0');
    *value = number;
    cursor->at = at;
    return (int)(at - first);
}

static bool take_two_digits(Cursor *cursor, int64_t limit, int64_t *value)
{
    return cursor_take_digits(cursor, 2, value) == 2 && *value < limit;
}

bool moment_set_date(Moment *moment, int64_t year, int64_t month, int64_t day)
{
    CivilDate date = {year, (uint32_t)month, (uint32_t)day};
    if (!civil_is_valid(date))
        return false;
    moment->days = days_from_civil(date);
    moment->has_date = true;
    return true;
}

bool moment_take_fraction(Moment *moment, Cursor *cursor)
{
    int64_t fraction;
    int digits = cursor_take_digits(cursor, WEIR_NANOS, &fraction);
    moment->nanos = (int32_t)(fraction * (int64_t)powers_of_ten[WEIR_NANOS - digits]);
    while (cursor_take(cursor, '0'))
        continue;
    return digits > 0;
}

/* Newer systems put a narrow no-break space before AM and PM. */
static bool take_half_of_day(Cursor *cursor, int64_t *hour)
{
    Cursor ahead = *cursor;
    if (!cursor_take(&ahead, ' '))
        cursor_take_word(&ahead, "\u202F", 3);
    bool afternoon = cursor_take_word(&ahead, "pm", 2);
    if (!afternoon && !cursor_take_word(&ahead, "am", 2))
        return true;
    if (*hour < 1 || *hour > 12)
        return false;
    *hour = *hour % 12 + (afternoon ? 12 : 0);
    *cursor = ahead;
    return true;
}

bool moment_take_time(Moment *moment, Cursor *cursor)
{
    int64_t hour, minute, second = 0;
    if (!cursor_take_digits(cursor, 2, &hour) || !cursor_take(cursor, ':') ||
        !take_two_digits(cursor, 60, &minute))
        return false;
    if (cursor_take(cursor, ':')) {
        if (!take_two_digits(cursor, 60, &second))
            return false;
        if ((cursor_take(cursor, '.') || cursor_take(cursor, ',')) &&
            !moment_take_fraction(moment, cursor))
            return false;
    }
    if (cursor->end - cursor->at >= 2 && !take_half_of_day(cursor, &hour))
        return false;
    moment->seconds = (int32_t)(hour * 3600 + minute * 60 + second);
    moment->has_time = true;
    return moment->seconds + (moment->nanos > 0) <= SECONDS_PER_DAY;
}

/* HH, HHMM, HH:MM or HH:MM:SS */
static bool take_offset(Cursor *cursor, int64_t *seconds)
{
    int64_t hours, minutes = 0, rest = 0;
    if (!take_two_digits(cursor, 24, &hours))
        return false;
    bool has_minutes =
        cursor_take(cursor, ':') || (cursor->at < cursor->end && g_ascii_isdigit(*cursor->at));
    if (has_minutes && !take_two_digits(cursor, 60, &minutes))
        return false;
    if (cursor_take(cursor, ':') && !take_two_digits(cursor, 60, &rest))
        return false;
    *seconds = hours * 3600 + minutes * 60 + rest;
    return true;
}

bool moment_take_zone(Moment *moment, Cursor *cursor)
{
    moment->zoned = true;
    if (cursor_take(cursor, 'Z') || cursor_take(cursor, 'z'))
        return true;
    bool east = cursor_take(cursor, '+');
    if (!east && !cursor_take(cursor, '-'))
        return cursor_take_word(cursor, "UTC", 3) || cursor_take_word(cursor, "GMT", 3);
    int64_t offset;
    if (!take_offset(cursor, &offset))
        return false;
    moment->seconds += (int32_t)(east ? -offset : offset);
    return true;
}

bool moment_take_rest(Moment *moment, Cursor *cursor)
{
    if (cursor->at == cursor->end)
        return true;
    if (!cursor_take(cursor, 'T') && !cursor_take(cursor, 't')) {
        cursor_take(cursor, ',');
        if (!cursor_take(cursor, ' '))
            return false;
        cursor_take(cursor, ' ');
    }
    if (!moment_take_time(moment, cursor))
        return false;
    if (cursor->at == cursor->end)
        return true;
    cursor_take(cursor, ' ');
    return moment_take_zone(moment, cursor) && cursor->at == cursor->end;
}

bool moment_scan_iso(WeirText text, Moment *moment)
{
    enum { SHORTEST = sizeof "1:00" - 1, LONGEST_YEAR = 12 };
    *moment = (Moment){0};
    if (text.size < SHORTEST)
        return false;
    Cursor cursor = {text.data, text.data + text.size};
    if (text.data[1] == ':' || text.data[2] == ':')
        return moment_take_time(moment, &cursor) && cursor.at == cursor.end;
    bool negative = !cursor_take(&cursor, '+') && cursor_take(&cursor, '-');
    int64_t year, month, day;
    return cursor_take_digits(&cursor, LONGEST_YEAR, &year) >= 4 && cursor_take(&cursor, '-') &&
           take_two_digits(&cursor, 13, &month) && cursor_take(&cursor, '-') &&
           take_two_digits(&cursor, 32, &day) &&
           moment_set_date(moment, negative ? -year : year, month, day) &&
           moment_take_rest(moment, &cursor);
}

Moment moment_of_value(const WeirField *field, int64_t value)
{
    if (field->type == WEIR_DATE)
        return (Moment){.days = value, .has_date = true};
    int64_t fraction, seconds;
    int64_t whole = divide_down(value, (int64_t)powers_of_ten[field->unit], &fraction);
    int64_t days = divide_down(whole, SECONDS_PER_DAY, &seconds);
    return (Moment){
        .days = days,
        .seconds = (int32_t)seconds,
        .nanos = (int32_t)(fraction * (int64_t)powers_of_ten[WEIR_NANOS - field->unit]),
        .has_date = field->type != WEIR_TIME,
        .has_time = true,
        .zoned = field->type == WEIR_TIMESTAMPTZ,
    };
}

GTimeZone *moment_zone_new(const char *name)
{
    /* GLib would read UTC+2 as POSIX does, two hours west of Greenwich, which nobody expects. */
    if (!name || (g_ascii_isalpha(*name) && !strchr(name, '/') && strpbrk(name, "+-")))
        return NULL;
    return g_time_zone_new_identifier(name);
}

/* A local time that the clocks skipped has no instant. One that they passed twice is taken as
 * standard time, as SQL servers take it. */
static bool change_zone(WeirInt128 *seconds, GTimeZone *zone, bool to_utc)
{
    int interval =
        g_time_zone_find_interval(zone, to_utc ? G_TIME_TYPE_STANDARD : G_TIME_TYPE_UNIVERSAL,
                                  (gint64)CLAMP(*seconds, INT64_MIN / 2, INT64_MAX / 2));
    if (interval < 0)
        return false;
    int32_t offset = g_time_zone_get_offset(zone, interval);
    *seconds += to_utc ? -offset : offset;
    return true;
}

bool moment_to_value(Moment moment, const WeirField *field, GTimeZone *zone, int64_t *value)
{
    if (moment.has_date == (field->type == WEIR_TIME))
        return false;
    WeirInt128 seconds = (WeirInt128)moment.days * SECONDS_PER_DAY + moment.seconds;
    bool to_utc = field->type == WEIR_TIMESTAMPTZ;
    if (zone && moment.zoned != to_utc && !change_zone(&seconds, zone, to_utc))
        return false;
    if (field->type == WEIR_DATE) {
        if (moment.nanos || seconds != (int64_t)seconds || (int64_t)seconds % SECONDS_PER_DAY)
            return false;
        *value = (int64_t)seconds / SECONDS_PER_DAY;
        return *value == (int32_t)*value;
    }
    int32_t nanos_per_unit = (int32_t)powers_of_ten[WEIR_NANOS - field->unit];
    WeirInt128 units = seconds * powers_of_ten[field->unit] + moment.nanos / nanos_per_unit;
    *value = (int64_t)units;
    return moment.nanos % nanos_per_unit == 0 && units == *value;
}

bool weir_parse_date(WeirText text, int32_t *days)
{
    Moment moment;
    if (!moment_scan_iso(text, &moment) || moment.has_time || moment.days != (int32_t)moment.days)
        return false;
    *days = (int32_t)moment.days;
    return true;
}

bool weir_parse_time(WeirText text, WeirUnit unit, int64_t *value)
{
    Moment moment;
    WeirField field = {.type = WEIR_TIME, .unit = unit};
    return moment_scan_iso(text, &moment) && moment_to_value(moment, &field, NULL, value);
}

bool weir_parse_timestamp(WeirText text, WeirUnit unit, int64_t *value, bool *zoned)
{
    Moment moment;
    WeirField field = {.type = WEIR_TIMESTAMP, .unit = unit};
    if (!moment_scan_iso(text, &moment) || !moment_to_value(moment, &field, NULL, value))
        return false;
    if (zoned)
        *zoned = moment.zoned;
    return true;
}
