#include "header.h"

#include <string.h>

enum { ROWS_COMPARED = 40, CODE_DIGITS = 3 };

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

static bool is_year(WeirText text)
{
    int64_t year;
    return text.size == 4 && weir_parse_int64(text, &year) && year >= 1800 && year <= 2100;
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
    size_t values, repeats, lookalikes, years, as_long, as_stored, fractions;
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
        below.years += is_year(cell.text);
        below.as_long += cell.text.size == top.text.size;
        below.as_stored += (cell.kind == WEIR_CELL_NUMBER) == (top.kind == WEIR_CELL_NUMBER);
        below.fractions += memchr(cell.text.data, '.', cell.text.size) != NULL;
    }
    for (Look look = LOOK_NUMBER; look < LOOKS; look++)
        if (counts[look] && counts[look] * 10 >= below.values * 9)
            below.usual = look;
    return below;
}

/* Whether the cell and a neighbour are whole numbers that differ by 1 to `step`. */
static bool in_series(const Sample *sample, size_t row, size_t column, int64_t step)
{
    int64_t value, other;
    if (!weir_parse_int64(sample_cell(sample, row, column).text, &value) || value < 0)
        return false;
    for (size_t next = column ? column - 1 : 1; next <= column + 1; next += 2)
        if (weir_parse_int64(sample_cell(sample, row, next).text, &other) && other >= 0 &&
            other != value && ABS(other - value) <= step)
            return true;
    return false;
}

/* Years, and the 0, 1, 2 of a frame without names, head columns of other numbers. */
static bool number_is_name(const Sample *sample, size_t row, size_t column, const Below *below)
{
    WeirText text = sample_cell(sample, row, column).text;
    if (below->values && !below->as_stored &&
        sample_cell(sample, row, column).kind == WEIR_CELL_TEXT)
        return true;
    if (is_year(text)) {
        if (below->years * 2 > below->values)
            return false;
        return in_series(sample, row, column, 10) ||
               (sample_row(sample, row)->count == 2 && column == 1 && below->values &&
                !below->as_long && classify(sample_cell(sample, row, 0)) != LOOK_NUMBER &&
                classify(sample_cell(sample, row, 0)) != LOOK_MOMENT);
    }
    int64_t position;
    return below->values && below->fractions == below->values &&
           weir_parse_int64(text, &position) && (size_t)position <= column &&
           (size_t)position + 1 >= column && in_series(sample, row, column, 1);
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
        if (look > LOOK_TEXT && !is_year(cell.text) &&
            look == look_below(sample, cell, body, column).usual)
            return true;
    }
    return false;
}
