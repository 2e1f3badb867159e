#include "header.h"

#include <string.h>

enum { ROWS_COMPARED = 40, CODE_DIGITS = 3, DECADE = 10 };

typedef enum { LOOK_MISSING, LOOK_TEXT, LOOK_NUMBER, LOOK_MOMENT, LOOK_BOOL, LOOKS } Look;

static bool is_one_of(WeirText text, const char *const *words)
{
    for (; *words; words++)
        if (g_ascii_tolower(*text.data) == **words && strlen(*words) == text.size &&
            !g_ascii_strncasecmp(text.data, *words, text.size))
            return true;
    return false;
}

static bool is_usual_name(WeirText text)
{
    static const char *const names[] = {
        "id",      "name",  "country", "region",   "state",  "city",        "date",
        "year",    "month", "product", "item",     "type",   "category",    "code",
        "email",   "label", "key",     "value",    "status", "description", "country name",
        "address", "title", "area",    "location", NULL};
    return is_one_of(text, names);
}

bool header_names_totals(WeirText text)
{
    static const char *const words[] = {"total",  "totals", "grand total", "sum", "summe",
                                        "gesamt", "totale", "totaal",      NULL};
    text.size -= text.size && text.data[text.size - 1] == ':';
    return text.size && is_one_of(text, words);
}

/* Takes any spelling of numbers and dates, for only their look matters here. */
static Look classify_text(WeirText text)
{
    static const char *const missing[] = {"na", "n/a", "#n/a", "null", "none", "nan", "\\n",
                                          "-",  "--",  ".",    "..",   "?",    "*",   NULL};
    static const char *const truths[] = {"true", "false", NULL};
    if (!text.size || is_one_of(text, missing))
        return LOOK_MISSING;
    size_t digits = 0, joints = 0, letters = 0;
    for (size_t i = 0; i < text.size && letters <= 2; i++) {
        char c = text.data[i];
        bool after_digit = i && g_ascii_isdigit(text.data[i - 1]);
        if (g_ascii_isdigit(c))
            digits++;
        else if (after_digit && (c == '-' || c == '/' || c == ':'))
            joints++;
        else if (after_digit && digits > 1 && c && strchr("eETZ", c))
            letters++;
        else if (!c || !strchr("+-.,$% ", c))
            return is_one_of(text, truths) ? LOOK_BOOL : LOOK_TEXT;
    }
    if (!digits || letters > 2)
        return LOOK_TEXT;
    return joints ? LOOK_MOMENT : LOOK_NUMBER;
}

static Look classify(SampleCell cell)
{
    switch (cell.kind) {
    case WEIR_CELL_NUMBER:
        return LOOK_NUMBER;
    case WEIR_CELL_MOMENT:
        return LOOK_MOMENT;
    case WEIR_CELL_BOOL:
        return LOOK_BOOL;
    default:
        return classify_text(cell.text);
    }
}

bool header_is_value(SampleCell cell)
{
    return classify(cell) > LOOK_TEXT;
}

/* Or 0. */
static int year_of(WeirText text)
{
    int64_t year;
    return text.size == 4 && weir_parse_int64(text, &year) && year >= 1800 && year <= 2100
               ? (int)year
               : 0;
}

