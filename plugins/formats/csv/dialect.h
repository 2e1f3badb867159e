/* How a file spells its fields, and the options that say so. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

enum { NO_CHARACTER = -1 };

/* In fixed-width text, where one field may end and the next begin, in characters from 0. */
typedef struct {
    size_t from, to;
} Gap;

typedef struct {
    WeirText delimiter;
    int quote;        /* a byte, or NO_CHARACTER */
    int escape;       /* the same; a doubled quote is understood in any case */
    WeirText comment; /* starts a line that is no record; may be empty */
    bool trim;        /* spaces around a field are not part of it */
    /* Where runs of spaces separate fields: the field, from 1, that takes the rest of the line. */
    size_t last_field;
    /* Fixed-width text has these, and a space for its delimiter. */
    const GArray *gaps;
    bool closed; /* the last gap is the end of the last field, which otherwise takes the rest */
    /* Set by dialect_prepare(). */
    bool spaced;
    bool stops[256]; /* bytes that may end a field that has no quotes */
} Dialect;

/* Call after any change. */
void dialect_prepare(Dialect *dialect);
/* Whether the vector kernels can read it. */
bool dialect_is_plain(const Dialect *dialect);

/* The result points into `option`, or is static. */
bool dialect_parse_delimiter(const char *option, WeirText *delimiter, GError **error);
bool dialect_parse_character(const char *name, const char *option, int *character, GError **error);
bool dialect_check(const Dialect *dialect, GError **error);
/* Tells the core the options that would give this dialect. */
void dialect_report(const Dialect *dialect, WeirContext *context);
