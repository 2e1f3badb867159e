/* Tells from a document's outline which elements are its rows. */
#pragma once

#include "outline.h"

/* The outermost element that repeats and has attributes or children, or NULL. */
Node *detect_records(const Outline *outline);
/* The rows, whatever the outline: those records, a plain list, or the one record that the document
 * is. NULL if it is empty. `whole` tells that the outline is of all the document. */
Node *detect_rows(const Outline *outline, bool whole);
/* Fails if something outside the rows could just as well be the rows. */
bool detect_check_rivals(const Outline *outline, const Node *rows, GError **error);
/* An element outside the rows that holds values, or NULL. */
const Node *detect_passed_over(const Outline *outline, const Node *rows);

/* Whether a --row-path, split at its slashes, names the node. With `levels_short`, whether the path
 * names it once that many steps are taken off its end. */
bool row_path_names(char *const *steps, size_t levels_short, const Node *node);
