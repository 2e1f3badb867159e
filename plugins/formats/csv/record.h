/* The grammar of a record, a byte at a time and for every dialect. The vector kernels must agree
 * with it.
 *
 * A record ends at LF, CRLF or CR. A quote counts only at the start of a field, so the one in
 * `5" nail` is text, and a field such as `"Big" Joe` is kept as typed. */
#pragma once

#include "dialect.h"

#include <inttypes.h>

#define UNCLOSED_QUOTE                                                                             \
    "line %" PRId64 ": a quote opens here and is never closed; if quotes are plain text in this "  \
    "file, use --quote none"

typedef struct {
    uint32_t start, end; /* inside its quotes, if it has them */
    bool quoted;
    bool escaped; /* needs field_unescape() */
} Field;

typedef struct {
    size_t end;      /* past its line end */
    size_t count;    /* of its fields; 0 for a comment or a rule */
    int64_t lines;   /* that it ends */
    bool ended;      /* by a line end, and one that more text cannot make longer */
    bool empty;      /* not one byte before the line end */
    bool misquoted;  /* a quote inside a quoted field is neither doubled nor escaped */
    bool misaligned; /* in fixed-width text, a value runs across a gap */
    bool unclosed;   /* the text ends inside quotes... */
    int64_t opening; /* ...that opened after this many of its lines */
} Record;

/* Reads the record at `start`, in text padded with zeros. If `fields` is not NULL, it replaces its
 * contents with an array of Field, which stops growing past WEIR_MAX_COLUMNS. Otherwise fixed-width
 * fields go uncounted. */
Record record_scan(const Dialect *dialect, WeirText text, size_t start, WeirBuffer *fields);
/* Whether it holds nothing but spaces and delimiters. */
bool record_is_blank(const Dialect *dialect, WeirText text, size_t start, const Record *record);

/* Rewrites the bytes in place, and returns their new size. */
size_t field_unescape(const Dialect *dialect, char *data, size_t size, bool quoted);
/* Appends the field's value. */
void field_append_value(const Dialect *dialect, WeirText text, Field field, WeirBuffer *out);

static inline bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}
