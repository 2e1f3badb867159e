/* Where the fields of fixed-width text begin and end. */
#pragma once

#include "dialect.h"

/* Each gives an array of Gap. */
GArray *gaps_parse(const char *const *widths, bool *closed, GError **error);
/* Finds the places that are blank in every line. Lines above a blank one that would hide some of
 * them are titles, and `titles_size` is set to their size. */
GArray *gaps_detect(WeirText text, WeirText comment, size_t *titles_size);
/* As --widths would give them. */
char *gaps_spell(const GArray *gaps);

/* A line being cut. Set `text`, padded and without its line end, and leave the rest zeros. */
typedef struct {
    WeirText text;
    size_t at, character;
    bool misaligned;
} FixedLine;

/* The byte at which the line's next field ends. A detected gap may be partly taken by a value
 * that is longer than those in the sample, on either side. */
size_t gaps_cut(FixedLine *line, Gap gap);
/* Such as the `-----  ----` below a header. */
bool gaps_line_is_rule(WeirText line);
