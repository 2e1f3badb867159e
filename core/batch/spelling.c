#include "spelling.h"

#include <time.h>

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

WeirText spelling_trim(WeirText text)
{
    while (text.size && is_blank(*text.data))
        text = (WeirText){text.data + 1, text.size - 1};
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* The mark between groups of digits that stands at the cursor, or NULL. */
static const char *find_group_mark(Cursor cursor, NumberSpelling spelling)
{
    static const char *const marks[] = {",", ".", "'", "\u2019", " ", "\u00A0", "\u202F", "\u2009"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (i != (spelling == DECIMAL_POINT) && cursor.at < cursor.end && *cursor.at == *marks[i] &&
            cursor_take_word(&cursor, marks[i], strlen(marks[i])))
            return marks[i];
    }
    return NULL;
}

/* Copies the digits before the decimal mark, without any marks between their groups. */
static char *copy_groups(Cursor *cursor, NumberSpelling spelling, SpeltNumber *spelt, char *out)
{
    const char *first = cursor->at;
    while (cursor->at < cursor->end && g_ascii_isdigit(*cursor->at))
        *out++ = *cursor->at++;
    const char *mark = find_group_mark(*cursor, spelling);
    if (!mark)
        return out;
    if (cursor->at == first || cursor->at - first > 3 || *first == '0')
        return NULL;
    int64_t group, largest = 0;
    int groups = 1;
    for (; cursor_take_word(cursor, mark, strlen(mark)); groups++) {
        if (cursor_take_digits(cursor, 4, &group) != 3)
            return NULL;
        out = mempcpy(out, cursor->at - 3, 3);
        largest = MAX(largest, group);
    }
    spelt->grouped = true;
    spelt->like_code =
        cursor->at == cursor->end &&
        ((*mark == '.' && groups == 4 && largest < 256) || (*mark == ' ' && groups >= 3));
    return out;
}

bool spelling_read_number(WeirText text, NumberSpelling spelling, SpeltNumber *spelt)
{
    spelt->grouped = spelt->like_code = false;
    if (number_scan(text, &spelt->number) &&
        (spelling == DECIMAL_POINT || !spelt->number.has_point))
        return true;
    if (!text.size || text.size >= sizeof spelt->plain)
        return false;
    Cursor cursor = {text.data, text.data + text.size};
    char *out = spelt->plain;
    if (cursor_take(&cursor, '-') || cursor_take(&cursor, '+'))
        *out++ = *text.data;
    out = copy_groups(&cursor, spelling, spelt, out);
    if (!out)
        return false;
    if (cursor_take(&cursor, spelling == DECIMAL_POINT ? '.' : ','))
        *out++ = '.';
    else if (cursor.at < cursor.end)
        return false;
    out = mempcpy(out, cursor.at, (size_t)(cursor.end - cursor.at));
    return number_scan((WeirText){spelt->plain, (size_t)(out - spelt->plain)}, &spelt->number);
}

static bool is_order(const char *format, const char *name)
{
    return format && g_ascii_strcasecmp(format, name) == 0;
}

bool spelling_is_date_format(const char *format)
{
    return strchr(format, '%') || is_order(format, "dmy") || is_order(format, "mdy") ||
           is_order(format, "ymd");
}

/* strptime() knows no %f, so the format is applied in two parts, around it. */
static bool apply_format(const char *text, const char *format, struct tm *parts, Moment *moment)
{
    const char *fraction = strstr(format, "%f");
    if (fraction) {
        g_autofree char *before = g_strndup(format, (size_t)(fraction - format));
        const char *rest = strptime(text, before, parts);
        Cursor cursor = {rest, rest ? rest + strlen(rest) : NULL};
        if (!rest || !moment_take_fraction(moment, &cursor))
            return false;
        text = cursor.at;
        format = fraction + 2;
    }
    const char *end = strptime(text, format, parts);
    return end && !*end;
}

static bool read_by_format(WeirText text, const char *format, Moment *moment)
{
    enum { UNSET = -100000 };
    char copy[128], again[128];
    if (text.size >= sizeof copy || memchr(text.data, '\0', text.size))
        return false;
    *(char *)mempcpy(copy, text.data, text.size) = '\0';
    *moment = (Moment){0};
    struct tm parts = {.tm_year = UNSET, .tm_mday = 1, .tm_hour = UNSET, .tm_gmtoff = UNSET};
    if (!apply_format(copy, format, &parts, moment) || parts.tm_sec > 59)
        return false;
    moment->has_time = parts.tm_hour != UNSET;
    moment->zoned = parts.tm_gmtoff != UNSET;
    parts.tm_hour = MAX(parts.tm_hour, 0);
    moment->seconds = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec -
                      (moment->zoned ? (int32_t)parts.tm_gmtoff : 0);
    /* Without marks between the parts, only their full widths tell a date from a number. */
    if (strspn(copy, "0123456789") == text.size && !strstr(format, "%f") &&
        strftime(again, sizeof again, format, &parts) != text.size)
        return false;
    if (parts.tm_year == UNSET)
        return moment->has_time;
    return moment_set_date(moment, parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
}

typedef struct {
    int64_t value;
    int digits; /* 0 for the name of a month */
} DatePart;

static bool take_part(Cursor *cursor, DatePart *part)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    part->digits = cursor_take_digits(cursor, 5, &part->value);
    if (part->digits)
        return part->digits <= 2 || part->digits == 4;
    for (size_t i = 0; i < G_N_ELEMENTS(months); i++) {
        part->value = (int64_t)i + 1;
        if (cursor_take_word(cursor, months[i], strlen(months[i])) ||
            (i == 8 && cursor_take_word(cursor, "sept", 4)) ||
            cursor_take_word(cursor, months[i], 3))
            return true;
    }
    return false;
}

/* Returns the mark between two parts of a date, or NUL. */
static char take_mark(Cursor *cursor)
{
    for (const char *mark = "/-.,"; *mark; mark++) {
        if (cursor_take(cursor, *mark))
            return cursor_take(cursor, ' ') ? ' ' : *mark;
    }
    return cursor_take(cursor, ' ') ? ' ' : '\0';
}

/* Which part is which, as their places: the year's, the month's and the day's. */
static const char *choose_places(const DatePart parts[3], char mark, DateOrder order,
                                 const char *format, DateReading *reading)
{
    *reading = DATE_CERTAIN;
    if (parts[0].digits == 4 || (is_order(format, "ymd") && parts[2].digits != 4))
        return "012";
    if (!parts[0].digits || is_order(format, "mdy"))
        return parts[1].digits ? "201" : "210";
    if (!parts[1].digits || is_order(format, "dmy"))
        return "210";
    /* Nobody who writes dates with dots puts the month first. */
    if (mark == '.')
        return "210";
    *reading = DATE_BY_ORDER;
    return order == DAY_FIRST ? "210" : "201";
}

static DateReading read_three_parts(WeirText text, DateOrder order, const char *format,
                                    Moment *moment)
{
    enum { CENTURY_PIVOT = 69 }; /* as POSIX has it */
    Cursor cursor = {text.data, text.data + text.size};
    DatePart parts[3];
    char marks[2];
    for (int i = 0; i < 3; i++) {
        if (!take_part(&cursor, &parts[i]) || (i < 2 && !(marks[i] = take_mark(&cursor))))
            return DATE_UNREAD;
    }
    bool named = !parts[0].digits || !parts[1].digits;
    if (!named && (marks[0] != marks[1] || marks[0] == ' ' || marks[0] == ','))
        return DATE_UNREAD;
    DateReading reading;
    const char *places = choose_places(parts, marks[0], order, format, &reading);
    DatePart year = parts[places[0] - '0'], month = parts[places[1] - '0'],
             day = parts[places[2] - '0'];
    /* 2024.1.3 and 1.2.10 are versions. */
    bool dotted_version = marks[0] == '.' && (parts[0].digits == 4 || year.digits == 2) &&
                          (month.digits == 1 || day.digits == 1);
    bool asked = format && !strchr(format, '%');
    if (year.digits < 2 || month.digits == 4 || !day.digits || day.digits == 4 ||
        (dotted_version && !asked))
        return DATE_UNREAD;
    if (year.digits == 2) {
        year.value += year.value < CENTURY_PIVOT ? 2000 : 1900;
        reading = asked ? reading : DATE_SHORT_YEAR;
    }
    *moment = (Moment){0};
    return moment_set_date(moment, year.value, month.value, day.value) &&
                   moment_take_rest(moment, &cursor)
               ? reading
               : DATE_UNREAD;
}

DateReading spelling_read_moment(WeirText text, DateOrder order, const char *format, Moment *moment)
{
    bool has_pattern = format && strchr(format, '%');
    if ((has_pattern && read_by_format(text, format, moment)) || moment_scan_iso(text, moment))
        return DATE_CERTAIN;
    return has_pattern ? DATE_UNREAD : read_three_parts(text, order, format, moment);
}
