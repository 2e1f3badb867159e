#include "numbers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { DAYS_TO_1904 = 1462, HOUR_MILLIS = 3600000 };

/* The ids from 27 on are those of East Asian and Thai locales. */
NumberStyle style_of_builtin(uint32_t id)
{
    if (id == 46 || id == 79)
        return STYLE_DURATION;
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47 || id == 75 ||
        id == 76 || id == 78 || id == 80)
        return STYLE_TIME;
    if ((id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ||
        (id >= 71 && id <= 81))
        return STYLE_DATE;
    return STYLE_NUMBER;
}

/* The last character of the literal, padding or bracketed section that starts at `at`. */
static const char *end_of_token(const char *at)
{
    const char *end = at;
    if (*at == '"' || *at == '[')
        end = strchr(at + 1, *at == '"' ? '"' : ']');
    else if (strchr("\\_*", *at) && at[1])
        end = at + 1;
    return end ? end : at + strlen(at) - 1;
}

NumberStyle style_of_code(const char *code)
{
    bool date = false, clock = false, month = false, digits = false;
    for (const char *at = code; *at && *at != ';'; at = end_of_token(at) + 1) {
        if (*at == '[' && at[1] && at[1 + strspn(at + 1, "hHmMsS")] == ']' && at[1] != ']')
            return STYLE_DURATION;
        char letter = g_ascii_tolower(*at);
        date |= letter == 'd' || letter == 'y';
        month |= letter == 'm';
        clock |= letter == 'h' || letter == 's';
        /* Outside a fraction of a second, digits make it a number with a unit, as in `0.0 m`. */
        digits |= letter == '#' || (letter == '0' && !clock);
    }
    if (digits || !(date || clock || month))
        return STYLE_NUMBER;
    if (g_str_has_suffix(code, UTC_MARK))
        return STYLE_UTC;
    return clock && !date ? STYLE_TIME : STYLE_DATE;
}

static WeirCellKind append_plain(double value, WeirBuffer *out)
{
    char *text = weir_buffer_reserve(out, WEIR_FORMAT_SIZE);
    bool whole = fabs(value) <= 0x1p53 && value == (double)(int64_t)value;
    out->size += whole ? weir_format_int64(text, (int64_t)value) : weir_format_float64(text, value);
    return WEIR_CELL_NUMBER;
}

static WeirCellKind append_time(int64_t millis, WeirBuffer *out)
{
    out->size += weir_format_time(weir_buffer_reserve(out, WEIR_FORMAT_SIZE), millis, WEIR_MILLIS);
    return WEIR_CELL_MOMENT;
}

/* No type holds 25:30:00, so it is text. */
static WeirCellKind append_long_duration(int64_t millis, WeirBuffer *out)
{
    char clock[WEIR_FORMAT_SIZE];
    size_t size = weir_format_time(clock, ABS(millis) % HOUR_MILLIS, WEIR_MILLIS);
    weir_buffer_printf(out, "%s%02" PRId64 "%.*s", millis < 0 ? "-" : "", ABS(millis) / HOUR_MILLIS,
                       (int)size - 2, clock + 2);
    return WEIR_CELL_TEXT;
}

static WeirCellKind append_date(const Book *book, bool zoned, int64_t millis, WeirBuffer *out)
{
    int64_t serial = millis / DAY_MILLIS + (book->dates_from_1904 ? DAYS_TO_1904 : 0);
    int64_t clock = millis % DAY_MILLIS;
    if (serial == PHANTOM_LEAP_DAY) {
        weir_buffer_append_string(out, clock ? "1900-02-29T" : "1900-02-29");
        if (clock)
            append_time(clock, out);
        return WEIR_CELL_TEXT;
    }
    int64_t days = serial - UNIX_EPOCH_SERIAL + (serial < PHANTOM_LEAP_DAY);
    char *text = weir_buffer_reserve(out, WEIR_FORMAT_SIZE);
    out->size += clock || zoned
                     ? weir_format_timestamp(text, days * DAY_MILLIS + clock, WEIR_MILLIS, zoned)
                     : weir_format_date(text, (int32_t)days);
    return WEIR_CELL_MOMENT;
}

WeirCellKind number_append(const Book *book, NumberStyle style, double value, WeirBuffer *out)
{
    double end = LAST_SERIAL + 1 - (book->dates_from_1904 ? DAYS_TO_1904 : 0);
    if (style == STYLE_NUMBER || !(fabs(value) < end))
        return append_plain(value, out);
    /* Excel itself keeps time to the millisecond; finer digits are the double's noise. */
    int64_t millis = llround(value * DAY_MILLIS);
    bool within_day = millis >= 0 && millis < DAY_MILLIS;
    bool is_clock = style == STYLE_TIME || style == STYLE_DURATION;
    if (within_day && (is_clock || !book->dates_from_1904))
        return append_time(millis, out);
    if (style == STYLE_DURATION || (is_clock && millis < 0))
        return append_long_duration(millis, out);
    if (millis < 0)
        return append_plain(value, out);
    return append_date(book, style == STYLE_UTC, millis, out);
}
