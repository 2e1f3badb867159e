/* The loops that touch every byte of JSON. scan_body.h is compiled twice, over AVX2 and over
 * portable primitives, and json_scanner() picks one. */
#pragma once

#include "cell_rows.h"

/* What a value's text needs before it can be a cell. Nothing is rewritten until its whole row is
 * known to be valid, so that a bad row can be reported as it was. */
enum {
    JSON_ESCAPES = 1 << 0,
    JSON_SPACES = 1 << 1,
    JSON_NON_FINITE = 1 << 2, /* NaN or Infinity, which nested JSON must hold as strings */
};

/* Kinds of cell beyond WeirCellKind, for values that await such a rewrite. */
enum { CELL_ESCAPED = 13, CELL_SPACED, CELL_NON_FINITE };

typedef struct {
    int64_t lines; /* passed so far */
    unsigned needs;
    bool rewrites;       /* some cell awaits a rewrite */
    const char *stop;    /* after a failure: where, */
    const char *problem; /* and what should have been there */
} JsonScan;

/* A search for the end of a list or object that judges only quotes and brackets. Start with zeros,
 * just inside the bracket. */
typedef struct {
    bool stop_at_comma;
    int64_t depth;
    bool in_string;
    bool escaped;
    int64_t commas; /* at depth 0 */
    const char *last_comma;
} JsonSearch;

typedef struct {
    /* These two validate one value in padded text that has a NUL after it, and return its end, or
     * NULL. `row` also adds it to the open row: an object's members, or one cell named `value`.
     * Offsets count from `base`. */
    const char *(*value)(JsonScan *scan, const char *at);
    const char *(*row)(JsonScan *scan, const char *at, CellRows *rows, const char *base);
    /* The closing bracket (or the comma, if asked for), or a line break inside a string, whichever
     * is first. NULL if the padded text ends before that; the search can then be continued. */
    const char *(*search)(JsonSearch *search, const char *at, const char *end);
    /* Copies valid JSON less its white space, and returns the copy's end. Both sides are padded. */
    char *(*compact)(char *out, const char *at, const char *end);
} JsonScanner;

extern const JsonScanner json_scanner_portable;
#ifdef __x86_64__
extern const JsonScanner json_scanner_avx2;
#endif

const JsonScanner *json_scanner(void);

/* The end of the value that starts at `at`, judged as loosely as by a search; or NULL if it may go
 * on past `end`, or has a line break in a string. */
const char *json_value_end(const char *at, const char *end);
/* Says what a failed scan found, and quotes the text around it. `start` is where it began. */
char *json_scan_message(const JsonScan *scan, const char *start, const char *end);
/* Whether a scan may have failed only because the text ended. */
bool json_scan_ran_out(const JsonScan *scan, const char *end);
int64_t json_count_lines(const char *at, const char *end);

/* For scan_body.h. The rare paths are not worth compiling twice. */
typedef struct {
    uint64_t quotes, backslashes, opens, closes, commas, newlines, spaces;
} ByteMasks;

const char *json_scan_escape(JsonScan *scan, const char *at);
const char *json_scan_non_finite(JsonScan *scan, const char *at);
/* The key for a name as it stands between its quotes, at this position in its row; or NULL.
 * Clears `stable` if the same bytes may mean another key elsewhere. */
CellKey *json_scan_key(JsonScan *scan, CellRows *rows, WeirText name, size_t position,
                       bool *stable);

static inline const char *json_scan_fail(JsonScan *scan, const char *at, const char *problem)
{
    scan->stop = at;
    scan->problem = problem;
    return NULL;
}

static inline bool json_is_space(char byte)
{
    return (uint8_t)byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

/* For text that has a NUL after it. */
static inline const char *json_skip_space(const char *at, int64_t *lines)
{
    for (; json_is_space(*at); at++)
        *lines += *at == '\n';
    return at;
}

static inline const char *json_skip_space_until(const char *at, const char *end)
{
    while (at < end && json_is_space(*at))
        at++;
    return at;
}
