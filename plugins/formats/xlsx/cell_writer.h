/* Spells values as a sheet's cells. A value that Excel would round or cannot hold becomes text. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

enum { LONGEST_CELL_TEXT = 32767 }; /* in UTF-16 units */

/* Positions in the workbook's list of cell styles. */
typedef enum { CELL_PLAIN, CELL_DATE, CELL_TIME, CELL_TIMESTAMP, CELL_UTC, CELL_HEADER } CellStyle;

/* A text column of <c> elements. A text that is too long for a cell becomes NULL. */
WeirColumn *cells_spell(const WeirField *field, const WeirColumn *column);
/* Returns false, and appends nothing, if the text is too long for a cell. */
bool cell_append_text(WeirBuffer *out, WeirText text, CellStyle style);
/* Appends text for an element or an attribute. */
void cell_append_escaped(WeirBuffer *out, WeirText text);