static bool same_text(WeirText a, WeirText b)
{
    return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

/* Codes such as AB-1042 and CD-2210 have digits in the same places. */
static bool same_code_shape(WeirText a, WeirText b)
{
    size_t digits = 0;
    for (size_t i = 0; a.size == b.size && i < a.size; i++) {
        if (g_ascii_isdigit(a.data[i]) != g_ascii_isdigit(b.data[i]))
            return false;
        digits += g_ascii_isdigit(a.data[i]);
    }
    return digits >= CODE_DIGITS;
}

static bool is_address(WeirText text)
{
    const char *at = memchr(text.data, '@', text.size);
    return (at && at > text.data && memchr(at, '.', text.size - (size_t)(at - text.data))) ||
           memmem(text.data, text.size, "://", 3);
}

/* What lies below one cell. */
typedef struct {
    Look usual; /* of nine values in ten; otherwise text */
    size_t values, repeats, lookalikes, years, as_long, as_stored;
} Below;

static Below look_below(const Sample *sample, SampleCell top, size_t body, size_t column)
{
    Below below = {.usual = LOOK_TEXT};
    size_t counts[LOOKS] = {0};
    bool address = is_address(top.text);
    for (size_t row = body; row < MIN(sample->length, body + ROWS_COMPARED); row++) {
        SampleCell cell = sample_cell(sample, row, column);
        Look look = classify(cell);
        if (look == LOOK_MISSING)
            continue;
        counts[look]++;
        below.values++;
        below.repeats += same_text(cell.text, top.text);
        below.lookalikes += address ? is_address(cell.text) : same_code_shape(cell.text, top.text);
        below.years += year_of(cell.text) != 0;
        below.as_long +=
            cell.text.size == top.text.size && !memchr(cell.text.data, '.', cell.text.size);
        below.as_stored += (cell.kind == WEIR_CELL_NUMBER) == (top.kind == WEIR_CELL_NUMBER);
    }
    for (Look look = LOOK_NUMBER; look < LOOKS; look++)
        if (counts[look] && counts[look] * 10 >= below.values * 9)
            below.usual = look;
    return below;
}

/* Whether a cell beside this year holds another one, at most a decade away. */
static bool has_near_year(const Sample *sample, size_t row, size_t column)
{
    int year = year_of(sample_cell(sample, row, column).text);
    for (size_t next = column ? column - 1 : 1; next <= column + 1; next += 2) {
        int other = year_of(sample_cell(sample, row, next).text);
        if (other != year && ABS(other - year) <= DECADE)
            return true;
    }
    return false;
}

/* Whether each cell after the first is one more than the cell before it. */
static bool counts_up(const Sample *sample, size_t row)
{
    int64_t previous = 0, value;
    size_t count = sample_row(sample, row)->count;
    for (size_t column = 1; column < count; column++, previous = value)
        if (!weir_parse_int64(sample_cell(sample, row, column).text, &value) ||
            (column > 1 && (value <= previous || value - 1 != previous)))
            return false;
    return count > 2;
}

/* Whether the row numbers its columns, as `0,1,2` and `gene,1,2,3` do, and the next does not. */
static bool numbers_columns(const Sample *sample, size_t row)
{
    SampleCell corner = sample_cell(sample, row, 0);
    bool from_zero = same_text(corner.text, (WeirText){"0", 1});
    return (from_zero || (!header_is_value(corner) && sample_row(sample, row)->count > 3)) &&
           same_text(sample_cell(sample, row, 1).text, (WeirText){"1", 1}) &&
           counts_up(sample, row) && row + 1 < sample->length && !counts_up(sample, row + 1);
}

static bool is_only_value(const Sample *sample, size_t row, size_t column)
{
    for (size_t other = 0; other < sample_row(sample, row)->count; other++)
        if (other != column && header_is_value(sample_cell(sample, row, other)))
            return false;
    return true;
}

/* A year may head other numbers, and so may any number that a sheet holds as text. */
static bool number_is_name(const Sample *sample, size_t row, size_t column, const Below *below)
{
    SampleCell cell = sample_cell(sample, row, column);
    if (cell.kind == WEIR_CELL_TEXT && below->values && !below->as_stored)
        return true;
    if (!year_of(cell.text) || below->years * 2 > below->values)
        return false;
    return has_near_year(sample, row, column) ||
           (column > 0 && below->values && !below->as_long && is_only_value(sample, row, column));
}

typedef struct {
    size_t names;       /* cells unlike their columns */
    size_t usual_names; /* words that often name a column */
    size_t values;      /* cells like their columns */
    size_t repeats;     /* words that come again in their columns */
    bool corner;        /* the first cell is a name, as in a matrix */
} Votes;

static void vote(Votes *votes, const Sample *sample, size_t row, size_t column)
{
    SampleCell cell = sample_cell(sample, row, column);
    Look look = classify(cell);
    if (look == LOOK_MISSING)
        return;
    Below below = look_below(sample, cell, row + 1, column);
    if (look == LOOK_TEXT && below.usual == LOOK_TEXT) {
        if (is_usual_name(cell.text) && below.repeats < 2)
            votes->usual_names++;
        else if (below.values > 1 && below.lookalikes == below.values)
            votes->values++;
        else if (below.repeats > 1 && below.repeats * 10 > below.values)
            votes->repeats++;
    } else if (look == LOOK_NUMBER && number_is_name(sample, row, column, &below)) {
        votes->names++;
    } else if (look == below.usual || !below.values) {
        votes->values++;
    } else if (below.usual != LOOK_TEXT) {
        votes->names++;
    }
}

RowVerdict header_judge(const Sample *sample, size_t row)
{
    if (numbers_columns(sample, row))
        return ROW_NAMES;
    Votes votes = {0};
    size_t count = sample_row(sample, row)->count;
    for (size_t column = 0; column < count && votes.names * 2 <= count; column++) {
        vote(&votes, sample, row, column);
        /* Two words above numbers settle an ordinary header, however wide it is. */
        if (votes.names >= 2 && !votes.values)
            return ROW_NAMES;
        if (column == 0)
            votes.corner = votes.names || votes.usual_names;
    }
    size_t names = votes.names + votes.usual_names;
    if (names && (votes.corner || (votes.names ? names >= votes.values : names > votes.values)))
        return ROW_NAMES;
    if (votes.names)
        return ROW_CONFLICTED;
    return votes.values || votes.repeats >= 2 ? ROW_VALUES : ROW_PLAIN;
}

bool header_row_fits_body(const Sample *sample, size_t row, size_t body)
{
    for (size_t column = 0; column < sample_row(sample, row)->count; column++) {
        SampleCell cell = sample_cell(sample, row, column);
        Look look = classify(cell);
        if (look > LOOK_TEXT && !year_of(cell.text) &&
            look == look_below(sample, cell, body, column).usual)
            return true;
    }
    return false;
}
